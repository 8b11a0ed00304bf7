package stagnation

import (
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/kernels"
)

// A history holds the latest steps of a group of replicas, and what is known of
// their distances. Point p is lane p%lanes at step p/lanes of those held. Every
// point gets cheap bounds; only those that could decide a result are measured.
type history[T kernels.Float] struct {
	path       asm.Path
	metric     metric[T]
	dim, width int
	pages      []batch[T] // of width points each
	lanes      int
	points     int

	lower, upper []float64 // equal once measured
	wanted       []int
	gathered     batch[T]
	measured     []float64
}

// historyElements bounds the memory of a history, so that it stays in cache.
const historyElements = 1 << 17

// newHistory has room for at most the given number of points.
func newHistory[T kernels.Float](set Set[T], dim, points int, path asm.Path, cancelled func() bool) *history[T] {
	h := &history[T]{path: path, dim: dim}
	h.metric, h.width = newMetric(set, dim, path, cancelled)
	for range min(historyElements/((dim+4)*h.width), points/h.width) + 1 {
		h.pages = append(h.pages, newBatch[T](dim, h.width))
	}
	capacity := len(h.pages) * h.width
	h.lower, h.upper = make([]float64, capacity), make([]float64, capacity)
	h.gathered, h.measured = newBatch[T](dim, h.width), make([]float64, h.width)
	return h
}

func (h *history[T]) steps() int { return h.points / h.lanes }
func (h *history[T]) full() bool { return h.points == len(h.lower) }

// at is the view of n points from p, all on one page.
func (h *history[T]) at(p, n int) batch[T] { return h.pages[p/h.width].columns(p%h.width, n) }

// push adds a step: a row of lanes for each weight.
func (h *history[T]) push(w []T) {
	step := h.at(h.points, h.lanes)
	if h.lanes == 1 {
		step.setColumn(0, column(w), 0, h.dim)
	} else {
		matmul.CopyRows(h.path, &step.data[0], step.stride, &w[0], h.lanes, h.dim, h.lanes)
	}
	h.points += h.lanes
}

// bracket bounds the distance of every point.
func (h *history[T]) bracket(needLower bool) {
	h.metric.expect(h.at(h.points-h.lanes, h.lanes))
	for p := 0; p < h.points; p += h.width {
		n := min(h.width, h.points-p)
		h.metric.bracket(h.lower[p:p+n], h.upper[p:p+n], h.at(p, n), needLower)
	}
}

// measureWanted replaces the bounds of the wanted points by their distances.
func (h *history[T]) measureWanted() {
	slices.Sort(h.wanted)
	for some := range slices.Chunk(slices.Compact(h.wanted), h.width) {
		for i, p := range some {
			h.gathered.setColumn(i, h.at(p, 1), 0, h.dim)
		}
		h.metric.measure(h.measured[:len(some)], h.gathered.columns(0, len(some)))
		for i, p := range some {
			h.lower[p], h.upper[p] = h.measured[i], h.measured[i]
		}
	}
	h.wanted = h.wanted[:0]
}

// A scan looks along one lane for the first point on one side of a radius.
type scan struct {
	at, stride, left int
	radius           float64
	inside           bool // the side that is looked for
	found            *int // gets the step
}

// resolve runs scans to their ends, and measures the wanted points. Each round
// measures what all of them need next, together, and looks further ahead than
// the last. firstStep is the step of point 0.
func (h *history[T]) resolve(scans []scan, firstStep int) {
	for ahead := 1; len(scans) > 0 || len(h.wanted) > 0; ahead *= 8 {
		open := scans[:0]
		for _, s := range scans {
			switch undecided := h.advance(&s, ahead); {
			case undecided:
				open = append(open, s)
			case s.left > 0:
				*s.found = firstStep + s.at/h.lanes
			}
		}
		scans = open
		h.measureWanted()
	}
}

// advance moves a scan past the points that are known not to be its goal. If it
// stops short of knowing, it asks for up to ahead of the undecided ones.
func (h *history[T]) advance(s *scan, ahead int) (undecided bool) {
	s.at, s.left = h.skip(s, s.at, s.left)
	for at, left := s.at, s.left; left > 0 && ahead > 0; ahead-- {
		if h.upper[at] <= s.radius || h.lower[at] > s.radius {
			break
		}
		undecided = true
		h.wanted = append(h.wanted, at)
		at, left = h.skip(s, at+s.stride, left-1)
	}
	return undecided
}

// skip passes the points that are known to be on the wrong side.
func (h *history[T]) skip(s *scan, at, left int) (next, stillLeft int) {
	lower, upper, radius, stride := h.lower, h.upper, s.radius, s.stride
	if s.inside {
		for left > 0 && lower[at] > radius {
			at, left = at+stride, left-1
		}
		return at, left
	}
	for left > 0 && upper[at] <= radius {
		at, left = at+stride, left-1
	}
	return at, left
}
