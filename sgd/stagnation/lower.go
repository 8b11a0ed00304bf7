package stagnation

import (
	"math"

	"github.com/basin/basin/asm/orbit"
	"github.com/basin/basin/asm/vecmath"
)

// lowerBound returns, for each point, a value that solve cannot go below. It
// lets each span of weights choose its own scale, which the orbit does not, and
// then allows for rounding. The result lasts until the solver's next call.
func (s *solver[T]) lowerBound(points, centres batch[T]) []T {
	s.resize(points.n)
	clear(s.norms.rows(0, len(s.groups)))
	for _, g := range s.whole {
		s.addLeastGap(points, centres, g)
	}
	for _, g := range s.apart {
		for i := 0; i < g.count && !s.cancelled(); i++ {
			s.addLeastGap(points, centres, span{g.at(i), 1, 1})
		}
	}
	return s.lessRounding(s.sumNorms())
}

// lowerBoundOfAnyOrder is for centres that the matcher has arranged, and holds for all
// their arrangements: none brings the first layer's rows closer in sum.
func (s *solver[T]) lowerBoundOfAnyOrder(points, centres batch[T]) []T {
	s.resize(points.n)
	first, bound, gap := s.layers[0], s.norms.row(0), s.norms.row(1)
	clear(bound)
	for j := range first.Rows {
		clear(gap)
		orbit.AddLeastGaps(s.path, gap, s.spare.row(0), s.terms(points, centres, first.row(j), first.row(j)), scalings(s.reach))
		s.do(vecmath.Sqrt, gap, gap, nil)
		s.do(vecmath.Add, bound, bound, gap)
	}
	if s.groups[0] != first.row(0) { // the columns' norms sum to at least the Frobenius norm
		s.with(vecmath.Div, bound, T(math.Sqrt(float64(first.Rows))))
	}
	return s.lessRounding(bound)
}

func (s *solver[T]) lessRounding(bound []T) []T {
	s.with(vecmath.Mul, bound, 1-s.roundoff())
	s.with(vecmath.Sub, bound, s.slack)
	return bound
}

// addLeastGap adds to a group's squared norm the least that weights r, which
// rescale together, can give it.
func (s *solver[T]) addLeastGap(points, centres batch[T], r span) {
	w, reach := s.weights[r.first], T(1)
	if w.from != noUnit {
		reach *= s.reach
	}
	if w.to != noUnit {
		reach *= s.reach
	}
	orbit.AddLeastGaps(s.path, s.norms.row(w.group), s.spare.row(0), s.terms(points, centres, r, r), scalings(reach))
}
