package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// This is matmul.Multiply, the micro-kernel of every large product, from top to bottom:
//
//	for each strip of C's columns         multiplyKernel
//	    for each tile down the strip      multiplyStrip
//	        for each term                 sumTile, chains.addTerms
//	            tile += column of A × row of B
//	        C = epilogue(tile)            product_epilogue.go
//
// Go's own loops and ifs run at generation time, and unroll. EachCase, InSteps, Unless and
// the like emit those that the kernel runs, and Word emits a load into a general register.
//
// product_tile.go keeps the place in the block, and product_tail.go reads B's end. The other
// product_*.go files are optional kernels, and prefetching.

func init() {
	register(File{Package: "matmul", Name: "multiply", Kernels: []Kernel{
		{Name: "multiply", Params: "block *Block[T]", Body: multiplyKernel},
	}})
}

func multiplyKernel(t Target) {
	at := newTile(t)
	nextPanel := newPanelPrefetch(at)
	at.eachColumnTile(len(t.TileRows)*t.Lanes(), func(following Mem) {
		pairOfPanelsOr(at, following, func() { multiplyStrip(at, nextPanel) })
	})
}

// multiplyStrip has code for each width of tile, and within that for each height.
func multiplyStrip(at tile, nextPanel panelPrefetch) {
	t, tail := at.t, copyTail(at)
	EachCase(vectorsIn(t, at.cols), len(t.TileRows), func(width int) {
		tallest := t.TileRows[width-1]
		at.eachRowTile(func(left reg.Register) { limitHeight(left, tallest) }, func() {
			pool := t.Vectors()
			sums := pool.TakeRows(tallest, width)
			trimmed(t, at.cols, sums, func(sums [][]Vec) {
				EachCase(Word(at.rows), tallest, func(height int) {
					Comment(fmt.Sprintf("A tile of %d rows by %d vectors.", height, width))
					sumTile(at, sums[:height], height == tallest, tail, nextPanel, pool)
				})
			})
			newEpilogue(at, sums).emit(pool)
		})
	})
}

// vectorsIn is ⌈elements / lanes⌉.
func vectorsIn(t Target, elements Op) reg.Register {
	vectors := Word(elements)
	ADDQ(U8(t.Lanes()-1), vectors)
	SHRQ(U8(Log2(t.Lanes())), vectors)
	return vectors
}

// wholeOrHalf runs body on half vectors if the path has them and they hold so many lanes.
func wholeOrHalf(t Target, lanes Op, body func(t Target)) {
	lastWholeOrHalf(t, lanes, 1, body)
}

// lastWholeOrHalf is that for the last of width vectors.
func lastWholeOrHalf(t Target, lanes Op, width int, body func(last Target)) {
	if !t.HalfVectors {
		body(t)
		return
	}
	CMPQ(lanes, U8(width*t.Lanes()-t.Lanes()/2))
	Either(JGT, func() { body(t) }, func() { body(t.Narrowed(t.VectorBytes / 2)) })
}

// trimmed runs body on a tile whose last vectors are no wider than its columns need.
func trimmed(t Target, cols Op, sums [][]Vec, body func(sums [][]Vec)) {
	width := len(sums[0])
	lastWholeOrHalf(t, cols, width, func(last Target) {
		var tile [][]Vec
		for _, row := range sums {
			tile = append(tile, append(slices.Clone(row[:width-1]), last.View(row[width-1])))
		}
		body(tile)
	})
}

// asWideAs is the part of v that matches another vector.
func asWideAs(t Target, v, other Vec) Vec { return t.Narrowed(int(other.Size())).View(v) }

// limitHeight shares the last rows between two tiles if one would have too few sums to
// hide the latency of an FMA.
func limitHeight(left reg.Register, tallest int) {
	CMPQ(left, U8(tallest))
	Unless(JLE, func() {
		CMPQ(left, U8(tallest+tallest/2))
		Either(JLT, func() { SHRQ(U8(1), left) }, func() { MOVQ(U32(tallest), left) })
	})
}

// unroll is how many terms share one turn of the main loop.
const unroll = 4

// sumTile takes a tile through all its terms.
func sumTile(at tile, sums [][]Vec, isTallest bool, tail tail, nextPanel panelPrefetch, pool Pool) {
	t, termStride := at.t, at.block.At("ATermStride")
	a, aStride := at.rowOf(at.block, "A", at.row)
	c := startChains(t, sums, walkRows(t, a, aStride, len(sums)), Word(at.b), t.ByteStride(at.block.At("BStride")), pool)

	depth := Word(tail.before)
	if len(sums[0]) == len(t.TileRows) {
		nextPanel.takeTerms(c, depth)
	}
	// Nearly all time is spent in the tallest tile, on contiguous rows of A. NEON loads
	// their terms together, which pays in any tile.
	if isTallest || t.IsNEON() {
		CMPQ(termStride, U8(1))
		Unless(JNE, func() {
			turn := func() { c.addTerms(unroll) }
			if !t.IsNEON() {
				If(at.block.At("Prefetch"), func() { prefetchWhile(at, sums, depth, turn) })
			}
			InSteps(depth, unroll, turn)
		})
	}
	tail.after(c.b, depth, func() {
		IfNonzero(depth, func() {
			step := t.ByteStride(termStride)
			Repeat(depth, func() {
				c.addTerm(0)
				c.a.advance(step)
			})
		})
	})
}

// chains are a tile's sums on their way along the rows of A and down a panel of B.
type chains struct {
	t       Target
	sums    [][]Vec
	a       rowWalker
	b       reg.Register
	bStride Op
	spare   Pool // each method takes from its own copy
}

func startChains(t Target, sums [][]Vec, a rowWalker, b reg.Register, bStride Op, spare Pool) chains {
	t.Zero(slices.Concat(sums...)...)
	if passed := (len(sums[0]) - 1) / len(Scratch) * len(Scratch); t.IsNEON() && passed > 0 {
		SUBQ(U8(passed*t.VectorBytes), bStride) // with the steps of addLanes along a row, that makes one row
	}
	return chains{t, sums, a, b, bStride, spare}
}

// addTerms adds n terms that lie side by side in A, and moves past them.
func (c chains) addTerms(n int) {
	t := c.t
	if !t.IsNEON() {
		for k := range n {
			c.addTerm(k * t.Size)
		}
		c.a.advance(U8(n * t.Size))
		return
	}
	// NEON multiplies by any lane of a vector, so one load serves several terms.
	for range n / t.Lanes() {
		c.addLanes(t.Lanes(), t.Load)
		c.a.advance(U8(t.VectorBytes))
	}
}

// addTerm multiplies the next row of B by one element from each row of A.
func (c chains) addTerm(aOffset int) {
	t := c.t
	if t.IsNEON() {
		c.addLanes(1, t.LoadElement)
		return
	}
	bRow, elements := c.spare.TakeN(len(c.sums[0])), c.spare.TakeN(2)
	for j, sum := range c.sums[0] {
		bRow[j] = asWideAs(t, bRow[j], sum)
	}
	t.LoadAll(bRow, Mem{Base: c.b})
	ADDQ(c.bStride, c.b)
	for i, row := range c.sums {
		element, address := elements[i%2], c.a.row(i).Offset(aOffset)
		if len(row) == 1 {
			t.AddScalarProduct(row[0], bRow[0], address, element)
			continue
		}
		t.Broadcast(element, address)
		for j, sum := range row {
			t.AddProduct(sum, asWideAs(t, element, sum), bRow[j])
		}
	}
}

// addLanes adds a term for each of the first lanes that loadA reads from the rows of A.
// Those and the sums take all of the pool, so B passes through the scratch registers.
// Each load stands just before its first use: bunched, they starve the FMA pipes of a core
// that issues few instructions a cycle.
func (c chains) addLanes(lanes int, loadA func(Vec, Mem)) {
	t, width, a := c.t, len(c.sums[0]), c.spare.TakeN(len(c.sums))
	for lane := range lanes {
		for j := range width {
			if j%len(Scratch) == 0 {
				t.LoadAll(Scratch[:min(len(Scratch), width-j)], Mem{Base: c.b})
				if j+len(Scratch) < width {
					ADDQ(U8(len(Scratch)*t.VectorBytes), c.b)
				} else {
					ADDQ(c.bStride, c.b)
				}
			}
			for i, row := range c.sums {
				if lane == 0 && j == 0 {
					loadA(a[i], c.a.row(i))
				}
				t.AddLaneProduct(row[j], Scratch[j%len(Scratch)], a[i], lane)
			}
		}
	}
}
