package norms

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanesym"
	"github.com/basin/basin/internal/scratch"
	"github.com/basin/basin/internal/tridiagonal"
	"github.com/basin/basin/kernels"
)

// The direct method finds the largest eigenvalue of the Gram matrix, for a matrix in each lane.
// A single matrix takes one lane of the same code, and so has the same bits.

const (
	// directAccuracy is the finest tolerance that its rounding allows.
	directAccuracy = 5e-15
	// maxLaneTerms is the longest side with which a matrix goes into its lane whole. A longer
	// one would leave the other lanes idle for too long, and its Gram matrix is formed first.
	maxLaneTerms = 48

	panelCells = maxLaneTerms * maxLaneTerms
)

// lanes is the direct method's memory. Its fields start on cache lines.
type lanes struct {
	panel [panelCells]lanesym.Cell
	lanesym.Batch
}

var lanePool scratch.Pool[lanes]

func (l *lanes) panelElements() []float64 {
	return unsafe.Slice(&l.panel[0][0], panelCells*lanesym.Lanes)
}

// panelOf describes the panel, which holds a dense matrix of so many terms in each lane.
func (l *lanes) panelOf(terms int, tall bool) lanesym.Panel {
	if tall {
		return lanesym.Panel{Cells: l.panel[:], Terms: terms, TermStep: l.Order, RowStep: 1}
	}
	return lanesym.Panel{Cells: l.panel[:], Terms: terms, TermStep: 1, RowStep: terms}
}

// add puts the lower triangle of g in a lane, which becomes the last in use.
func (l *lanes) add(g asm.Matrix[float64], lane int) {
	l.Order, l.Count = g.Rows, lane+1
	for i := range g.Rows {
		cells := l.Lower[i][:i+1]
		for j, entry := range rowOf(g, i)[:i+1] {
			if lane == 0 { // what is left in the idle lanes could be slow to solve
				cells[j] = lanesym.Cell{}
			}
			cells[j][lane] = entry
		}
	}
}

// A form is how a matrix gets into its lane.
type form int

const (
	tallWhole form = iota
	wideWhole
	asGram
	forms
)

func formOf(rows, cols int) form {
	switch {
	case max(rows, cols) > maxLaneTerms:
		return asGram
	case rows >= cols:
		return tallWhole
	}
	return wideWhole
}

// solveGroup leaves in l the trace and the largest eigenvalue of the Gram matrix of a[i], for each
// i of the group. These have one form and one shorter side. Terms of zeros, which change no sum,
// even out their longer sides.
func solveGroup[T kernels.Float](w *workspace, l *lanes, a []kernels.Matrix[T], group []int, s *settings) {
	rows, cols := 0, 0
	for _, i := range group {
		rows, cols = max(rows, a[i].Rows), max(cols, a[i].Cols)
	}
	if formOf(rows, cols) == asGram {
		for lane, i := range group {
			l.add(lowerGram(w, &w.exact, asm.Matrix[T](a[i]), s), lane)
		}
		l.Solve(s.path)
		return
	}
	var sources lanesym.Sources[T]
	for lane, i := range group {
		m := (*asm.Matrix[T])(&a[i])
		if isDense(m, rows, cols) {
			sources[lane] = &m.Data[0]
			continue
		}
		b := buffersOf[T](w)
		b.tiles = resize(b.tiles, lanesym.Lanes*rows*cols)
		sources[lane] = &b.tiles[lane*rows*cols]
		copyPadded(s.path, dense(rows, cols, b.tiles[lane*rows*cols:]), *m)
	}
	for lane := len(group); lane < lanesym.Lanes; lane++ {
		sources[lane] = sources[0]
	}
	l.Order, l.Count = min(rows, cols), len(group)
	lanesym.Gather(s.path, l.panel[:rows*cols], &sources, l.Count)
	l.AddGram(s.path, l.panelOf(max(rows, cols), rows >= cols), true)
	l.Solve(s.path)
}

// isDense reports whether a can be read in place as a dense matrix of this shape.
func isDense[T kernels.Float](a *asm.Matrix[T], rows, cols int) bool {
	return a.Rows == rows && a.Cols == cols && a.Stride == cols
}

// solveDirectly is [spectral] for a matrix with a short side.
func solveDirectly[T kernels.Float](
	w *workspace, a asm.Matrix[T], s *settings, vectors bool,
) (e scaledEstimate, err error) {
	l := lanePool.Get()
	defer lanePool.Put(l)
	a, e.magnitude = fit[float64](w, a, s, func(a asm.Matrix[T]) float64 {
		solveGroup(w, l, []kernels.Matrix[T]{kernels.Matrix[T](a)}, []int{0}, s)
		return l.Trace[0]
	})
	if e.trivial() {
		return e, e.check()
	}
	e.Value = math.Sqrt(l.Largest[0])
	if vectors {
		exact := newOperator(&w.exact, a, s)
		setFromGramVector(&exact, l.topVector(&w.tridiagonal))
		if isTall(a) {
			exact.apply(exact.x)
		}
	}
	if s.tolerance < directAccuracy {
		return e, fmt.Errorf("%w: the tolerance %g is finer than rounding", ErrNotConverged, s.tolerance)
	}
	return e, nil
}

// topVector is the eigenvector that goes with the first lane's largest eigenvalue. It belongs to tri.
func (l *lanes) topVector(tri *tridiagonal.Matrix) []float64 {
	tri.Reset()
	for k := range l.Order {
		tri.Extend(l.Tridiagonal(0, k))
	}
	x := tri.TopVector()
	l.Restore(0, x)
	return x
}
