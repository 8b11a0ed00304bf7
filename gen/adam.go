package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "vecmath", Name: "adam", Kernels: []Kernel{
		{Name: "adam", Params: "w, m, v, grad *T, n int, f *AdamFactors[T]", Body: adamKernel},
	}})
}

// adamKernel is vecmath.Adam. A moment whose gradient stays 0 decays until it is subnormal, and
// stays so for good: m within a thousand steps, and v much later. x86 CPUs are slow to multiply or
// divide such numbers. So there are three loops, which keep none, one and both of the moments out of
// the arithmetic where they are subnormal. Each hands over to the next when it meets another.
func adamKernel(t Target) {
	arrays, n := [4]reg.Register{LoadArg("m"), LoadArg("v"), LoadArg("w"), LoadArg("grad")}, LoadArg("n")
	if t.IsNEON() {
		adamLoop(t, arrays, n, 0, "")
		return
	}
	done := NewLabel("done")
	for guarded := range 2 {
		next := NewLabel("subnormal")
		offset := adamLoop(t, arrays, n, guarded, next)
		JMP(done)
		Place(next)
		for _, array := range arrays {
			ADDQ(offset, array)
		}
		SHRQ(U8(Log2(t.Size)), offset)
		SUBQ(offset, n)
	}
	adamLoop(t, arrays, n, 2, "")
	Place(done)
}

// adamLoop reads several vectors of each array before it writes any, which is twice as fast beyond
// L2 as going to and fro. It leaves for next, if that is a label, with the offset that it has reached.
func adamLoop(t Target, arrays [4]reg.Register, n Op, guarded int, next LabelRef) (offset reg.Register) {
	f, pool := StructArg("f"), t.Vectors()
	forTail := pool
	pool.Take()
	e := subnormals{t.NewExpression(), t.NewConstants(&pool)}
	held := func(name string) Value { return e.Held(pool.TakeBroadcast(f.At(name))) }
	times := func(x Value, name string) Value { return e.with(t.Mul, x, f.At(name)) }
	s, betas := e.NewSweep(), [2]Value{held("Beta1"), held("Beta2")}

	moments := [2]Value{s.Read(arrays[0]), s.Read(arrays[1])}
	if next != "" {
		flags := e.isSubnormal(moments[1])
		if guarded == 0 {
			flags = e.Binary(t.Or, flags, e.isSubnormal(moments[0]))
		}
		e.Output(func(_ int, v []Vec) { IfNonzero(t.AnySign(v[0]), func() { JMP(next) }) }, flags)
	}
	kept, grad := times(s.Read(arrays[2]), "Keep"), s.Read(arrays[3])
	var faint [2]Value
	if guarded > 0 {
		// A moment is faint if it is subnormal and its gradient 0, unless v is negative or the weight light.
		idle := e.with(t.SubInt, e.abs(grad), f.At("idleBelow"))
		if guarded > 1 {
			faint[1] = e.where(moments[1], e.unless(e.Binary(t.And, idle, e.isSubnormal(moments[1])), moments[1]))
		}
		idle = e.unless(idle, e.with(t.SubInt, e.abs(kept), f.At("heavy")))
		faint[0] = e.where(moments[0], e.Binary(t.And, idle, e.isSubnormal(moments[0])))
	}
	for i, rest := range [2]string{"Rest1", "Rest2"} {
		if faint[i] != nil {
			moments[i] = e.Binary(t.Xor, moments[i], faint[i])
		}
		news := times(grad, rest)
		if i == 1 {
			news = e.Mul(news, grad)
		}
		moments[i] = e.FMA(moments[i], betas[i], news)
		if faint[i] != nil {
			s.Write(arrays[i], e.Binary(t.Or, moments[i], e.product(faint[i], betas[i])))
		} else {
			s.Write(arrays[i], moments[i])
		}
	}
	size := e.FMA(e.Sqrt(moments[1]), held("Unbias2"), held("Epsilon"))
	s.Write(arrays[2], e.NegFMA(held("Rate"), e.Div(moments[0], size), kept))

	s.Loop(n, t.TailOf(n, &forTail), pool)
	return s.Offset
}

// subnormals records integer arithmetic on their bits. A condition is the sign of a value.
type subnormals struct {
	*Expression
	constants Constants
}

// with takes a constant as an operand, which costs AVX2 no register.
func (e subnormals) with(op func(dst, a Vec, b Op), x Value, constant Mem) Value {
	operand := e.constants.Operand(constant)
	return e.Binary(func(dst, x Vec, _ Op) { op(dst, x, operand) }, x, x)
}

func (e subnormals) abs(x Value) Value { return e.with(e.And, x, e.Bits(1<<(8*e.Size-1)-1)) }

func (e subnormals) unless(condition, veto Value) Value {
	return e.Binary(func(dst, a Vec, b Op) { e.AndNot(dst, a, b.(Vec)) }, condition, veto)
}

// where is x under the condition, and +0 elsewhere.
func (e subnormals) where(x, condition Value) Value {
	return e.Binary(e.And, x, e.Binary(func(dst, sign Vec, _ Op) {
		if e.Single() || e.IsAVX512() {
			ByElement(e.Target, VPSRAD, VPSRAQ)(U8(8*e.Size-1), sign, dst)
			return
		}
		VPSRAD(U8(31), sign, dst)
		VPSHUFD(U8(0xf5), dst, dst)
	}, condition, condition))
}

// isSubnormal does not hold for 0, whose bits less 1 wrap around.
func (e subnormals) isSubnormal(x Value) Value {
	below := e.abs(e.with(e.SubInt, x, e.Bits(1)))
	return e.with(e.SubInt, below, e.Bits(1<<e.Mantissa-1))
}

// product is x·beta for a subnormal x and a beta of at most 1. The bits of x are a whole
// number, and a product that is added to 2^mantissa is rounded to one.
func (e subnormals) product(x, beta Value) Value {
	integers := e.Number(math.Ldexp(1, e.Mantissa))
	raised := e.with(e.Or, x, integers)
	base := e.with(e.And, raised, e.Bits(^uint64(1<<e.Mantissa-1)))
	return e.with(e.Xor, e.FMA(e.Sub(raised, base), beta, base), integers)
}
