package stagnation

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// A metric measures batches of points against a set.
type metric[T kernels.Float] interface {
	// measure sets each point's distance, which is never NaN.
	measure(distance []float64, points batch[T])
	// expect says that the next calls of bracket are for points whose columns
	// cycle through the replicas of latest, and probably lie near them.
	expect(latest batch[T])
	// bracket sets cheap bounds on what measure would give. It may leave lower
	// at -Inf unless needLower.
	bracket(lower, upper []float64, points batch[T], needLower bool)
}

// newMetric also returns the most points that the metric takes at once. Once
// cancelled, the metric soon returns, with any distances.
func newMetric[T kernels.Float](set Set[T], dim int, path asm.Path, cancelled func() bool) (metric[T], int) {
	m, ok := set.(*Minima[T])
	if !ok {
		return &plainMetric[T]{set, make([]T, dim), cancelled}, batchWidth(dim)
	}
	width := batchWidth(max(dim, m.tabledPairs()))
	return &orbitMetric[T]{newSearcher(m, path, width, cancelled), newBatch[T](dim, width)}, width
}

// A plainMetric knows nothing of its set but the distance.
type plainMetric[T kernels.Float] struct {
	set       Set[T]
	w         []T
	cancelled func() bool
}

func (r *plainMetric[T]) measure(distance []float64, points batch[T]) {
	for p := range distance {
		if r.cancelled() {
			clear(distance)
			return
		}
		column(r.w).setColumn(0, points, p, len(r.w))
		if distance[p] = r.set.Distance(r.w); math.IsNaN(distance[p]) {
			distance[p] = math.Inf(1)
		}
	}
}

func (*plainMetric[T]) expect(batch[T]) {}

func (*plainMetric[T]) bracket(lower, upper []float64, _ batch[T], _ bool) {
	for p := range lower {
		lower[p], upper[p] = math.Inf(-1), math.Inf(1)
	}
}

// An orbitMetric measures against [Minima].
type orbitMetric[T kernels.Float] struct {
	*searcher[T]
	// likely is the candidate that each column is expected to be near. Any
	// candidate gives an upper bound, so a wrong guess only costs time.
	likely batch[T]
}

func (r *orbitMetric[T]) measure(distance []float64, points batch[T]) {
	r.widen(distance, r.exact(points))
}

func (r *orbitMetric[T]) expect(latest batch[T]) {
	if r.matched {
		return
	}
	r.reset(latest.n)
	r.search(latest, true)
	for p := range r.likely.n {
		r.likely.setColumn(p, column(r.candidates[r.winner[p%latest.n]]), 0, r.dim())
	}
}

func (r *orbitMetric[T]) bracket(lower, upper []float64, points batch[T], needLower bool) {
	n := points.n
	// The queue is empty between searches, so its arrays are free.
	least, most, quick := r.points.row(0)[:n], r.best[:n], r.solved[:n]
	r.fill(least, T(math.Inf(-1)))
	r.fill(most, T(math.Inf(1)))
	if !r.matched {
		r.solve(most, points, r.likely.columns(0, n), true, nil)
	}
	for c := 0; c < len(r.candidates) && !r.cancelled(); c++ {
		centres := r.candidate(c, points)
		if r.matched {
			r.solve(quick, points, centres, true, nil)
			r.do(vecmath.AtMost, most, most, quick)
		}
		switch {
		case needLower && r.matched:
			r.keepLeast(least, r.lowerBoundOfAnyOrder(points, centres), c == 0)
		case needLower:
			r.keepLeast(least, r.lowerBound(points, centres), c == 0)
		}
	}
	r.widen(lower, least)
	r.widen(upper, most)
}

// keepLeast folds one candidate's lower bounds into the least of them. A bound
// that is NaN says nothing.
func (r *orbitMetric[T]) keepLeast(least, bounds []T, first bool) {
	r.do(vecmath.AtLeast, bounds, r.constant(0), bounds)
	if first {
		copy(least, bounds)
	}
	r.do(vecmath.AtMost, least, least, bounds)
}
