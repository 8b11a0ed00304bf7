package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These kernels multiply two matrices that both have their terms side by side.
// Vectors must run across outputs to keep each sum's order, so one matrix is
// transposed in registers; the other, the thin one, is broadcast.

func init() {
	register("fewrows", kernel{name: "multiplyFewRows", params: "block *Block[T]", body: fewRowsKernel})
	register("fewcols", kernel{name: "multiplyFewCols", params: "block *Block[T]", body: fewColsKernel})
}

// fewRowsKernel is asm.MultiplyFewRows. Half the registers hold sums.
func fewRowsKernel(t target) {
	c, w, pool := t.newCursor(), t.newColumnReader(), t.vectors()
	tile := newAccumulators(c, t.registers/2, 1, &pool)
	c.eachColumnTile(t.lanes(), func() {
		c.eachRowTile(func(left reg.Register) { limitHeight(left, len(tile.sums)) }, func() {
			wAt, wRow := c.rowOf("W", c.col)
			w.setRows(c.cols, wRow)
			aAt, aRow := c.rowOf("A", c.row)
			a := t.startThin(aAt, aRow, c.rows, tile.column())
			ahead := startLookahead(c, wAt, wRow)
			b, bStep := word(c.b), t.byteStride(c.block.at("BStep"))
			w.eachSlab(wAt, c.block.at("Depth"), pool, func(columns []vec, free vec) {
				ahead.fetch(len(columns))
				CMPQ(c.block.at("B"), U8(0))
				unless(JEQ, func() { t.storeColumns(b, bStep, columns) })
				a.addTerms(columns, free)
			})
			tile.finish(pool)
		})
	})
}

// fewColsKernel is asm.MultiplyFewCols.
func fewColsKernel(t target) {
	c := t.newCursor()
	c.allOf(c.col, c.cols, "Cols")
	tile := func(t target) func() {
		c, a := c, t.newColumnReader()
		c.t = t
		return func() { fewColsTile(c, a) }
	}
	body := tile(t)
	if t.is512() {
		// Some CPUs take twice as long over a wide vector, however empty it is.
		wide, half := body, tile(t.halfWidth())
		body = func() {
			beyond := word(c.rows)
			DECQ(beyond)
			ORQ(c.cols, beyond)
			CMPQ(beyond, U8(t.lanes()/2))
			either(JLT, half, wide)
		}
	}
	c.eachRowTile(func(left reg.Register) { capAt(left, word(U32(t.lanes()))) }, body)
}

// fewColsTile sums columns of C, and turns them into rows at the end.
func fewColsTile(c cursor, a columnReader) {
	t, pool := c.t, c.t.vectors()
	tile := newAccumulators(c, t.lanes(), 1, &pool)
	sums := tile.column()[:t.lanes()-1]
	aAt, aRow := c.rowOf("A", c.row)
	a.setRows(c.rows, aRow)
	w := t.startThin(word(c.block.at("W")), t.byteStride(c.block.at("WRow")), c.cols, sums)
	ahead := startLookahead(c, aAt, aRow)
	a.eachSlab(aAt, c.block.at("Depth"), pool, func(columns []vec, free vec) {
		ahead.fetch(len(columns))
		w.addTerms(columns, free)
	})
	t.transposeSquare(tile.column(), w.count, pool)
	tile.finish(pool)
}

// A thin is the matrix that is broadcast, with a vector of sums for each row.
type thin struct {
	t                 target
	at, stride, count reg.Register
	sums              []vec
}

func (t target) startThin(at, stride reg.Register, count Mem, sums []vec) thin {
	t.zeroAll(sums)
	return thin{t, at, stride, word(count), sums}
}

// addTerms extends every row's chains by one term for each column.
func (m thin) addTerms(columns []vec, free vec) {
	row := word(m.at)
	upTo(m.count, len(m.sums), func(i int) {
		for k, column := range columns {
			m.t.addScalarProduct(m.sums[i], column, Mem{Base: row, Disp: k * m.t.size}, free)
		}
		ADDQ(m.stride, row)
	})
	ADDQ(U8(len(columns)*m.t.size), m.at)
}
