package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "lanenet", Name: "gather", Kernels: []Kernel{
		{Name: "gather", Params: "dst *T, leftInTile int, table *T, laneStride, cols int, rows *int, rowsStride, count int", Body: gatherKernel},
	}})
}

// gatherKernel is lanenet.Table.Gather. For each example it loads every lane's row, a
// strip of columns at a time, and transposes them in registers. The last strip reads
// on into the next row, or the table's padding.
func gatherKernel(t Target) {
	w, pool := laneWalk{Target: t}, t.Vectors()
	s := newStrip(t, &pool)
	dst, leftInTile, rows := LoadArg("dst"), LoadArg("leftInTile"), LoadArg("rows")
	find := newRowFinder(t)
	Repeat(LoadArg("count"), func() {
		row := find.offsets(rows)
		from, to, left := LoadArg("table"), Word(dst), LoadArg("cols")
		columns := func() []Vec {
			s.loadAll(t.AllLanes(), func(lane int) Mem { return Mem{Base: from, Index: row(lane), Scale: 1} })
			columns, _ := s.transpose()
			return columns
		}
		InSteps(left, len(s.v), func() {
			for k, column := range columns() {
				t.Store(w.cell(to, k, 0), column)
			}
			ADDQ(U8(len(s.v)*t.Size), from)
			ADDQ(U32(len(s.v)*w.row()), to)
		})
		IfNonzero(left, func() {
			last := columns()
			UpTo(left, len(last)-1, func(k int) { t.Store(w.cell(to, k, 0), last[k]) })
		})
		ADDQ(U8(8), rows)
		ADDQ(U8(t.VectorBytes), dst)
		DECQ(leftInTile)
		Unless(JNE, func() {
			ADDQ(w.rowBytes(Arg("cols")), dst)
			SUBQ(U32(w.row()), dst)
			MOVQ(U32(t.LaneTile), leftInTile)
		})
	})
}

// A rowFinder turns an example's row numbers into offsets in the table.
type rowFinder struct {
	lanes                             int
	rowBytes, laneBytes, numbersApart reg.Register
	found                             Mem
}

func newRowFinder(t Target) rowFinder {
	return rowFinder{
		lanes: t.Lanes(), found: AllocLocal(8 * t.Lanes()),
		rowBytes: t.ByteStride(Arg("cols")), laneBytes: t.ByteStride(Arg("laneStride")), numbersApart: Scaled(Arg("rowsStride"), 8),
	}
}

// offsets takes the address of lane 0's row number.
func (f rowFinder) offsets(numbers reg.Register) func(lane int) reg.Register {
	number, laneStart := Word(numbers), ZeroWord()
	for lane := range f.lanes {
		offset := Word(Mem{Base: number})
		IMULQ(f.rowBytes, offset)
		ADDQ(laneStart, offset)
		MOVQ(offset, f.found.Offset(8*lane))
		ADDQ(f.numbersApart, number)
		ADDQ(f.laneBytes, laneStart)
	}
	return func(lane int) reg.Register { return Word(f.found.Offset(8 * lane)) }
}
