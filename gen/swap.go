package main

import . "github.com/basin/basin/gen/simd"

func init() {
	register(File{Package: "vecmath", Name: "swap", Kernels: []Kernel{
		{Name: "swap", Params: "x, y *T, n int", Body: swapKernel},
	}})
}

// swapKernel exchanges x and y.
func swapKernel(t Target) {
	pool := t.Vectors()
	fromX, fromY := pool.Take(), pool.Take()
	x, y := LoadArg("x"), LoadArg("y")
	t.EachVector(LoadArg("n"), &pool, func(s Slot) {
		s.Load(fromX, s.In(x))
		s.Load(fromY, s.In(y))
		s.Store(s.In(x), fromY)
		s.Store(s.In(y), fromX)
	})
}
