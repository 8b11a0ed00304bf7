package main

import (
	"go/constant"
	"go/types"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("map", kernel{name: "map", params: "op int, dst, a, b, c *T, n, scalars int", body: mapKernel})
}

// A formula is one value of asm.Op. Its emitter finds the operands in a, b and
// c, which it may clobber, and returns the register that holds the result.
type formula struct {
	name       string
	operands   int
	accumulate bool // d holds dst's old value
	emit       func(v mapVectors) vec
}

type mapVectors struct {
	a, b, c, d vec
	pool       vectorPool
}

// formulas lists the most used first, which is the order they are tested in.
func formulas(t target) []formula {
	binary := func(name string, op func(dst, a vec, b Op)) formula {
		return formula{name, 2, false, func(v mapVectors) vec { op(v.a, v.a, v.b); return v.a }}
	}
	return []formula{
		{"AddSquaredGap", 3, true, func(v mapVectors) vec {
			t.subProduct(v.a, v.b, v.c)
			t.addProduct(v.d, v.a, v.a)
			return v.d
		}},
		{"MulAdd", 3, false, func(v mapVectors) vec { t.mulAdd(v.a, v.b, v.c); return v.a }},
		binary("Mul", t.mul),
		binary("Add", t.add),
		binary("Sub", t.sub),
		binary("Div", t.div),
		{"AtLeast", 2, false, func(v mapVectors) vec { t.atLeast(v.a, v.b, v.a); return v.a }},
		{"AtMost", 2, false, func(v mapVectors) vec { t.atMost(v.a, v.b, v.a); return v.a }},
		{"Sqrt", 1, false, func(v mapVectors) vec { t.sqrt(v.a, v.a); return v.a }},
		{"Copy", 1, false, func(v mapVectors) vec { return v.a }},
		{"Peak", 2, false, func(v mapVectors) vec {
			t.magnitude(v.a, v.a)
			t.atLeast(v.a, v.b, v.a)
			return v.a
		}},
		{"Bell", 3, false, func(v mapVectors) vec {
			t.atMost(v.a, v.c, v.a)
			t.expScaled([]vec{v.d}, []vec{v.a}, v.pool.takeN(1), v.b, v.pool.take())
			return v.d
		}},
		{"Tanh", 1, false, func(v mapVectors) vec { t.tanh([]vec{v.a}, v.pool); return v.a }},
		{"TanhSlope", 2, false, func(v mapVectors) vec { t.tanhSlope(v.a, v.b, v.d); return v.a }},
	}
}

// mapKernel has a loop for each formula. A scalar operand is spread over a
// vector on the stack and read with a step of 0, so one loop serves both kinds.
func mapKernel(t target) {
	op, done := Load(Param("op"), GP64()), newLabel("done")
	stack := GP64()
	LEAQ(AllocLocal(4*t.bytes).Offset(t.bytes-1), stack)
	ANDQ(I8(-t.bytes), stack)
	for _, f := range formulas(t) {
		CMPQ(op, U8(asmConstant(f.name)))
		unless(JNE, func() {
			t.mapLoop(f, stack)
			JMP(done)
		})
	}
	place(done)
}

func (t target) mapLoop(f formula, stack reg.Register) {
	pool := t.vectors()
	operands, old := pool.takeN(3), pool.take()
	scalars := Load(Param("scalars"), GP64())
	var at, step []reg.Register
	for k, name := range []string{"a", "b", "c"}[:f.operands] {
		at, step = append(at, Load(Param(name), GP64())), append(step, word(U32(t.bytes)))
		BTQ(U8(k), scalars)
		unless(JCC, func() {
			t.broadcast(old, Mem{Base: at[k]})
			LEAQ(Mem{Base: stack, Disp: k * t.bytes}, at[k])
			t.store(Mem{Base: at[k]}, old)
			XORQ(step[k], step[k])
		})
	}
	dst := Load(Param("dst"), GP64())
	t.eachVector(Load(Param("n"), GP64()), &pool, func(i reg.Register, s span) {
		for k := range at {
			s.load(operands[k], Mem{Base: at[k]})
			ADDQ(step[k], at[k])
		}
		if f.accumulate {
			s.load(old, t.index(dst, i))
		}
		s.store(t.index(dst, i), f.emit(mapVectors{operands[0], operands[1], operands[2], old, pool}))
	})
}

// asmConstant is the value of an integer constant of package asm.
func asmConstant(name string) uint64 {
	value, _ := constant.Uint64Val(asmTypes.Scope().Lookup(name).(*types.Const).Val())
	return value
}
