package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// These kernels follow the portable code of asm/lanesym, for one vector of a cell's lanes.
func init() {
	const batch, panel = "b *Batch, order, lane int", "x *float64, terms, termStep, rowStep int"
	register(File{Package: "lanesym", Name: "lanesym", Kernels: []Kernel{
		{Name: "gather", Params: "dst *float64, sources *Sources[T], lane, n int", Body: gatherCellsKernel},
		{Name: "addGram", Params: "lower *float64, order int, " + panel + ", first bool", Body: onCells(addGramKernel)},
		{Name: "tridiagonalize", Params: batch, Body: onCells(tridiagonalizeKernel)},
		{Name: "findLargest", Params: batch, Body: onCells(laguerreKernel)},
	}})
}

// A cellTarget knows the layout of a lanesym.Batch. Its sizes are in bytes.
type cellTarget struct {
	Target
	cell, row int
}

func cellsOf(t Target) cellTarget {
	cell := Integer("lanesym.Lanes") * Float64.Size
	return cellTarget{t.Of(Float64), cell, cell * Integer("lanesym.rowCells")}
}

func onCells(body func(t cellTarget)) func(Target) {
	return func(t Target) { body(cellsOf(t)) }
}

// below addresses the cell that lies so many rows below and columns right of another.
func (t cellTarget) below(at Mem, rows, cols int) Mem { return at.Offset(rows*t.row + cols*t.cell) }

// A laneBatch is the kernel's lanes of its lanesym.Batch.
type laneBatch struct {
	cellTarget
	Struct
	end reg.Register // the order, in bytes of cells
}

func (t cellTarget) loadBatch() laneBatch {
	first := GP64()
	LEAQ(t.Index(LoadArg("b"), LoadArg("lane")), first)
	return laneBatch{t, StructLike("b", first), Scaled(Arg("order"), t.cell)}
}

// one addresses a field that is a cell.
func (b laneBatch) one(field string) Mem { return Address(b.Field(field).Index(0)) }

// array addresses the first of a field's cells.
func (b laneBatch) array(field string) Mem { return Address(b.Field(field).Index(0).Index(0)) }

// corner is a new pointer to the first cell of the matrices.
func (b laneBatch) corner() reg.Register {
	return pointerTo(Address(b.Field("Lower").Index(0).Index(0).Index(0)))
}

func pointerTo(at Mem) reg.Register {
	pointer := GP64()
	LEAQ(at, pointer)
	return pointer
}

// cellAt addresses the cell that is so many bytes into an array.
func cellAt(array Mem, bytes reg.Register) Mem { return array.Idx(bytes, 1) }

// eachCell emits a loop over the cells before end, of which there may be none.
func (t cellTarget) eachCell(end reg.Register, body func(j reg.Register)) {
	j, top := ZeroWord(), NewLabel("cell")
	IfNonzero(end, func() {
		Place(top)
		body(j)
		ADDQ(U8(t.cell), j)
		CMPQ(j, end)
		JLT(top)
	})
}

// eachDiagonal emits a loop down the diagonal.
func (b laneBatch) eachDiagonal(body func(k reg.Register, diagonal Mem)) {
	diagonal := b.corner()
	b.eachCell(b.end, func(k reg.Register) {
		body(k, Mem{Base: diagonal})
		ADDQ(U32(b.row+b.cell), diagonal)
	})
}
