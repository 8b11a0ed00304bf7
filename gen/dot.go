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
	pool := t.Vectors()
	a, b := pool.Take(), pool.Take()
	x, y := LoadArg("x"), LoadArg("y")
	reduceVector(t, Target.Add, &pool, []reg.Register{x, y}, func(offset int, m Mask) func(sum Vec) {
		m.Load(a, Mem{Base: x, Disp: offset})
		factor := m.Operand(Mem{Base: y, Disp: offset}, b)
		return func(sum Vec) { t.AddProduct(sum, a, factor) }
	})
}

// reduceVector walks arrays of n elements, and returns the total of partial results that
// start at 0. load reads a vector of each array, and says how it changes its partial.
func reduceVector(t Target, combine func(t Target, dst, a Vec, b Op), pool *Pool, arrays []reg.Register, load func(offset int, m Mask) func(partial Vec)) {
	bytes, left := Integer("vecmath.dotPartialBytes"), LoadArg("n")
	partials := t.NewPartials(bytes, combine, pool.Take(), pool)
	partials.Start(t.Number(0))
	addVector := func(i int, m Mask) { partials.Update(i, m, load(i*t.VectorBytes, m)) }
	for _, vectors := range []int{bytes / t.VectorBytes, 1} {
		InSteps(left, vectors*t.Lanes(), func() {
			for i := range vectors {
				addVector(i, t.AllLanes())
			}
			partials.Advance(vectors)
			for _, array := range arrays {
				ADDQ(U32(vectors*t.VectorBytes), array)
			}
		})
	}
	IfNonzero(left, func() { addVector(0, t.FirstLanes(left, reg.K1, pool)) })
	t.StoreElement(Address(ReturnIndex(0)), partials.Total())
}
