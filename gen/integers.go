package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/basin/basin/asm"
	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{
		Package: "rng", Name: "integers",
		On: func(t asm.Traits) bool { return t.VectorBytes > QuadBytes }, // x86's
		Kernels: []Kernel{
			{Name: "integers", Params: "dst *int, words *uint64, vectors, n int", Result: "int", Body: integersKernel},
		},
	})
}

// integersKernel is rng.Integers. With n below 2³², two widening multiplications give
// bits 32 to 95 of word·n. It returns 0 unless bits 32 to 63 of some product are all 0.
func integersKernel(t Target) {
	t = t.Of(Float64)
	pool := t.Vectors()
	n, least := pool.TakeBroadcast(Arg("n")), pool.TakeBroadcast(t.Bits(1))
	low, high := pool.Take(), pool.Take()
	dst, words := LoadArg("dst"), LoadArg("words")
	Repeat(LoadArg("vectors"), func() {
		t.Load(low, Mem{Base: words})
		t.ShiftRight(high, low, 32)
		VPMULUDQ(n, low, low)
		VPMULUDQ(n, high, high)
		t.ShiftRight(low, low, 32)
		t.AddInt(high, high, low)
		VPMINUD(high, least, least)
		t.ShiftRight(high, high, 32)
		t.Store(Mem{Base: dst}, high)
		ADDQ(U8(t.VectorBytes), words)
		ADDQ(U8(t.VectorBytes), dst)
	})
	t.ShiftLeft(least, least, 63)
	t.Broadcast(low, t.SignBit())
	t.Xor(least, least, low)
	Store(t.AnySign(least), ReturnIndex(0))
}
