package stagnation

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
)

// A searcher finds the nearest of the minima's candidates for a batch of
// points. It skips a candidate only where a lower bound shows that it cannot
// win, so the result is the least over all of them, unless a review finds less.
type searcher[T kernels.Float] struct {
	*solver[T]
	matcher *matcher[T] // nil unless the minima are matched
	review  *review[T]  // nil unless the minima need one

	best   []T   // each point's distance so far
	winner []int // and the candidate that gave it

	// Pairs wait here until there are enough to fill the solver's vectors.
	queue           []pair
	points, centres batch[T]
	solved          []T
}

type pair struct{ point, candidate int }

func newSearcher[T kernels.Float](m *Minima[T], path asm.Path, width int, cancelled func() bool) *searcher[T] {
	s := &searcher[T]{
		solver: newSolver(m, path, width, cancelled),
		best:   asm.Aligned[T](width), winner: make([]int, width), queue: make([]pair, 0, width),
		points: newBatch[T](m.dim(), width), centres: newBatch[T](m.dim(), width), solved: asm.Aligned[T](width),
	}
	if m.matched {
		s.matcher = newMatcher(s.solver, width)
	}
	if m.needsReview() {
		s.review = newReview(s.solver, width)
	}
	return s
}

// candidate is the centre of candidate c for each point.
func (s *searcher[T]) candidate(c int, points batch[T]) batch[T] {
	if s.matched {
		return s.matcher.align(points, s.candidates[c])
	}
	return column(s.candidates[c])
}

// exact returns the points' distances, until the next call.
func (s *searcher[T]) exact(points batch[T]) []T {
	s.reset(points.n)
	if len(s.candidates) > 1 {
		s.search(points, true) // so that the lower bounds have something to beat
	}
	s.search(points, false)
	for p := 0; p < points.n && s.review != nil; p++ {
		s.reconsider(points, p)
	}
	return s.best[:points.n]
}

func (s *searcher[T]) reset(n int) {
	s.fill(s.best[:n], T(math.Inf(1)))
	clear(s.winner[:n])
}

// search lowers best by every candidate that might.
func (s *searcher[T]) search(points batch[T], quick bool) {
	var bounds [widestBatch]T
	for c := 0; c < len(s.candidates) && !s.cancelled(); c++ {
		centres := s.candidate(c, points)
		n := copy(bounds[:], s.lowerBound(points, centres))
		for p, bound := range bounds[:n] {
			if bound > s.best[p] {
				continue
			}
			s.points.setColumn(len(s.queue), points, p, s.dim())
			s.centres.setColumn(len(s.queue), centres, p, s.dim())
			if s.queue = append(s.queue, pair{p, c}); len(s.queue) == cap(s.queue) {
				s.flush(quick)
			}
		}
	}
	s.flush(quick)
}

func (s *searcher[T]) flush(quick bool) {
	n := len(s.queue)
	if n == 0 {
		return
	}
	s.solve(s.solved[:n], s.points.columns(0, n), s.centres.columns(0, n), quick, nil)
	for i, pair := range s.queue {
		if !quick && s.review != nil && s.solved[i] <= s.best[pair.point] {
			s.review.gap[pair.point] = s.largestGap(s.points, s.centres, i)
		}
		if s.solved[i] < s.best[pair.point] {
			s.best[pair.point], s.winner[pair.point] = s.solved[i], pair.candidate
		}
	}
	s.queue = s.queue[:0]
}

// project follows exact on the one point w: it repeats the winning solve, and
// keeps the best iterate in dst.
func (s *searcher[T]) project(dst, w []T) {
	var centre batch[T]
	if s.winner[0] == backtracked {
		centre, s.start = column(s.review.best.centre), s.review.best.scales
	} else {
		centre = s.candidate(s.winner[0], column(w))
	}
	copy(dst, centre.data)
	least := T(math.Inf(1))
	s.solve(s.solved[:1], column(w), centre, false, func() {
		if s.solved[0] >= least {
			return
		}
		least = s.solved[0]
		for d := range dst {
			dst[d] = centre.data[d] * s.factor(d, 0)
		}
	})
	s.start = nil
}
