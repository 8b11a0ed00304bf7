package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// These are the two passes of matmul.Int8Kernel.Quantize.

func init() {
	const params = "q *quantization"
	register(File{Package: "matmul", Name: "quantize", Kernels: []Kernel{
		{Name: "findLargest", Params: params, Body: findLargestKernel},
		{Name: "quantize", Params: params, Body: func(t Target) { quantizeKernel(t, false) }},
	}})
	register(File{Package: "matmul", Name: "quantizedot", On: offersByteDot, Kernels: []Kernel{
		{Name: "quantizeDot", Params: params, Body: func(t Target) { quantizeKernel(t, true) }},
	}})
}

func eachQuantizedRow(t Target, q Struct, body func(x reg.Register, perRow Mem)) {
	x, stride, perRow := Word(q.At("X")), t.ByteStride(q.At("XStride")), Word(q.At("PerRow"))
	Repeat(Word(q.At("Rows")), func() {
		body(x, Mem{Base: perRow})
		ADDQ(stride, x)
		ADDQ(U8(t.Size), perRow)
	})
}

func findLargestKernel(t Target) {
	q, pool := StructArg("q"), t.Vectors()
	size, allButSign := pool.Take(), pool.TakeBroadcast(t.Bits(1<<31-1))
	largest := t.NewPartials(t.VectorBytes, Target.MaxUnsigned, pool.Take(), &pool)
	eachQuantizedRow(t, q, func(x reg.Register, perRow Mem) {
		largest.Start(t.Bits(0))
		t.EachVector(Word(q.At("Cols")), &pool, func(s Slot) {
			t.And(size, allButSign, s.Operand(s.In(x), size))
			largest.Update(0, t.AllLanes(), func(partial Vec) { t.MaxUnsigned(partial, partial, size) })
		})
		largest.FoldInto(perRow)
	})
}

func quantizeKernel(t Target, dot bool) {
	q, pool := StructArg("q"), t.Vectors()
	offset := 0
	if dot && !t.IsNEON() {
		offset = Integer("matmul.Int8Offset")
	}
	v, spare, inverse := pool.Take(), pool.Take(), pool.Take()
	// Adding this leaves the nearest integer, ties to even, in a float32's lowest bits.
	rounder := pool.TakeBroadcast(t.Number(0x1.8p23 + float64(offset)))
	row, stride := Word(q.At("Words")), t.ByteStride(q.At("WordStride"))
	eachQuantizedRow(t, q, func(x reg.Register, perRow Mem) {
		t.Broadcast(inverse, perRow)
		words := Word(row)
		t.EachVector(Word(q.At("Cols")), &pool, func(s Slot) {
			s.Load(v, s.In(x))
			t.MulAdd(v, inverse, rounder)
			if dot || t.IsNEON() {
				t.StoreLowBytes(Mem{Base: words}, v)
				ADDQ(U8(t.Lanes()), words)
			} else {
				t.StoreLowHalves(Mem{Base: words}, v, spare)
				ADDQ(U8(2*t.Lanes()), words)
			}
		})
		ADDQ(stride, row)
	})
}
