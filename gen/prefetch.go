package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A tilePrefetch fetches a tile's worth of a matrix, a few rows every
// termsPerPrefetch terms. All at once, they would hold up the loads of B.
type tilePrefetch struct {
	at, stride  Mem // at is 0 for nothing to fetch
	rows, bytes int // of one fetch
}

const (
	termsPerPrefetch = 32
	fetchesPerChain  = 256 / termsPerPrefetch
)

func newTilePrefetch(c cursor, height, width int) tilePrefetch {
	return tilePrefetch{AllocLocal(8), AllocLocal(8), (height + fetchesPerChain - 1) / fetchesPerChain, width * c.t.bytes}
}

func (p tilePrefetch) start(c cursor, matrix string) {
	at, stride := c.rowOf(matrix, c.row)
	MOVQ(stride, p.stride)
	LEAQ(c.t.index(at, word(c.col)), at)
	MOVQ(at, p.at)
}

// prefetchC fetches the tile that is being computed.
func prefetchC(c cursor, height, width int) tilePrefetch {
	p := newTilePrefetch(c, height, width)
	p.start(c, "C")
	return p
}

// prefetchNextA fetches the next block's A, each tile the part that lies as it
// does in C.
func prefetchNextA(c cursor, height, width int) tilePrefetch {
	p := newTilePrefetch(c, height, width)
	MOVQ(U32(0), p.at)
	CMPQ(c.block.at("Next"), U8(0))
	unless(JEQ, func() {
		CMPQ(word(c.col), c.block.at("Depth"))
		unless(JGE, func() { p.start(c, "Next") })
	})
	return p
}

func (p tilePrefetch) fetch() {
	at := word(p.at)
	TESTQ(at, at)
	unless(JZ, func() {
		for range p.rows {
			for line := 0; line < p.bytes; line += lineBytes {
				PREFETCHT0(Mem{Base: at, Disp: line})
			}
			ADDQ(p.stride, at)
		}
		MOVQ(at, p.at)
	})
}

// A lookahead fetches the rows that the next tile will transpose, at the pace
// at which this one reads its own.
type lookahead struct {
	c        cursor
	at, left reg.Register
	skip     Mem
}

func startLookahead(c cursor, first, stride reg.Register) lookahead {
	l := lookahead{c: c, at: word(stride), left: c.t.byteStride(c.block.at("Depth")), skip: AllocLocal(8)}
	SHLQ(U8(log2(c.t.lanes())), l.at)
	ADDQ(first, l.at)
	skip := word(stride)
	SUBQ(l.left, skip)
	MOVQ(skip, l.skip)
	return l
}

func (l lookahead) fetch(columns int) {
	t := l.c.t
	if columns < t.slabColumns() {
		return
	}
	CMPB(l.c.block.at("Far"), U8(0))
	unless(JEQ, func() {
		bytes := columns * t.bytes
		for line := 0; line < bytes; line += lineBytes {
			PREFETCHT1(Mem{Base: l.at, Disp: line})
		}
		ADDQ(U32(bytes), l.at)
		SUBQ(U32(bytes), l.left)
		unless(JGT, func() {
			ADDQ(l.left, l.at)
			ADDQ(l.skip, l.at)
			MOVQ(t.byteStride(l.c.block.at("Depth")), l.left)
		})
	})
}
