package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/basin/basin/asm"
	. "github.com/basin/basin/gen/simd"
)

const (
	termsPerPrefetch = 32
	fetchesPerChain  = 256 / termsPerPrefetch
)

// prefetchWhile runs the turns of a tile's main loop, and between them fetches the
// tile of C, and the part of the next block's A that lies as the tile does in C. All
// at once, they would hold up the loads of B.
func prefetchWhile(at tile, sums [][]Vec, depth reg.Register, turn func()) {
	c, nextA := newTilePrefetch(at, sums), newTilePrefetch(at, sums)
	c.start(at, "C")
	MOVQ(U32(0), nextA.next)
	IfNonzero(at.block.At("NextA"), func() {
		CMPQ(Word(at.col), at.block.At("Depth"))
		Unless(JGE, func() { nextA.start(at, "NextA") })
	})
	InSteps(depth, termsPerPrefetch, func() {
		c.fetch()
		nextA.fetch()
		Repeat(Word(U32(termsPerPrefetch/unroll)), turn)
	})
}

// A panelPrefetch fetches the next panel of B while the tiles pass down this one.
// Otherwise the first tile of each panel would wait for all of it. It is x86's alone.
type panelPrefetch struct{ next, step Mem }

func newPanelPrefetch(at tile) panelPrefetch {
	if at.t.IsNEON() {
		return panelPrefetch{}
	}
	next := at.t.ByteStride(at.block.At("PanelStride"))
	ADDQ(at.block.At("B"), next)
	return panelPrefetch{Local(next), at.block.At("NextPanelStep")}
}

// takeTerms adds all of a tile's terms and uses depth up, if the block asks for this prefetch.
func (p panelPrefetch) takeTerms(c chains, depth reg.Register) {
	if c.t.IsNEON() {
		return
	}
	IfNonzero(p.step, func() {
		next := Word(p.next)
		Repeat(depth, func() {
			for line := 0; line < c.t.PanelBytes/2; line += asm.LineBytes {
				PREFETCHT1(Mem{Base: next, Disp: line})
			}
			ADDQ(p.step, next)
			c.addTerms(1)
		})
		MOVQ(next, p.next)
	})
}

// A tilePrefetch fetches a tile's worth of a matrix, a few rows at a time.
type tilePrefetch struct {
	next, stride Mem // next is 0 for nothing to fetch
	rows, bytes  int // of one fetch
}

func newTilePrefetch(at tile, sums [][]Vec) tilePrefetch {
	return tilePrefetch{AllocLocal(8), AllocLocal(8), (len(sums) + fetchesPerChain - 1) / fetchesPerChain, len(sums[0]) * at.t.VectorBytes}
}

func (p tilePrefetch) start(at tile, matrix string) {
	corner, stride := at.corner(at.block, matrix)
	MOVQ(stride, p.stride)
	MOVQ(corner, p.next)
}

func (p tilePrefetch) fetch() {
	row := Word(p.next)
	IfNonzero(row, func() {
		for range p.rows {
			for line := 0; line < p.bytes; line += asm.LineBytes {
				PREFETCHT0(Mem{Base: row, Disp: line})
			}
			ADDQ(p.stride, row)
		}
		MOVQ(row, p.next)
	})
}

// A lookahead fetches the rows that the next tile will transpose, at the pace
// at which this one reads its own.
type lookahead struct {
	tile
	next, left reg.Register
	skip       Mem
}

func startLookahead(at tile, first, stride reg.Register) lookahead {
	l := lookahead{tile: at, next: Scaled(stride, at.t.Lanes()), left: at.t.ByteStride(at.block.At("Depth"))}
	ADDQ(first, l.next)
	skip := Word(stride)
	SUBQ(l.left, skip)
	l.skip = Local(skip)
	return l
}

func (l lookahead) fetch(columns int) {
	if columns < stripColumns(l.t) {
		return
	}
	If(l.block.At("Prefetch"), func() {
		bytes := columns * l.t.VectorBytes
		for line := 0; line < bytes; line += asm.LineBytes {
			PREFETCHT1(Mem{Base: l.next, Disp: line})
		}
		ADDQ(U32(bytes), l.next)
		SUBQ(U32(bytes), l.left)
		Unless(JGT, func() {
			ADDQ(l.left, l.next)
			ADDQ(l.skip, l.next)
			MOVQ(l.t.ByteStride(l.block.At("Depth")), l.left)
		})
	})
}
