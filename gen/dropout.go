package main

import (
	. "github.com/mmcloughlin/avo/operand"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "vecmath", Name: "dropout", Kernels: []Kernel{
		{Name: "dropout", Params: "dst, src, draws, least *T, n int, scale T", Body: dropoutKernel},
	}})
}

// dropoutKernel takes draws and least as integers.
func dropoutKernel(t Target) {
	pool := t.Vectors()
	least, scale := pool.TakeBroadcast(Mem{Base: LoadArg("least")}), pool.TakeBroadcast(Arg("scale"))
	x, margin, zero := pool.Take(), pool.Take(), pool.Take()
	t.Zero(zero)
	dst, src, draws := LoadArg("dst"), LoadArg("src"), LoadArg("draws")
	t.EachVector(LoadArg("n"), &pool, func(s Slot) {
		s.Load(margin, s.In(draws))
		t.ShiftRight(margin, margin, 1)
		t.SubInt(margin, margin, least)
		t.Mul(x, scale, s.Operand(s.In(src), x))
		t.KeepWhereSignClear(x, margin, zero)
		s.Store(s.In(dst), x)
	})
}
