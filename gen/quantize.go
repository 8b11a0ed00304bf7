package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// This is the second pass of matmul.Int8Kernel.Quantize. matmul.Int8Run says what it stores.

func init() {
	const params = "runs *Int8Run, x *float32, rows, cols, stride int"
	register(File{Package: "matmul", Name: "quantize", Kernels: []Kernel{
		{Name: "quantize", Params: params, Body: func(t Target) { quantizeKernel(t, t.IsNEON()) }},
	}})
	register(File{Package: "matmul", Name: "quantizedot", On: offersByteDot, Kernels: []Kernel{
		{Name: "quantizeDot", Params: params, Body: func(t Target) { quantizeKernel(t, true) }},
	}})
}

// An int8Run is the address of one.
type int8Run struct {
	Struct
	address reg.Register
}

func runAt(address reg.Register) int8Run { return int8Run{StructLike("runs", address), address} }

func (r int8Run) next() { ADDQ(U32(Integer("matmul.Int8RunBytes")), r.address) }

// element addresses one of an array field's, which have so many bytes each.
func (r int8Run) element(field string, i reg.Register, bytes int) Mem {
	return r.Each(field)[0].Idx(i, uint8(bytes))
}

func quantizeKernel(t Target, inBytes bool) {
	pool := t.Vectors()
	q, spare, inverse := pool.Take(), pool.Take(), pool.Take()
	negatedSum := t.NewPartials(t.VectorBytes, Target.AddInt, pool.Take(), &pool)
	// Adding rounder leaves the nearest integer, ties to even, in a float32's lowest bits.
	rounder, half := pool.TakeBroadcast(t.Number(0x1.8p23)), pool.TakeBroadcast(t.Bits(128))
	run, x, stride := runAt(LoadArg("runs")), LoadArg("x"), t.ByteStride(Arg("stride"))
	Repeat(LoadArg("rows"), func() {
		t.Broadcast(inverse, run.At("inverse"))
		negatedSum.Start(t.Number(0))
		done, pool := ZeroWord(), pool
		t.EachVector(LoadArg("cols"), &pool, func(s Slot) {
			s.Load(q, s.In(x))
			t.MulAdd(q, inverse, rounder)
			t.SubInt(q, q, rounder)
			if !t.IsNEON() {
				negatedSum.Update(0, t.AllLanes(), func(partial Vec) { t.SubInt(partial, partial, q) })
			}
			if inBytes {
				t.AddInt(spare, q, half) // since the low byte has a sign
				t.ShiftRight(spare, spare, 8)
				t.StoreLowBytes(run.element("high", done, 1), spare)
				t.StoreLowBytes(run.element("low", done, 1), q)
			} else {
				t.StoreLowHalves(run.element("low", done, 2), q, spare)
			}
			ADDQ(U8(t.Lanes()), done)
		})
		if !t.IsNEON() {
			quad, total := t.Narrowed(QuadBytes), negatedSum.Total()
			quad.ShiftLeft(total, total, 7)
			quad.StoreElement(run.At("start"), total)
		}
		ADDQ(stride, x)
		run.next()
	})
	// In a loop of its own, this need not wait for the narrow stores that it loads.
	if inBytes && t.IsAVX512() {
		run = runAt(LoadArg("runs"))
		Repeat(LoadArg("rows"), func() {
			listHighs(t, run, pool)
			run.next()
		})
	}
}

// listHighs is the method of matmul.Int8Run, for AVX-512.
func listHighs(t Target, run int8Run, pool Pool) {
	words, kept, places, step := pool.Take(), pool.Take(), pool.Take(), pool.TakeBroadcast(t.Bits(uint64(t.Lanes())))
	t.Load(places, Words([]uint32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}))
	count, found, left := ZeroWord(), GP64(), LoadArg("cols")
	ADDQ(U8(3), left)
	SHRQ(U8(2), left)
	t.EachVector(left, &pool, func(s Slot) {
		s.Load(words, run.element("high", s.Offset, 1))
		VPTESTMD(words, words, reg.K2)
		VPCOMPRESSD_Z(places, reg.K2, kept)
		t.StoreLowBytes(run.element("places", count, 1), kept)
		KMOVW(reg.K2, found.As32())
		POPCNTL(found.As32(), found.As32())
		ADDQ(found, count)
		t.AddInt(places, places, step)
	})
	MOVQ(count, run.At("highs"))
}
