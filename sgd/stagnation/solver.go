package stagnation

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/orbit"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// A solver finds the rescaling of a centre that is nearest to a point, for a
// batch of such pairs, by iteratively reweighted least squares.
//
// It starts from the centre itself or from given scales, and each iteration goes over the hidden layers.
// The first ones minimise the Frobenius norm; later ones weight each group by the
// inverse of its norm, which minimises their sum. The result is the least distance
// seen from iteration quickIterations on, so stopping there gives an upper bound
// that no rounding can break.
type solver[T kernels.Float] struct {
	*Minima[T]
	arithmetic[T]
	cancelled      func() bool
	scale, inverse batch[T] // a row for each unit
	first, second  batch[T] // the scales after the last two iterations
	sums           batch[T] // four for each unit of a layer
	norms          batch[T] // a row for each group
	spare          batch[T] // two rows
	start          []T      // unless nil, the scales that a solve of one point starts from
}

const (
	quickIterations = 2
	tiny            = orbit.Tiny
	// smallestNorm caps the weight of a group that the orbit passes through.
	smallestNorm = 1e-9
	// longestLeap is how many iterations an extrapolation may stand for.
	longestLeap = 32
)

// iterations is the number of plain iterations, and of all. Layers settle one after
// another, so depth needs more.
func (l *wiring) iterations() (plain, all int) {
	if len(l.hidden()) > 1 {
		return 12, 47
	}
	return 3, 23
}

func newSolver[T kernels.Float](m *Minima[T], path asm.Path, width int, cancelled func() bool) *solver[T] {
	return &solver[T]{
		Minima: m, arithmetic: newArithmetic[T](path, width), cancelled: cancelled,
		scale: newBatch[T](m.units, width), inverse: newBatch[T](m.units, width),
		first: newBatch[T](m.units, width), second: newBatch[T](m.units, width),
		sums: newBatch[T](4*m.units, width), norms: newBatch[T](len(m.groups), width), spare: newBatch[T](2, width),
	}
}

func (s *solver[T]) resize(n int) {
	s.scale, s.inverse, s.sums = s.scale.compact(n), s.inverse.compact(n), s.sums.compact(n)
	s.first, s.second, s.norms, s.spare = s.first.compact(n), s.second.compact(n), s.norms.compact(n), s.spare.compact(n)
}

// solve sets best to each point's distance to its centre's orbit, or if quick
// to the upper bound. It calls measured, unless nil, after each distance it takes.
func (s *solver[T]) solve(best []T, points, centres batch[T], quick bool, measured func()) {
	s.resize(points.n)
	s.fill(s.scale.rows(0, s.units), 1)
	s.fill(s.inverse.rows(0, s.units), 1)
	if s.start != nil {
		copy(s.scale.data, s.start)
		s.do(vecmath.Div, s.inverse.rows(0, s.units), s.constant(1), s.start)
	}
	s.fill(best, T(math.Inf(1)))
	plain, iterations := s.iterations()
	rigid := s.reach == 1 || s.units == 0
	if quick || rigid {
		iterations = quickIterations
	}
	for done := 1; done <= iterations && !s.cancelled(); done++ {
		if !rigid {
			s.iterate(points, centres, done > plain)
			s.accelerate(done)
		}
		if done < quickIterations || s.cancelled() {
			continue
		}
		clear(s.norms.rows(0, len(s.groups)))
		for g, r := range s.groups {
			terms := s.terms(points, centres, r, r)
			terms.F, terms.FStep = s.along(s.scale, s.ends(r, weight.target))
			terms.G, terms.GStep = s.along(s.inverse, s.ends(r, weight.source))
			orbit.AddSquaredGaps(s.path, s.norms.row(g), terms)
		}
		s.do(vecmath.AtMost, best, best, s.sumNorms()) // a NaN leaves best as it is
		if measured != nil {
			measured()
		}
	}
}

// factor is what the last iterate multiplies weight d of centre p by.
func (s *solver[T]) factor(d, p int) T {
	factor, w := T(1), s.weights[d]
	if w.to != noUnit {
		factor = s.scale.data[w.to*s.scale.stride+p]
	}
	if w.from != noUnit {
		factor *= s.inverse.data[w.from*s.inverse.stride+p]
	}
	return factor
}

// sumNorms turns the groups' squared norms into norms, and returns their sum.
func (s *solver[T]) sumNorms() []T {
	all, sum := s.norms.rows(0, len(s.groups)), s.spare.row(0)
	s.do(vecmath.Sqrt, all, all, nil)
	copy(sum, all)
	for g := 1; g < len(s.groups); g++ {
		s.do(vecmath.Add, sum, sum, s.norms.row(g))
	}
	return sum
}

// iterate improves every scale once. Given the groups' weights, the units of a
// layer do not affect each other.
func (s *solver[T]) iterate(points, centres batch[T], reweight bool) {
	if reweight {
		all := s.norms.rows(0, len(s.groups))
		s.with(vecmath.AtLeast, all, smallestNorm)
		s.do(vecmath.Div, all, s.constant(1), all)
	}
	for i, layer := range s.hidden() {
		h := layer.Rows
		// moments sums over a unit's weights. Each is taken at the scale of the
		// unit at its other end.
		moments := func(row int, r span, scales batch[T], otherEnd func(weight) int) {
			terms := s.terms(points, centres, r, r)
			terms.F, terms.FStep = s.along(scales, s.ends(r, otherEnd))
			if reweight {
				terms.G, terms.GStep = s.along(s.norms, s.ends(r, weight.owner))
			}
			orbit.Moments(s.path, s.sums.row(row), s.sums.row(row+h), terms)
		}
		for j := range h {
			moments(j, layer.row(j), s.inverse, weight.source)
			moments(2*h+j, s.layers[i+1].column(j), s.scale, weight.target)
		}
		from, to := layer.unit, layer.unit+h
		orbit.Rebalance(s.path, s.scale.rows(from, to), s.inverse.rows(from, to), s.sums.rows(0, 4*h), 1/s.reach, s.reach)
	}
}

// accelerate follows every third iteration by a leap to where the three were heading
// (Varadhan and Roland's squared extrapolation). Plain iterations crawl towards a
// kink, and along the valleys of deep networks.
func (s *solver[T]) accelerate(done int) {
	scale, first, second := s.scale.rows(0, s.units), s.first.rows(0, s.units), s.second.rows(0, s.units)
	switch done % 3 {
	case 1:
		copy(first, scale)
		return
	case 2:
		copy(second, scale)
		return
	}
	move, bend := second, scale
	s.do(vecmath.Sub, bend, scale, second)
	s.do(vecmath.Sub, move, second, first)
	s.do(vecmath.Sub, bend, bend, move)
	leap, bent := s.spare.row(0), s.spare.row(1)
	s.fill(s.spare.rows(0, 2), tiny)
	for u := range s.units {
		vecmath.Map(s.path, vecmath.MulAdd, leap, s.second.row(u), s.second.row(u), leap)
		vecmath.Map(s.path, vecmath.MulAdd, bent, s.scale.row(u), s.scale.row(u), bent)
	}
	s.do(vecmath.Div, leap, leap, bent)
	s.do(vecmath.Sqrt, leap, leap, nil)
	s.clamp(leap, 1, longestLeap)

	// scale = first + 2·leap·move + leap²·bend
	s.do(vecmath.Add, move, move, move)
	for u := range s.units {
		x := s.scale.row(u)
		vecmath.Map(s.path, vecmath.MulAdd, x, x, leap, s.second.row(u))
		vecmath.Map(s.path, vecmath.MulAdd, x, x, leap, s.first.row(u))
	}
	s.clamp(scale, 1/s.reach, s.reach)
	s.do(vecmath.Div, s.inverse.rows(0, s.units), s.constant(1), scale)
}
