package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/basin/basin/asm"
	. "github.com/basin/basin/gen/simd"
)

// These kernels multiply two matrices that both have their terms side by side.
// Vectors must run across outputs to keep each sum's order, so one matrix is
// transposed in registers; the other, the skinny one, is broadcast.

func init() {
	register(File{
		Package: "matmul", Name: "fewrows", On: func(p asm.Traits) bool { return p.FewRows > 0 },
		Kernels: []Kernel{{Name: "multiplyFewRows", Params: "block *Block[T]", Body: fewRowsKernel}},
	})
	register(File{
		Package: "matmul", Name: "fewcols", On: func(p asm.Traits) bool { return p.FewCols },
		Kernels: []Kernel{{Name: "multiplyFewCols", Params: "block *Block[T]", Body: fewColsKernel}},
	})
}

// fewRowsKernel is matmul.MultiplyFewRows.
func fewRowsKernel(t Target) {
	at, w, pool := newTile(t), newColumnReader(t), t.Vectors()
	const waysOfL1 = 8
	w.zigzags = t.Lanes() > waysOfL1
	sums := pool.TakeRows(t.FewRows, 1)
	at.eachColumnTile(t.Lanes(), func(Mem) {
		at.eachRowTile(func(left reg.Register) { limitHeight(left, len(sums)) }, func() {
			wAt, wStride := at.rowOf(at.block, "W", at.col)
			w.setRows(at.cols, wStride)
			aAt, aStride := at.rowOf(at.block, "A", at.row)
			a := startSkinny(t, aAt, aStride, at.rows, slices.Concat(sums...))
			ahead := startLookahead(at, wAt, wStride)
			depth, pack := Op(at.block.At("Depth")), func([]Vec) {}
			if t.FewRowsPacks {
				b, bStride := Word(at.b), t.ByteStride(at.block.At("BStride"))
				pack = func(columns []Vec) { IfNonzero(at.block.At("B"), func() { storeColumns(t, b, bStride, columns) }) }
			} else {
				left := Word(depth)
				sumFew(w, wAt, left, aAt, aStride, at.rows, a.sums, pool, ahead.fetch)
				depth = left
			}
			w.eachStrip(wAt, depth, pool, func(columns []Vec, free Vec) {
				ahead.fetch(len(columns))
				pack(columns)
				a.addTerms(columns, free)
			})
			newEpilogue(at, sums).emit(pool)
		})
	})
}

// fewColsKernel is matmul.MultiplyFewCols.
func fewColsKernel(t Target) {
	at := newTile(t)
	MOVQ(U32(0), at.col)
	MOVQ(Word(at.block.At("Cols")), at.cols)
	tileOn := func(t Target) func() {
		at, a, pool := at, newColumnReader(t), at.t.Vectors().Narrowed(t.VectorBytes)
		at.t = t
		stored := zeroSquare(t)
		return func() { fewColsTile(at, a, stored, pool) }
	}
	body := tileOn(t)
	if t.HalfVectors {
		narrow := t.Narrowed(t.VectorBytes / 2)
		wideTile, narrowTile := body, tileOn(narrow)
		body = func() {
			beyond := Word(at.rows)
			DECQ(beyond)
			ORQ(at.cols, beyond)
			CMPQ(beyond, U8(narrow.Lanes()))
			Either(JLT, narrowTile, wideTile)
		}
	}
	at.eachRowTile(func(left reg.Register) { CapAt(left, Word(U32(t.Lanes()))) }, body)
}

// fewColsTile sums columns of C, and turns them into rows at the end.
func fewColsTile(at tile, a columnReader, stored Mem, pool Pool) {
	t := at.t
	rows := pool.TakeRows(t.Lanes(), 1)
	square := slices.Concat(rows...)
	aAt, aStride := at.rowOf(at.block, "A", at.row)
	a.setRows(at.rows, aStride)
	w := startSkinny(t, Word(at.block.At("W")), t.ByteStride(at.block.At("WStride")), at.cols, square[:t.Lanes()-1])
	ahead := startLookahead(at, aAt, aStride)
	a.eachStrip(aAt, at.block.At("Depth"), pool, func(columns []Vec, free Vec) {
		ahead.fetch(len(columns))
		w.addTerms(columns, free)
	})
	transposeSquare(t, square, w.count, stored, pool)
	newEpilogue(at, rows).emit(pool)
}

// A skinnyMatrix is the one that is broadcast, with a vector of sums for each row.
type skinnyMatrix struct {
	t                 Target
	at, stride, count reg.Register
	sums              []Vec
}

func startSkinny(t Target, at, stride reg.Register, count Mem, sums []Vec) skinnyMatrix {
	t.Zero(sums...)
	return skinnyMatrix{t, at, stride, Word(count), sums}
}

// addTerms extends every row's chains by one term for each column.
func (m skinnyMatrix) addTerms(columns []Vec, free Vec) {
	row := Word(m.at)
	UpTo(m.count, len(m.sums), func(i int) {
		for k, column := range columns {
			m.t.AddScalarProduct(m.sums[i], column, Mem{Base: row, Disp: k * m.t.Size}, free)
		}
		ADDQ(m.stride, row)
	})
	ADDQ(U8(len(columns)*m.t.Size), m.at)
}

// sumFew takes most of a long chain's terms from depth, if the sums are few. Counting them off
// would be a sixth of the instructions, so it has a loop for each number. read is told of
// each strip's columns.
func sumFew(reader columnReader, tall, depth, skinny, stride reg.Register, used Mem, sums []Vec, pool Pool, read func(columns int)) {
	const leastTerms = 16
	t, most, count := reader.t, min(10, len(sums)), Word(used)
	CMPQ(depth, U8(leastTerms))
	Unless(JLT, func() {
		CMPQ(count, U8(most))
		Unless(JGT, func() {
			EachCase(count, most, func(count int) {
				rows := walkRows(t, skinny, stride, count)
				reader.eachSquare(tall, depth, pool, func(columns []Vec, free Vec) {
					read(len(columns))
					for k, column := range columns {
						for i, sum := range sums[:count] {
							t.AddScalarProduct(sum, column, rows.row(i).Offset(k*t.Size), free)
						}
					}
					rows.advance(U8(len(columns) * t.Size))
				})
			})
		})
	})
}
