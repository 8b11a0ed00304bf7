package main

import (
	. "github.com/mmcloughlin/avo/build"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "vecmath", Name: "update", Kernels: []Kernel{
		{Name: "update", Params: "w, grad, noise *T, n int, rate, sigma, lo, hi, limit T", Result: "int", Body: updateKernel},
	}})
}

// updateKernel is w = clamp(w - rate·grad + sigma·noise). It returns 0
// unless a result is beyond the limit.
func updateKernel(t Target) {
	pool := t.Vectors()
	rate, sigma := pool.TakeBroadcast(Arg("rate")), pool.TakeBroadcast(Arg("sigma"))
	lo, hi, limit := pool.TakeBroadcast(Arg("lo")), pool.TakeBroadcast(Arg("hi")), pool.TakeBroadcast(Arg("limit"))
	beyond, x, spare := pool.Take(), pool.Take(), pool.Take()
	t.Zero(beyond)
	w, grad, noise := LoadArg("w"), LoadArg("grad"), LoadArg("noise")
	loop := func(isNoisy bool, pool Pool) {
		t.EachVector(LoadArg("n"), &pool, func(s Slot) {
			s.Load(x, s.In(w))
			t.SubProduct(x, rate, s.Operand(s.In(grad), spare))
			if isNoisy {
				t.AddProduct(x, sigma, s.Operand(s.In(noise), spare))
			}
			t.AtLeast(x, lo, x)
			t.AtMost(x, hi, x)
			s.Store(s.In(w), x)
			// Sizes are ordered as their bits are, with NaN above all, so the
			// difference is negative just where the limit is passed.
			t.Abs(x, x)
			t.SubInt(x, limit, x)
			t.Or(beyond, beyond, x)
		})
	}
	// A branch in so short a loop makes its speed hang on where the linker puts it.
	TESTQ(noise, noise)
	Either(JEQ, func() { loop(false, pool) }, func() { loop(true, pool) })
	Store(t.AnySign(beyond), ReturnIndex(0))
}
