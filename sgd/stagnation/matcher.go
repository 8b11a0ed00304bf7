package stagnation

import (
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// A matcher arranges a centre's units to suit each point of a batch, for
// networks with too many symmetries to try them all. From the first layer up,
// it pairs the point's rows with the centre's so that the sum of their
// distances, each at its best scale or sign, is least.
type matcher[T kernels.Float] struct {
	*solver[T]
	arrangements []arrangement // one for each point
	aligned      batch[T]
	unscaled     batch[T] // the points, less the scales of the layer below
	chosen       batch[T] // the fit of each unit's match
	table        *costTable[T]
	wide         *wideCosts[T] // nil unless a layer is too wide for the table
	assignment   *assignment
}

func (l *wiring) widest() int {
	widest := 0
	for _, layer := range l.hidden() {
		widest = max(widest, layer.Rows)
	}
	return widest
}

func newMatcher[T kernels.Float](s *solver[T], width int) *matcher[T] {
	h := s.widest()
	m := &matcher[T]{
		solver:  s,
		aligned: newBatch[T](s.dim(), width), unscaled: newBatch[T](s.dim(), width),
		chosen: newBatch[T](s.units, width), table: newCostTable(s, width), assignment: newAssignment(h, s.cancelled),
	}
	if h > widestTabled {
		m.wide = newWideCosts(s)
	}
	for range width {
		m.arrangements = append(m.arrangements, s.identity())
	}
	return m
}

// align returns the centre as arranged for each point, until the next call.
func (m *matcher[T]) align(points batch[T], centre []T) batch[T] {
	n := points.n
	m.resize(n)
	m.aligned, m.unscaled, m.chosen = m.aligned.compact(n), m.unscaled.compact(n), m.chosen.compact(n)
	m.fill(m.chosen.rows(0, m.units), 1)
	for i, layer := range m.hidden() {
		var costs pairCosts[T] = m.table
		if layer.Rows > widestTabled {
			costs = m.wide
		}
		if i == 0 {
			costs.load(layer, points, column(centre))
		} else {
			m.undoLayerBelow(layer, points, centre)
			costs.load(layer, m.unscaled, m.aligned)
		}
		for p, a := range m.arrangements[:n] {
			if m.match(layer, costs, p, a); m.cancelled() {
				return m.aligned
			}
			arrange(m.aligned, p, centre, m.wiring, layer, a)
		}
	}
	for p, a := range m.arrangements[:n] {
		arrange(m.aligned, p, centre, m.wiring, m.layers[len(m.layers)-1], a)
	}
	return m.aligned
}

// undoLayerBelow makes the rows of a layer comparable once its inputs have been
// matched: it orders the centre's columns, and takes their scales off the points'.
func (m *matcher[T]) undoLayerBelow(l layer, points batch[T], centre []T) {
	for p, a := range m.arrangements[:points.n] {
		a.reset(l)
		arrange(m.aligned, p, centre, m.wiring, l, a)
	}
	for d := l.Offset; d < l.End() && !m.cancelled(); d++ {
		m.do(vecmath.Mul, m.unscaled.row(d), points.row(d), m.chosen.row(m.weights[d].from))
	}
}

// match assigns the units of one layer for point p.
func (m *matcher[T]) match(l layer, costs pairCosts[T], p int, a arrangement) {
	costs.choosePoint(p)
	m.assignment.solve(a.source[l.unit:][:l.Rows], costs)
	for j := 0; j < l.Rows && !m.cancelled(); j++ {
		u := l.unit + j
		fit := costs.fit(j, a.source[u])
		a.sign[u] = 1
		if fit < 0 {
			a.sign[u], fit = -1, -fit
		}
		m.chosen.row(u)[p] = fit
	}
}
