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
	cost, fit    batch[T] // a row for each pair of units
	chosen       batch[T] // the fit of each unit's match
	assignment   *assignment
}

func (l *layout) widest() int {
	widest := 0
	for _, layer := range l.hidden() {
		widest = max(widest, layer.rows)
	}
	return widest
}

func newMatcher[T kernels.Float](s *solver[T], width int) *matcher[T] {
	h := s.widest()
	m := &matcher[T]{
		solver:  s,
		aligned: newBatch[T](s.dim(), width), unscaled: newBatch[T](s.dim(), width),
		cost: newBatch[T](h*h, width), fit: newBatch[T](h*h, width), chosen: newBatch[T](s.units, width),
		assignment: newAssignment(h),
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
	m.aligned, m.unscaled = m.aligned.compact(n), m.unscaled.compact(n)
	m.cost, m.fit, m.chosen = m.cost.compact(n), m.fit.compact(n), m.chosen.compact(n)
	for i, layer := range m.hidden() {
		if i == 0 {
			m.price(layer, points, column(centre))
		} else {
			m.priceAbove(layer, points, centre)
		}
		for p, a := range m.arrangements[:n] {
			m.match(layer, p, a)
			arrange(m.aligned, p, centre, m.layout, layer, a)
		}
	}
	for p, a := range m.arrangements[:n] {
		arrange(m.aligned, p, centre, m.layout, m.layers[len(m.layers)-1], a)
	}
	return m.aligned
}

// priceAbove prices a layer whose inputs have been matched.
func (m *matcher[T]) priceAbove(l layer, points batch[T], centre []T) {
	for p, a := range m.arrangements[:points.n] {
		a.reset(l)
		arrange(m.aligned, p, centre, m.layout, l, a)
	}
	for d := l.offset; d < l.end(); d++ {
		m.do(vecmath.Mul, m.unscaled.row(d), points.row(d), m.chosen.row(m.weights[d].from))
	}
	m.price(l, m.unscaled, m.aligned)
}

// price finds the distance from each row of the points to each of the centres.
func (m *matcher[T]) price(l layer, points, centres batch[T]) {
	h := l.rows
	cost, fit := m.cost.rows(0, h*h), m.fit.rows(0, h*h)
	for pair := range h * h {
		m.fitScale(m.fit.row(pair), points, centres, l.row(pair/h), l.row(pair%h))
	}
	if m.flips {
		m.with(vecmath.Mul, fit, 1/tiny) // so that only the sign is left
		m.clamp(fit, -1, 1)
	} else {
		m.clamp(fit, 1/m.reach, m.reach)
	}
	clear(cost)
	for pair := range h * h {
		m.addSquaredGap(m.cost.row(pair), m.fit.row(pair), points, centres, l.row(pair/h), l.row(pair%h))
	}
	m.do(vecmath.Sqrt, cost, cost, nil)
	m.do(vecmath.AtMost, cost, m.constant(1/tiny), cost) // NaN and Inf too
}

// match assigns the units of one layer for point p.
func (m *matcher[T]) match(l layer, p int, a arrangement) {
	h, n := l.rows, m.cost.n
	cost := m.assignment.cost[:h*h]
	for pair := range cost {
		cost[pair] = float64(m.cost.data[pair*n+p])
	}
	m.assignment.solve(a.source[l.unit:][:h])
	for j := range h {
		u := l.unit + j
		fit := m.fit.data[(j*h+a.source[u])*n+p]
		a.sign[u] = 1
		if fit < 0 {
			a.sign[u], fit = -1, -fit
		}
		m.chosen.data[u*n+p] = fit
	}
}
