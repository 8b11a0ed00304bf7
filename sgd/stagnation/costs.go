package stagnation

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/orbit"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// pairCosts gives the distance from each row of a point's layer to each row of
// the centre's, at the scale or sign that fits best. Both kinds give the same bits.
type pairCosts[T kernels.Float] interface {
	load(l layer, points, centres batch[T])
	// choosePoint says which point of the batch the rows and fits are for.
	choosePoint(p int)
	costRows
	// fit is the multiple of the centre's row j that is nearest to the point's row i.
	fit(i, j int) T
}

// widestTabled bounds the memory of a costTable.
const widestTabled = 128

// scalings allows the factors from 1/reach to reach.
func scalings[T kernels.Float](reach T) orbit.Limits[T] {
	return orbit.Limits[T]{Gain: 1, Lo: 1 / reach, Hi: reach}
}

// allowed says which multiples of a unit's row a symmetry gives.
func (s *solver[T]) allowed() orbit.Limits[T] {
	if s.flips {
		return orbit.Limits[T]{Gain: 1 / tiny, Lo: -1, Hi: 1} // so that only the sign is left
	}
	return scalings(s.reach)
}

// limitFits turns least-squares multiples into those that are allowed.
func (s *solver[T]) limitFits(fits []T) {
	limits := s.allowed()
	s.with(vecmath.Mul, fits, limits.Gain)
	s.clamp(fits, limits.Lo, limits.Hi)
}

// finiteRoots turns squared distances into costs.
func (s *solver[T]) finiteRoots(squares []T) {
	s.do(vecmath.Sqrt, squares, squares, nil)
	s.do(vecmath.AtMost, squares, s.constant(1/tiny), squares) // NaN and Inf too
}

// A costTable holds every pair's cost for a whole batch. Its vectors run along
// the points.
type costTable[T kernels.Float] struct {
	*solver[T]
	costs, fits batch[T] // a row for each pair of units
	rows, point int
	ofPoint     []float64
}

// tabledPairs is the most pairs of units that a costTable has to hold.
func (l *wiring) tabledPairs() int {
	h := min(l.widest(), widestTabled)
	return h * h
}

func newCostTable[T kernels.Float](s *solver[T], width int) *costTable[T] {
	pairs := s.tabledPairs()
	return &costTable[T]{solver: s, costs: newBatch[T](pairs, width), fits: newBatch[T](pairs, width), ofPoint: make([]float64, pairs)}
}

func (t *costTable[T]) load(l layer, points, centres batch[T]) {
	h := l.Rows
	t.rows, t.costs, t.fits = h, t.costs.compact(points.n), t.fits.compact(points.n)
	clear(t.costs.rows(0, h*h))
	limits := t.allowed()
	for i := 0; i < h && !t.cancelled(); i++ {
		for j := range h {
			terms := t.terms(points, centres, l.row(i), l.row(j))
			orbit.AddLeastGaps(t.path, t.costs.row(i*h+j), t.fits.row(i*h+j), terms, limits)
		}
	}
	t.finiteRoots(t.costs.rows(0, h*h))
}

func (t *costTable[T]) choosePoint(p int) {
	t.point = p
	for pair := range t.rows * t.rows {
		t.ofPoint[pair] = float64(t.costs.data[pair*t.costs.n+p])
	}
}

func (t *costTable[T]) costRow(i int) []float64 { return t.ofPoint[i*t.rows:][:t.rows] }
func (t *costTable[T]) fit(i, j int) T          { return t.fits.data[(i*t.rows+j)*t.fits.n+t.point] }

// wideCosts computes one point's rows as they are asked for, so that its memory
// follows the number of weights and not that of pairs. Its vectors run along the
// centre's units.
type wideCosts[T kernels.Float] struct {
	*solver[T]
	layer           layer
	points, centres batch[T]
	point           int

	columns                 batch[T] // the centre's layer, transposed
	lengths, fits, distance []T      // for each unit of the centre; lengths are squared
	// Row i is kept in slot i mod len(kept) of cache, and kept says which is there.
	cache []float64
	kept  []int
}

func newWideCosts[T kernels.Float](s *solver[T]) *wideCosts[T] {
	const leastCached = 1 << 20
	h := s.widest()
	slots := min(h, max(leastCached, s.dim())/h)
	return &wideCosts[T]{
		solver: s, columns: newBatch[T](s.dim(), 1), cache: make([]float64, slots*h), kept: make([]int, slots),
		lengths: asm.Aligned[T](h), fits: asm.Aligned[T](h), distance: asm.Aligned[T](h),
	}
}

func (w *wideCosts[T]) load(l layer, points, centres batch[T]) {
	w.layer, w.points, w.centres, w.columns = l, points, centres, w.columns.compact(l.Rows)
	w.lengths, w.fits, w.distance = w.lengths[:l.Rows], w.fits[:l.Rows], w.distance[:l.Rows]
}

func (w *wideCosts[T]) choosePoint(p int) {
	w.point = p
	for slot := range w.kept {
		w.kept[slot] = unassigned
	}
	clear(w.lengths)
	for k := 0; k < w.layer.Cols && !w.cancelled(); k++ {
		column, weights := w.columns.row(k), w.layer.column(k)
		for j := range column {
			column[j] = w.centres.row(weights.at(j))[min(p, w.centres.n-1)]
		}
		vecmath.Map(w.path, vecmath.MulAdd, w.lengths, column, column, w.lengths)
	}
	w.with(vecmath.AtLeast, w.lengths, tiny)
}

// weight is entry (i, k) of the point's layer, as an operand.
func (w *wideCosts[T]) weight(i, k int) []T { return w.points.row(w.layer.row(i).at(k))[w.point:][:1] }

func (w *wideCosts[T]) fitRow(i int) []T {
	clear(w.fits)
	for k := range w.layer.Cols {
		vecmath.Map(w.path, vecmath.MulAdd, w.fits, w.columns.row(k), w.weight(i, k), w.fits)
	}
	w.do(vecmath.Div, w.fits, w.fits, w.lengths)
	w.limitFits(w.fits)
	return w.fits
}

func (w *wideCosts[T]) fit(i, j int) T { return w.fitRow(i)[j] }

func (w *wideCosts[T]) costRow(i int) []float64 {
	slot := i % len(w.kept)
	row := w.cache[slot*w.layer.Rows:][:w.layer.Rows]
	if w.kept[slot] == i {
		return row
	}
	fits := w.fitRow(i)
	clear(w.distance)
	for k := range w.layer.Cols {
		vecmath.Map(w.path, vecmath.AddSquaredGap, w.distance, w.weight(i, k), w.columns.row(k), fits)
	}
	w.finiteRoots(w.distance)
	w.widen(row, w.distance)
	w.kept[slot] = i
	return row
}
