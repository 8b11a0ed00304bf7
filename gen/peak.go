package main

import (
	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "matmul", Name: "peak", Kernels: []Kernel{{Name: "peak", Params: "x T, rounds int", Body: peakKernel}}})
}

func peakKernel(t Target) {
	pool := t.Vectors()
	sums, x := pool.TakeN(Integer("matmul.peakChains")), pool.TakeBroadcast(Arg("x"))
	t.Zero(sums...)
	Repeat(LoadArg("rounds"), func() {
		for _, sum := range sums {
			t.AddProduct(sum, x, x)
		}
	})
}
