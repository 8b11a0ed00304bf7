package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// A tile is the place in a matmul.Block that a product kernel is at. It lives on the
// stack, which leaves the general registers to the inner loops.
type tile struct {
	t          Target
	block      Struct
	row, col   Mem // of its first element
	rows, cols Mem // its size
	b          Mem // the address of b(0, col) in B's panels
}

func newTile(t Target) tile {
	return tile{t, StructArg("block"), AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8)}
}

// loop moves position from 0 to the named extent of the block. limit cuts what is
// left down to the next tile's size.
func (at tile) loop(position, size Mem, extent string, limit func(left reg.Register), body func()) {
	top, done := NewLabel("tiles"), ZeroWord()
	Place(top)
	left := Word(at.block.At(extent))
	SUBQ(done, left)
	limit(left)
	MOVQ(done, position)
	MOVQ(left, size)
	body()
	MOVQ(position, done)
	ADDQ(size, done)
	CMPQ(done, at.block.At(extent))
	JLT(top)
}

// eachRowTile runs body for the tiles from top to bottom.
func (at tile) eachRowTile(limit func(left reg.Register), body func()) {
	at.loop(at.row, at.rows, "Rows", limit, body)
}

// eachColumnTile runs body for tiles of at most width columns, from left to
// right. None crosses from one of B's panels to the next. body gets the address at which
// the following tile's panel is noted.
func (at tile) eachColumnTile(width int, body func(following Mem)) {
	panel, used := Local(Word(at.block.At("B"))), Local(U32(0))
	at.loop(at.col, at.cols, "Cols", func(left reg.Register) {
		CapAt(left, Word(U32(width)))
		CapAt(left, Word(at.block.At("PanelWidth")))
	}, func() {
		b, before := Word(panel), Word(used)
		LEAQ(at.t.Index(b, before), b)
		MOVQ(b, at.b)
		ADDQ(at.cols, before)
		CMPQ(before, at.block.At("PanelWidth"))
		Unless(JLT, func() {
			ADDQ(at.t.ByteStride(at.block.At("PanelStride")), panel)
			XORL(before.As32(), before.As32())
		})
		MOVQ(before, used)
		body(panel)
	})
}

// rowOf is the address of a row of the matrix in the fields NAME and NAMEStride of a
// struct, and the distance to the next in bytes.
func (at tile) rowOf(s Struct, name string, row Mem) (address, stride reg.Register) {
	stride = at.t.ByteStride(s.At(name + "Stride"))
	address = Word(stride)
	IMULQ(row, address)
	ADDQ(s.At(name), address)
	return address, stride
}

// corner is like rowOf, for the tile's first element in a matrix shaped as C.
func (at tile) corner(s Struct, name string) (address, stride reg.Register) {
	address, stride = at.rowOf(s, name, at.row)
	LEAQ(at.t.Index(address, Word(at.col)), address)
	return address, stride
}
