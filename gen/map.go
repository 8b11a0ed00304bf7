package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "vecmath", Name: "map", Kernels: []Kernel{
		{Name: "map", Params: "op int, dst, a, b, c *T, n, scalars int", Body: mapKernel},
	}})
}

// A mapOp is one value of vecmath.Op. Its emitter finds the operands in a, b and
// c, which it may clobber, and returns the register that holds the result.
type mapOp struct {
	name       string
	operands   int
	accumulate bool // d holds dst's old value
	emit       func(v mapVectors) Vec
}

type mapVectors struct {
	a, b, c, d Vec
	pool       Pool
}

// mapOps lists the most used first, which is the order they are tested in.
func mapOps(t Target) []mapOp {
	binary := func(name string, op func(dst, a Vec, b Op)) mapOp {
		return mapOp{name, 2, false, func(v mapVectors) Vec { op(v.a, v.a, v.b); return v.a }}
	}
	return []mapOp{
		{"AddSquaredGap", 3, true, func(v mapVectors) Vec {
			t.SubProduct(v.a, v.b, v.c)
			t.AddProduct(v.d, v.a, v.a)
			return v.d
		}},
		{"MulAdd", 3, false, func(v mapVectors) Vec { t.AddProduct(v.c, v.a, v.b); return v.c }},
		binary("Mul", t.Mul),
		binary("Add", t.Add),
		binary("Sub", t.Sub),
		binary("Div", t.Div),
		{"AtLeast", 2, false, func(v mapVectors) Vec { t.AtLeast(v.a, v.b, v.a); return v.a }},
		{"AtMost", 2, false, func(v mapVectors) Vec { t.AtMost(v.a, v.b, v.a); return v.a }},
		{"Sqrt", 1, false, func(v mapVectors) Vec { t.Sqrt(v.a, v.a); return v.a }},
		{"Copy", 1, false, func(v mapVectors) Vec { return v.a }},
		{"MaxAbs", 2, false, func(v mapVectors) Vec {
			t.Abs(v.a, v.a)
			t.AtLeast(v.a, v.b, v.a)
			return v.a
		}},
		{"TanhSlope", 2, false, func(v mapVectors) Vec {
			tanhSlope(t, v.a, v.b, v.pool.TakeBroadcast(t.Number(1)), v.d)
			return v.a
		}},
		{"Gated", 2, false, func(v mapVectors) Vec {
			t.Zero(v.d)
			t.KeepWhereSignClear(v.a, v.b, v.d)
			return v.a
		}},
	}
}

// mapKernel has a loop for each Op. A scalar operand is broadcast to a
// vector on the stack and read with a step of 0, so one loop serves both kinds.
func mapKernel(t Target) {
	op, done := LoadArg("op"), NewLabel("done")
	stack := AlignedLocal(3*t.VectorBytes, t.VectorBytes)
	for _, f := range mapOps(t) {
		CMPQ(op, U8(Integer("vecmath."+f.name)))
		Unless(JNE, func() {
			mapLoop(t, f, stack)
			JMP(done)
		})
	}
	Place(done)
}

func mapLoop(t Target, f mapOp, stack reg.Register) {
	pool := t.Vectors()
	operands, old := pool.TakeN(3), pool.Take()
	scalars := LoadArg("scalars")
	var at, step []reg.Register
	for k, name := range []string{"a", "b", "c"}[:f.operands] {
		at, step = append(at, LoadArg(name)), append(step, Word(U32(t.VectorBytes)))
		TESTQ(U32(1<<k), scalars)
		Unless(JZ, func() {
			t.Broadcast(old, Mem{Base: at[k]})
			LEAQ(Mem{Base: stack, Disp: k * t.VectorBytes}, at[k])
			t.Store(Mem{Base: at[k]}, old)
			MOVQ(U32(0), step[k])
		})
	}
	dst := LoadArg("dst")
	t.EachVector(LoadArg("n"), &pool, func(s Slot) {
		for k := range at {
			s.Load(operands[k], Mem{Base: at[k]})
			ADDQ(step[k], at[k])
		}
		if f.accumulate {
			s.Load(old, s.In(dst))
		}
		s.Store(s.In(dst), f.emit(mapVectors{operands[0], operands[1], operands[2], old, pool}))
	})
}
