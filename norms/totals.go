package norms

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/internal/parallel"
	"github.com/basin/basin/kernels"
)

// A total is the sum of a power of some entries' sizes, or the largest of them. The matrices
// here are not empty, and the slices of totals are in w.totals.

// groupTotals has one for each row or, by the settings, each column.
func groupTotals[T kernels.Float](w *workspace, a asm.Matrix[T], power matvec.Power, s *settings) []float64 {
	if !s.byColumns {
		return rowPass[T]{a: a, power: power}.run(w, s)
	}
	width := joinedRows(a) * a.Cols
	w.totals = resize(w.totals, width+asm.LineWidth[float64]())
	clear(w.totals)
	eachJoined(w, a, s.path, func(rows asm.Matrix[T]) { matvec.ColumnPowers(s.path, w.totals, rows, power) })
	for j := 0; j < a.Cols && width > a.Cols; j++ {
		total := w.totals[j]
		for k := j + a.Cols; k < width; k += a.Cols {
			total = power.Combine(total, w.totals[k])
		}
		w.totals[j] = total
	}
	return w.totals[:a.Cols]
}

// wholeTotal is that of all the entries.
func wholeTotal[T kernels.Float](w *workspace, a asm.Matrix[T], power matvec.Power, s *settings) (whole float64) {
	eachJoined(w, a, s.path, func(rows asm.Matrix[T]) {
		for _, total := range (rowPass[T]{a: rows, power: power}).run(w, s) {
			whole = power.Combine(whole, total)
		}
	})
	return whole
}

// joinedRows is how many short rows are taken as one, so that they fill the vectors. A multiple
// of 8 leaves none of those ragged.
func joinedRows[T kernels.Float](a asm.Matrix[T]) int {
	const joinedEntries = 2048
	return min(max(joinedEntries/a.Cols&^7, 1), a.Rows)
}

// eachJoined visits a's joined rows in order, some at a time. The last may be shorter.
func eachJoined[T kernels.Float](w *workspace, a asm.Matrix[T], p asm.Path, visit func(rows asm.Matrix[T])) {
	joined := joinedRows(a)
	if joined == 1 {
		visit(a)
		return
	}
	height := a.Rows
	if a.Stride != a.Cols {
		height = 4 * joined
	}
	for i := 0; i < a.Rows; i += height {
		part := a.RowRange(i, min(i+height, a.Rows))
		data := part.Data
		if a.Stride != a.Cols {
			b := buffersOf[T](w)
			b.tiles = resize(b.tiles, part.Rows*a.Cols)
			data = b.tiles
			matvec.Convert(p, dense(part.Rows, a.Cols, data), 1, part)
		}
		whole := part.Rows / joined
		if whole > 0 {
			visit(dense(whole, joined*a.Cols, data))
		}
		if rest := data[whole*joined*a.Cols : part.Rows*a.Cols]; len(rest) > 0 {
			visit(asRow(rest))
		}
	}
}

// A rowPass finds the totals of a's rows. In the same pass over memory it copies a to rounded,
// unless that is empty.
type rowPass[T kernels.Float] struct {
	a       asm.Matrix[T]
	power   matvec.Power
	rounded asm.Matrix[float32]
}

func (r rowPass[T]) run(w *workspace, s *settings) []float64 {
	w.totals = resize(w.totals, r.a.Rows)
	totals, path := w.totals, s.path
	clear(totals)
	b := cutIntoBands(r.a, s)
	if b.threads == 1 {
		r.runRows(path, totals, 0, r.a.Rows)
		return totals
	}
	shared := r // so that only threaded calls move a pass to the heap
	parallel.For(b.threads, b.count, func(band int) {
		i0, i1 := b.rows(band)
		shared.runRows(path, totals, i0, i1)
	})
	return totals
}

func (r *rowPass[T]) runRows(p asm.Path, totals []float64, i0, i1 int) {
	if r.rounded.Rows == 0 {
		matvec.RowPowers(p, totals[i0:], r.a.RowRange(i0, i1), r.power)
		return
	}
	for i, height := i0, tileRows(r.a.Cols); i < i1; i += height {
		end := min(i+height, i1)
		matvec.RowPowers(p, totals[i:], r.a.RowRange(i, end), r.power)
		matvec.Convert(p, r.rounded.RowRange(i, end), 1, r.a.RowRange(i, end))
	}
}
