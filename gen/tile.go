package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("tile", kernel{name: "multiply", params: "block *Block[T]", body: multiplyKernel})
}

// tileHeights is how many rows of sums fit the registers, for tiles of 1, 2, ...
// vectors.
func tileHeights(t target) []int { return byISA(t, []int{16, 12, 8, 6}, []int{8, 6}) }

// multiplyKernel is asm.Multiply: for each panel of B it walks down the rows of
// A, in tiles whose sums stay in registers.
func multiplyKernel(t target) {
	c, heights := t.newCursor(), tileHeights(t)
	c.eachColumnTile(len(heights)*t.lanes(), func() {
		eachCase(t.vectorsIn(c.cols), len(heights), func(width int) {
			tallest := heights[width-1]
			c.eachRowTile(func(left reg.Register) { limitHeight(left, tallest) }, func() { multiplyTile(c, tallest, width) })
		})
	})
}

// vectorsIn is how many vectors hold some elements.
func (t target) vectorsIn(elements Op) reg.Register {
	vectors := word(elements)
	ADDQ(U8(t.lanes()-1), vectors)
	SHRQ(U8(log2(t.lanes())), vectors)
	return vectors
}

// limitHeight shares the last rows between two tiles if one would be so low as
// to wait for its own results.
func limitHeight(left reg.Register, tallest int) {
	CMPQ(left, U8(tallest))
	unless(JLE, func() {
		CMPQ(left, U8(tallest+tallest/2))
		either(JLT, func() { SHRQ(U8(1), left) }, func() { MOVQ(U32(tallest), left) })
	})
}

func multiplyTile(c cursor, tallest, width int) {
	pool := c.t.vectors()
	tile := newAccumulators(c, tallest, width, &pool)
	eachCase(word(c.rows), tallest, func(height int) {
		Comment(fmt.Sprintf("The chains of %d rows by %d vectors.", height, width))
		runChains(c, tile.sums[:height], height == tallest, pool)
	})
	tile.finish(pool)
}

// chains are a tile's sums on their way through the rows of A and a panel of B.
type chains struct {
	t               target
	sums            [][]vec
	a               rowWalker
	b               reg.Register
	bStep           Op
	bRow, aElements []vec
}

func (t target) startChains(sums [][]vec, a rowWalker, b reg.Register, bStep Op, pool vectorPool) chains {
	for _, row := range sums {
		t.zeroAll(row)
	}
	return chains{t, sums, a, b, bStep, pool.takeN(len(sums[0])), pool.takeN(2)}
}

// addTerm loads the next row of B, and multiplies it by one element from each row of A.
func (c chains) addTerm(aOffset int) {
	t := c.t
	for j, v := range c.bRow {
		t.load(v, Mem{Base: c.b, Disp: j * t.bytes})
	}
	ADDQ(c.bStep, c.b)
	for i, row := range c.sums {
		element, at := c.aElements[i%2], c.a.row(i).Offset(aOffset)
		if len(row) == 1 {
			t.addScalarProduct(row[0], c.bRow[0], at, element)
			continue
		}
		t.broadcast(element, at)
		for j, sum := range row {
			t.addProduct(sum, element, c.bRow[j])
		}
	}
}

// addTerms is addTerm for n terms that lie side by side in A.
func (c chains) addTerms(n int) {
	for k := range n {
		c.addTerm(k * c.t.size)
	}
	c.a.advance(U8(n * c.t.size))
}

// unroll is how many terms share one turn of the main loop.
const unroll = 4

// runChains sums all the terms of the cursor's tile.
func runChains(c cursor, sums [][]vec, unrolled bool, pool vectorPool) {
	t, height, width := c.t, len(sums), len(sums[0])
	firstRow, aRow := c.rowOf("A", c.row)
	a, aStep := walkRows(firstRow, aRow, height), c.block.at("AStep")
	chains := t.startChains(sums, a, word(c.b), t.byteStride(c.block.at("BStep")), pool)

	depth := word(c.block.at("Depth"))
	if unrolled {
		// Nearly all time is spent here: the tallest tile, on contiguous rows of A.
		CMPQ(aStep, U8(1))
		unless(JNE, func() {
			turn := func() { chains.addTerms(unroll) }
			CMPB(c.block.at("Far"), U8(0))
			unless(JEQ, func() {
				output, input := prefetchC(c, height, width), prefetchNextA(c, height, width)
				inSteps(depth, termsPerPrefetch, func() {
					output.fetch()
					input.fetch()
					repeat(word(U32(termsPerPrefetch/unroll)), turn)
				})
			})
			inSteps(depth, unroll, turn)
		})
	}
	TESTQ(depth, depth)
	unless(JZ, func() {
		step := t.byteStride(aStep)
		repeat(depth, func() {
			chains.addTerm(0)
			a.advance(step)
		})
	})
}
