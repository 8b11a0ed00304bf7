// Package lanesym has the kernels that find the largest eigenvalues of small Gram
// matrices, with one matrix in each vector lane. No lane affects another.
package lanesym

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
)

const (
	// Lanes is the same on every path. One with shorter vectors takes the lanes in turns.
	Lanes = 8
	// MaxOrder is the most rows that a matrix may have.
	MaxOrder = 64

	// rowCells spreads a triangle's rows over the sets of the cache.
	rowCells     = MaxOrder + 13
	singleStride = MaxOrder + Lanes
)

// A Cell is one element of each lane's matrix.
type Cell [Lanes]float64

// A Batch is symmetric matrices of one order. It is large enough that Go's heap starts it on
// a cache line.
type Batch struct {
	// Lower has the matrices' lower triangles. What is above them is arbitrary.
	Lower [MaxOrder][rowCells]Cell
	// Trace and Largest are the results of [Batch.Solve].
	Trace, Largest Cell

	// Once the matrices are tridiagonal, coupling[k] joins rows k and k-1. Reflection k, from 2 on, is
	// I − tau[k]·u·uᵀ, where u is what Lower[k] has left of the diagonal.
	coupling, tau [MaxOrder + 1]Cell
	p, w          [MaxOrder]Cell //nolint:unused // the assembly's G·u and w
	// single is one lane's matrix in full, for the reduction along its rows.
	single [MaxOrder * singleStride]float64

	Order int
	// Count is how many lanes are in use. The kernels may compute the others too.
	Count int
}

// A Panel is Terms vectors of a batch's order, in each lane. Element i of vector k is in
// Cells[k·TermStep + i·RowStep].
type Panel struct {
	Cells                    []Cell
	Terms, TermStep, RowStep int
}

// Sources has an array for each lane.
type Sources[T asm.Float] [Lanes]*T

// Gather sets the first count lanes of each cell to that element of their sources. It may do the
// same for the others, so they need sources too.
func Gather[T asm.Float](p asm.Path, cells []Cell, sources *Sources[T], count int) {
	for lane := 0; asm.RaceDetector && lane < count; lane++ {
		asm.NoteRead(unsafe.Slice(sources[lane], len(cells)))
	}
	if p != asm.Generic {
		for lane := 0; lane < count; lane += asm.Lanes[float64](p) {
			gatherSIMD(p, &cells[0][lane], sources, lane, len(cells))
		}
		return
	}
	for lane, source := range sources[:count] {
		for i, x := range unsafe.Slice(source, len(cells)) {
			cells[i][lane] = float64(x)
		}
	}
}

// AddGram adds x·xᵀ for each vector x of the panel to the matrices or, if first is set, to
// zeros. Each element's terms are an FMA chain from +0, which is then added.
func (b *Batch) AddGram(p asm.Path, x Panel, first bool) {
	_ = x.Cells[(x.Terms-1)*x.TermStep+(b.Order-1)*x.RowStep]
	if p != asm.Generic {
		for lane := 0; lane < b.Count; lane += asm.Lanes[float64](p) {
			addGramSIMD(p, &b.Lower[0][0][lane], b.Order, &x.Cells[0][lane], x.Terms, x.TermStep, x.RowStep, first)
		}
		return
	}
	for i := range b.Order {
		for j := range i + 1 {
			var sums Cell
			for k := range x.Terms {
				left, right := &x.Cells[k*x.TermStep+i*x.RowStep], &x.Cells[k*x.TermStep+j*x.RowStep]
				for lane := range sums[:b.Count] {
					sums[lane] = math.FMA(left[lane], right[lane], sums[lane])
				}
			}
			for lane := 0; lane < b.Count && !first; lane++ {
				sums[lane] += b.Lower[i][j][lane]
			}
			b.Lower[i][j] = sums
		}
	}
}

// Solve sets Trace and Largest, and uses the matrices up. A lane's Largest counts only if
// its matrix is positive semidefinite, apart from rounding, with a trace from 2⁻³⁰⁰ to 2³⁰⁰.
func (b *Batch) Solve(p asm.Path) {
	// One large matrix fills the vectors better with its rows. The bits are the same.
	byRows := p == asm.Generic || b.Count == 1 && b.Order > 40
	for lane := 0; lane < b.Count && byRows; lane++ {
		b.tridiagonalize(p, lane)
		b.findLargest(lane)
	}
	for lane := 0; lane < b.Count && !byRows; lane += asm.Lanes[float64](p) {
		tridiagonalizeSIMD(p, b, b.Order, lane)
		findLargestSIMD(p, b, b.Order, lane)
	}
}
