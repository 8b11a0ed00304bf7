package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "vecmath", Name: "dot", Kernels: []Kernel{
		{Name: "dot", Params: "x, y *T, n int", Result: "T", Body: dotKernel},
	}})
}

// dotKernel sums one panel of vecmath.Dot.
func dotKernel(t Target) {
	pool, bytes := t.Vectors(), Integer("vecmath.dotPartialBytes")
	spare, a, b := pool.Take(), pool.Take(), pool.Take()
	sums := t.NewPartials(bytes, Target.Add, spare, &pool)
	sums.Start(t.Number(0))
	x, y, left := LoadArg("x"), LoadArg("y"), LoadArg("n")
	addVector := func(i int, m Mask) {
		m.Load(a, Mem{Base: x, Disp: i * t.VectorBytes})
		factor := m.Operand(Mem{Base: y, Disp: i * t.VectorBytes}, b)
		sums.Update(i, m, func(sum Vec) { t.AddProduct(sum, a, factor) })
	}
	for _, vectors := range []int{bytes / t.VectorBytes, 1} {
		InSteps(left, vectors*t.Lanes(), func() {
			for i := range vectors {
				addVector(i, t.AllLanes())
			}
			sums.Advance(vectors)
			ADDQ(U32(vectors*t.VectorBytes), x)
			ADDQ(U32(vectors*t.VectorBytes), y)
		})
	}
	IfNonzero(left, func() { addVector(0, t.FirstLanes(left, reg.K1, &pool)) })
	t.StoreElement(Address(ReturnIndex(0)), sums.Total())
}
