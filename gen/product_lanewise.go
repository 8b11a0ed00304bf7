package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/basin/basin/asm"
	. "github.com/basin/basin/gen/simd"
)

func init() {
	const params = "sums, a *T, aStep int, b *T, bStep, bStride, count int"
	register(File{
		Package: "matmul", Name: "lanewise", On: func(p asm.Traits) bool { return p.Lanewise },
		Kernels: []Kernel{{Name: "laneChains", Params: params, Body: laneChainsKernel}},
	})
}

// laneChainsKernel is matmul.LaneChains.
func laneChainsKernel(t Target) {
	EachCase(LoadArg("count"), Integer("matmul.MostLaneChains"), func(count int) {
		pool := t.Vectors()
		sums, term := pool.TakeN(count), pool.Take()
		a, aStep := LoadArg("a"), t.ByteStride(Arg("aStep"))
		b, bStep := walkRows(t, LoadArg("b"), t.ByteStride(Arg("bStride")), count), t.ByteStride(Arg("bStep"))
		t.Zero(sums...)
		Repeat(Word(U32(Integer("matmul.Chain"))), func() {
			t.Load(term, Mem{Base: a})
			for j, sum := range sums {
				t.AddProduct(sum, term, b.row(j))
			}
			ADDQ(aStep, a)
			b.advance(bStep)
		})
		out := LoadArg("sums")
		for j, sum := range sums {
			t.Store(Mem{Base: out, Disp: j * t.VectorBytes}, sum)
		}
	})
}
