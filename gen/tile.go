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
		vectors := word(c.cols)
		ADDQ(U8(t.lanes()-1), vectors)
		SHRQ(U8(log2(t.lanes())), vectors)
		eachCase(vectors, 1, len(heights), func(width int) {
			tallest := heights[width-1]
			c.eachRowTile(func(left reg.Register) { limitHeight(left, tallest) }, func() { multiplyTile(c, tallest, width) })
		})
	})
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
	eachCase(word(c.rows), 1, tallest, func(height int) {
		Comment(fmt.Sprintf("The chains of %d rows by %d vectors.", height, width))
		runChains(c, tile.sums[:height], height == tallest, pool)
	})
	tile.finish(pool)
}

// unroll is how many terms share one turn of the main loop.
const unroll = 4

// runChains sums the terms. For each it loads one row of B, and multiplies that
// by one element from each row of A.
func runChains(c cursor, sums [][]vec, unrolled bool, pool vectorPool) {
	t := c.t
	bRow, aElements := pool.takeN(len(sums[0])), pool.takeN(2)
	firstRow, aRow := c.rowOf("A", c.row)
	a, aStep := walkRows(firstRow, aRow, len(sums)), c.block.at("AStep")
	b, bStep := word(c.b), t.byteStride(c.block.at("BStep"))
	for _, row := range sums {
		t.zeroAll(row)
	}

	addTerm := func(aOffset int) {
		for j, v := range bRow {
			t.load(v, Mem{Base: b, Disp: j * t.bytes})
		}
		ADDQ(bStep, b)
		for i, row := range sums {
			element, at := aElements[i%2], a.row(i).Offset(aOffset)
			if len(row) == 1 {
				t.addScalarProduct(row[0], bRow[0], at, element)
				continue
			}
			t.broadcast(element, at)
			for j, sum := range row {
				t.addProduct(sum, element, bRow[j])
			}
		}
	}

	depth := word(c.block.at("Depth"))
	if unrolled {
		// Nearly all time is spent here: the tallest tile, on contiguous rows of A.
		CMPQ(aStep, U8(1))
		unless(JNE, func() {
			turn := func() {
				for k := range unroll {
					addTerm(k * t.size)
				}
				a.advance(U8(unroll * t.size))
			}
			CMPB(c.block.at("Far"), U8(0))
			unless(JEQ, func() {
				output, input := prefetchC(c, len(sums), len(bRow)), prefetchNextA(c, len(sums), len(bRow))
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
			addTerm(0)
			a.advance(step)
		})
	})
}
