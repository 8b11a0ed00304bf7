package stagnation

import (
	"math"

	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/kernels"
)

// A review follows the search over the candidates, which can miss by far: the matcher
// sees only incoming rows, and the solver crawls through many layers or a wide range of
// scales. It asks a backtracker for a point of the orbits that halves the largest gap in
// any one weight. Usually there is none, which the first unit shows, and the distance stands.
type review[T kernels.Float] struct {
	*backtracker[T]
	gap         []T // the largest that each point's best solve left
	trial, best start[T]
}

// A start is an arranged centre, and scales for its units.
type start[T kernels.Float] struct{ centre, scales []T }

// backtracked is the winner of a point whose distance is from the review's best start.
const backtracked = -1

// needsReview is false where every arrangement is tried and the solver always converges.
func (m *Minima[T]) needsReview() bool {
	hidden := len(m.hidden())
	return m.matched || hidden > 1 && m.rho > 0 || hidden == 1 && m.rho > DefaultRho
}

func newReview[T kernels.Float](s *solver[T], width int) *review[T] {
	newStart := func() start[T] { return start[T]{make([]T, s.dim()), make([]T, s.units)} }
	return &review[T]{newBacktracker(s.Minima, s.cancelled), make([]T, width), newStart(), newStart()}
}

// reconsider lowers point p's distance for as long as the review can.
func (s *searcher[T]) reconsider(points batch[T], p int) {
	// A smaller gain is within the solver's own error.
	const leastGain = 0.01
	r := s.review
	point := column(r.point)
	point.setColumn(0, points, p, s.dim())
	rounding := T(4*unitRoundoff[T]()) * sumOfSizes(r.point)
	for c, centre := range s.given {
		for s.best[p] > rounding && r.find(r.trial, centre, min(float64(r.gap[p]), s.typical[c])/2) {
			s.start = r.trial.scales
			s.solve(s.solved[:1], point, column(r.trial.centre), false, nil)
			s.start = nil
			if s.solved[0] >= s.best[p]*(1-leastGain) {
				break
			}
			s.best[p], s.winner[p], r.gap[p] = s.solved[0], backtracked, s.largestGap(point, column(r.trial.centre), 0)
			r.trial, r.best = r.best, r.trial
		}
	}
}

// largestGap is the most that the last iterate for pair p misses a weight by.
func (s *solver[T]) largestGap(points, centres batch[T], p int) (largest T) {
	for d := range s.weights {
		gap := points.data[d*points.stride+p] - scalar.Rounded(centres.data[d*centres.stride+p]*s.factor(d, p))
		largest = scalar.AtLeast(T(math.Abs(float64(gap))), largest)
	}
	return largest
}

func sumOfSizes[T kernels.Float](w []T) (sum T) {
	for _, x := range w {
		sum += max(x, -x)
	}
	return sum
}
