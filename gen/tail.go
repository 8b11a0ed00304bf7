package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A span says which lanes of a vector may touch memory: all, or those of a
// mask. Lanes outside it never fault, and load as +0.
type span struct {
	t    target
	mask reg.Register // nil for all lanes
}

func (t target) whole() span { return span{t: t} }

// firstLanes is the span of the first n lanes, 0 ≤ n ≤ lanes. AVX-512 keeps it
// in k; AVX2 takes a vector from the pool.
func (t target) firstLanes(n reg.Register, k reg.Register, pool *vectorPool) span {
	if t.is512() {
		bits := GP64()
		XORL(bits.As32(), bits.As32())
		BTSQ(n, bits)
		DECQ(bits)
		KMOVW(bits.As32(), k)
		return span{t, k}
	}
	// A window that slides over 32 bytes of ones and then 32 of zeros.
	mask, window, back := pool.take(), GP64(), word(n)
	LEAQ(NewDataAddr(Symbol{Name: "·laneWindow"}, 32), window)
	NEGQ(back)
	t.load(mask, t.index(window, back))
	return span{t, mask}
}

// ragged emits body with the span of the last of width vectors that hold n elements.
func (t target) ragged(n Mem, width int, pool vectorPool, body func(last span, pool vectorPool)) {
	lanes := word(n)
	SUBQ(U8((width-1)*t.lanes()), lanes)
	last := t.firstLanes(lanes, reg.K1, &pool)
	body(last, pool)
}

// wholeOrRagged gives whole vectors code of their own: AVX2's masked store is slow on AMD.
func (t target) wholeOrRagged(n Mem, width int, pool vectorPool, body func(last span, pool vectorPool)) {
	CMPQ(n, U8(width*t.lanes()))
	either(JNE, func() { t.ragged(n, width, pool, body) }, func() { body(t.whole(), pool) })
}

// ofVector is the span of the j'th of width vectors, if s is that of the last.
func (s span) ofVector(j, width int) span {
	if j == width-1 {
		return s
	}
	return s.t.whole()
}

// lowerHalf is the same span for registers of half the width.
func (s span) lowerHalf() span {
	if s.mask == nil || s.t.is512() {
		return s
	}
	return span{s.t, s.mask.(vec).AsX()}
}

func (s span) load(dst reg.Register, src Mem) {
	switch {
	case s.mask == nil:
		VMOVUPS(src, dst)
	case s.t.is512():
		byElement(s.t, VMOVUPS_Z, VMOVUPD_Z)(src, s.mask, dst)
	default:
		byElement(s.t, VMASKMOVPS, VMASKMOVPD)(src, s.mask, dst)
	}
}

// operand is src as the last source of an operation: the memory itself where
// all lanes may be read, else spare, loaded from it.
func (s span) operand(src Mem, spare vec) Op {
	if s.mask == nil {
		return src
	}
	s.load(spare, src)
	return spare
}

// add is sum += src. It may clobber spare.
func (s span) add(sum vec, src Mem, spare vec) {
	if s.mask != nil && s.t.is512() {
		byElement(s.t, VADDPS, VADDPD)(src, sum, s.mask, sum)
		return
	}
	s.t.add(sum, sum, s.operand(src, spare))
}

func (s span) store(dst Mem, src vec) {
	switch {
	case s.mask == nil:
		VMOVUPS(src, dst)
	case s.t.is512():
		byElement(s.t, VMOVUPS, VMOVUPD)(src, s.mask, dst)
	default:
		byElement(s.t, VMASKMOVPS, VMASKMOVPD)(src, s.mask, dst)
	}
}

// eachVector emits a loop over n elements: body handles the span of elements
// from index i, for whole vectors and then for what is left. It uses n up.
func (t target) eachVector(n reg.Register, pool *vectorPool, body func(i reg.Register, s span)) {
	i := GP64()
	XORL(i.As32(), i.As32())
	inSteps(n, t.lanes(), func() {
		body(i, t.whole())
		ADDQ(U8(t.lanes()), i)
	})
	TESTQ(n, n)
	unless(JZ, func() { body(i, t.firstLanes(n, reg.K1, pool)) })
}
