package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// pairOfPanelsOr computes the strip and the following one together if it can, and else runs single.
func pairOfPanelsOr(at tile, following Mem, single func()) {
	t := at.t
	if t.PairedRows == 0 {
		single()
		return
	}
	alone, done, width := NewLabel("alone"), NewLabel("strip"), t.PanelBytes/t.Size
	rows, colsLeft := Word(at.block.At("Rows")), Word(at.block.At("Cols"))
	CMPQ(rows, U8(t.PairedRows))
	JGT(alone)
	CMPQ(at.block.At("PanelWidth"), U8(width))
	JNE(alone)
	SUBQ(at.col, colsLeft)
	CMPQ(colsLeft, U8(2*width))
	JLT(alone)

	MOVQ(U32(0), at.row)
	MOVQ(rows, at.rows)
	MOVQ(U32(2*width), at.cols)
	apart, pool := t.ByteStride(at.block.At("PanelStride")), t.Vectors()
	ADDQ(apart, following)
	sums := pool.TakeRows(t.PairedRows, 2*len(t.TileRows))
	EachCase(rows, t.PairedRows, func(height int) { sumPair(at, sums[:height], apart, pool) })
	newEpilogue(at, sums).emit(pool)
	JMP(done)

	Place(alone)
	single()
	Place(done)
}

// sumPair is sumTile for two panels that lie so many bytes apart.
func sumPair(at tile, sums [][]Vec, apart reg.Register, pool Pool) {
	t, perPanel := at.t, len(sums[0])/2
	first, aStride := at.rowOf(at.block, "A", at.row)
	a, aStep := walkRows(t, first, aStride, len(sums)), t.ByteStride(at.block.At("ATermStride"))
	b, bStep := Word(at.b), t.ByteStride(at.block.At("BStride"))
	bRow, element := pool.TakeN(len(sums[0])), pool.Take()
	t.Zero(slices.Concat(sums...)...)
	Repeat(Word(at.block.At("Depth")), func() {
		t.LoadAll(bRow[:perPanel], Mem{Base: b})
		t.LoadAll(bRow[perPanel:], Mem{Base: b, Index: apart, Scale: 1})
		for i, row := range sums {
			t.Broadcast(element, a.row(i))
			for j, sum := range row {
				t.AddProduct(sum, element, bRow[j])
			}
		}
		ADDQ(bStep, b)
		a.advance(aStep)
	})
}
