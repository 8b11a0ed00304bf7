package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "vecmath", Name: "magnitude", Kernels: []Kernel{
		{Name: "absSum", Params: "x *T, n int", Result: "T", Body: absSumKernel},
		{Name: "absMax", Params: "x *T, n int", Result: "T", Body: absMaxKernel},
	}})
}

func absSumKernel(t Target) {
	reduceMagnitudes(t, Target.Add, func(sum, size Vec) { t.Add(sum, sum, size) })
}

// absMaxKernel passes over NaN, so its partial results are never that.
func absMaxKernel(t Target) {
	reduceMagnitudes(t, Target.Max, func(largest, size Vec) { t.AtLeast(largest, size, largest) })
}

// reduceMagnitudes has take fold each |x| into partial results, and combines those.
func reduceMagnitudes(t Target, combine func(t Target, dst, a Vec, b Op), take func(partial, size Vec)) {
	pool := t.Vectors()
	size, x := pool.Take(), LoadArg("x")
	reduceVector(t, combine, &pool, []reg.Register{x}, func(offset int, m Mask) func(partial Vec) {
		m.Load(size, Mem{Base: x, Disp: offset})
		t.Abs(size, size)
		return func(partial Vec) { take(partial, size) }
	})
}
