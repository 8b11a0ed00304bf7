package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("tile", kernel{name: "multiply", params: "panel *Panel[T]", body: multiplyKernel})
}

// stripBytes is the width of a strip of B: one cache line, on every path.
const stripBytes = 64

// unroll is how many steps of a chain share one turn of the main loop.
const unroll = 4

// tileHeights lists, for a panel of 1, 2, ... vectors, the heights of the
// register tiles that cover its rows. The first fills the registers.
func tileHeights(t target) [][]int {
	if t.is512() {
		return [][]int{{16, 8, 4, 2, 1}, {12, 8, 4, 2, 1}, {8, 4, 2, 1}, {6, 4, 2, 1}}
	}
	return [][]int{{8, 4, 2, 1}, {6, 4, 2, 1}}
}

// multiplyKernel is asm.Multiply: it picks the panel's width in vectors, then
// walks down the rows in the tallest tiles that fit.
func multiplyKernel(t target) {
	panel := argumentRecord("panel")
	row := GP64()
	XORL(row.As32(), row.As32())
	done := newLabel("done")
	for i, heights := range tileHeights(t) {
		width := i + 1
		CMPQ(panel.at("Cols"), U32(width*t.lanes()))
		unless(JGT, func() {
			for _, height := range heights {
				Comment(fmt.Sprintf("Tiles of %d rows by %d vectors.", height, width))
				whileRowsLeft(panel, row, height, func() { multiplyTile(t, panel, row, height, width) })
			}
			JMP(done)
		})
	}
	place(done)
}

// whileRowsLeft repeats body, and advances row, while height more rows remain.
func whileRowsLeft(panel record, row reg.Register, height int, body func()) {
	top, end := newLabel("tile"), GP64()
	place(top)
	LEAQ(Mem{Base: row, Disp: height}, end)
	CMPQ(end, panel.at("Rows"))
	unless(JGT, func() {
		body()
		ADDQ(U8(height), row)
		JMP(top)
	})
}

// multiplyTile keeps height × width sums in registers. Each step of the chain
// loads one row of B and multiplies it by one element from each row of A.
func multiplyTile(t target, panel record, row reg.Register, height, width int) {
	pool := t.vectors()
	tile := newAccumulators(t, panel, row, height, width, &pool)
	afterChain := pool
	bRow, aElements := pool.takeN(width), pool.takeN(2)

	tile.prefetchOutput()
	firstRow, aRow := t.rowOf(panel, "A", row)
	a := t.walkRows(firstRow, aRow, height)
	aStep, bStep := t.byteStride(panel.at("AStep")), t.byteStride(panel.at("BStep"))
	b := t.walkRows(word(panel.at("B")), t.byteStride(panel.at("BStrip")), (width*t.bytes+stripBytes-1)/stripBytes)

	step := func(aOffset int) {
		for j, v := range bRow {
			t.load(v, b.row(j*t.bytes/stripBytes).Offset(j*t.bytes%stripBytes))
		}
		b.advance(bStep)
		for i, sums := range tile.sums {
			element, at := aElements[i%2], a.row(i).Offset(aOffset)
			if width == 1 {
				t.addScalarProduct(sums[0], bRow[0], at, element)
				continue
			}
			t.broadcast(element, at)
			for j, sum := range sums {
				t.addProduct(sum, element, bRow[j])
			}
		}
	}

	depth := word(panel.at("Depth"))
	if height == tileHeights(t)[width-1][0] {
		// Nearly all time is spent in the tallest tile, on contiguous rows of A.
		CMPQ(aStep, U8(t.size))
		unless(JNE, func() {
			inSteps(depth, unroll, func() {
				for k := range unroll {
					step(k * t.size)
				}
				a.advance(U8(unroll * t.size))
			})
		})
	}
	inSteps(depth, 1, func() {
		step(0)
		a.advance(aStep)
	})
	tile.finish(afterChain)
}

// rowOf is the address of a row of one of the panel's matrices, and the distance
// to the next in bytes.
func (t target) rowOf(panel record, matrix string, row reg.Register) (address, stride reg.Register) {
	stride = t.byteStride(panel.at(matrix + "Row"))
	address = word(stride)
	IMULQ(row, address)
	ADDQ(panel.at(matrix), address)
	return address, stride
}

// A rowWalker addresses evenly spaced rows with few registers: one base for
// every five rows, which lie 0 to 4 strides from it.
type rowWalker struct {
	bases           []reg.Register
	stride, stride3 reg.Register
}

const rowsPerBase = 5

func (target) walkRows(first, stride reg.Register, rows int) rowWalker {
	w := rowWalker{bases: []reg.Register{first}, stride: stride, stride3: GP64()}
	if rows > 3 {
		LEAQ(Mem{Base: stride, Index: stride, Scale: 2}, w.stride3)
	}
	for i := rowsPerBase; i < rows; i += rowsPerBase {
		base := GP64()
		LEAQ(w.row(i-1), base)
		ADDQ(stride, base)
		w.bases = append(w.bases, base)
	}
	return w
}

func (w rowWalker) row(i int) Mem {
	base := w.bases[i/rowsPerBase]
	switch i %= rowsPerBase; i {
	case 0:
		return Mem{Base: base}
	case 3:
		return Mem{Base: base, Index: w.stride3, Scale: 1}
	default:
		return Mem{Base: base, Index: w.stride, Scale: uint8(i)}
	}
}

func (w rowWalker) advance(bytes Op) {
	for _, base := range w.bases {
		ADDQ(bytes, base)
	}
}
