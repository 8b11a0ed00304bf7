package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A cursor is the tile of an asm.Block that a product kernel is at. It lives on
// the stack, which leaves the general registers to the inner loops.
type cursor struct {
	t          target
	block      record
	row, col   Mem // of the tile's first element
	rows, cols Mem // its size
	b          Mem // the address of b(0, col) in B's panels
}

func (t target) newCursor() cursor {
	return cursor{t, argumentRecord("block"), AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8)}
}

// sweep emits a loop that moves position from 0 to the named extent of the
// block. limit cuts what is left down to the next tile's size.
func (c cursor) sweep(position, size Mem, extent string, limit func(left reg.Register), body func()) {
	top, at := newLabel("sweep"), GP64()
	XORL(at.As32(), at.As32())
	place(top)
	left := word(c.block.at(extent))
	SUBQ(at, left)
	limit(left)
	MOVQ(at, position)
	MOVQ(left, size)
	body()
	MOVQ(position, at)
	ADDQ(size, at)
	CMPQ(at, c.block.at(extent))
	JLT(top)
}

// eachRowTile runs body for the tiles from top to bottom.
func (c cursor) eachRowTile(limit func(left reg.Register), body func()) {
	c.sweep(c.row, c.rows, "Rows", limit, body)
}

// eachColumnTile runs body for tiles of at most width columns, from left to
// right. None crosses from one of B's panels to the next.
func (c cursor) eachColumnTile(width int, body func()) {
	panel, used := AllocLocal(8), AllocLocal(8)
	MOVQ(word(c.block.at("B")), panel)
	MOVQ(U32(0), used)
	c.sweep(c.col, c.cols, "Cols", func(left reg.Register) {
		capAt(left, word(U32(width)))
		capAt(left, word(c.block.at("BWidth")))
	}, func() {
		b, before := word(panel), word(used)
		LEAQ(c.t.index(b, before), b)
		MOVQ(b, c.b)
		ADDQ(c.cols, before)
		CMPQ(before, c.block.at("BWidth"))
		unless(JLT, func() {
			ADDQ(c.t.byteStride(c.block.at("BPanel")), panel)
			XORQ(before, before)
		})
		MOVQ(before, used)
		body()
	})
}

// allOf makes one tile of the whole extent.
func (c cursor) allOf(position, size Mem, extent string) {
	MOVQ(U32(0), position)
	MOVQ(word(c.block.at(extent)), size)
}

// rowOf is the address of a row of one of the block's matrices, and the distance
// to the next in bytes.
func (c cursor) rowOf(matrix string, row Mem) (address, stride reg.Register) {
	stride = c.t.byteStride(c.block.at(matrix + "Row"))
	address = word(stride)
	IMULQ(row, address)
	ADDQ(c.block.at(matrix), address)
	return address, stride
}

// corner is like rowOf, for the tile's first element in a matrix shaped as C.
func (c cursor) corner(matrix string) (address, stride reg.Register) {
	address, stride = c.rowOf(matrix, c.row)
	LEAQ(c.t.index(address, word(c.col)), address)
	return address, stride
}
