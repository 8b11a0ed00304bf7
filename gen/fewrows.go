package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func init() {
	register("fewrows", kernel{name: "multiplyTransposed", params: "panel *Panel[T]", body: multiplyTransposedKernel})
}

// multiplyTransposedKernel is asm.MultiplyTransposed: it transposes B in
// registers and uses each column at once, which with few rows of A costs less
// than packing it. Half the registers hold sums.
func multiplyTransposedKernel(t target) {
	panel, pool := argumentRecord("panel"), t.vectors()
	firstRow := GP64()
	XORL(firstRow.As32(), firstRow.As32())
	tile := newAccumulators(t, panel, firstRow, t.registers/2, 1, &pool)
	tile.rows = word(panel.at("Rows"))
	afterChain := pool
	element := pool.take()

	a, aRow := word(panel.at("A")), t.byteStride(panel.at("ARow"))
	// extend adds to every row's chain the columns from the first'th of a block.
	extend := func(first int, columns ...vec) {
		row := word(a)
		tile.eachRow(func(_ int, sums []vec) {
			for k, column := range columns {
				t.addScalarProduct(sums[0], column, Mem{Base: row, Disp: (first + k) * t.size}, element)
			}
			ADDQ(aRow, row)
		})
	}
	b := t.readColumns(panel.at("B"), panel.at("BStrip"), panel.at("Cols"), pool)
	b.eachBlock(panel.at("Depth"), func(columns []vec) {
		extend(0, columns...)
		ADDQ(U8(len(columns)*t.size), a)
	}, func(k int, column vec) {
		extend(k, column)
	})
	tile.finish(afterChain)
}
