package norms

import (
	"errors"
	"fmt"
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanesym"
	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/internal/parallel"
	"github.com/basin/basin/kernels"
)

// SpectralBatch sets dst[i] to the value of [Spectral] for a[i], with the same bits. The shapes
// may differ. Small matrices that have the same shorter side are solved eight at a time.
//
// A matrix that fails does not affect the others. The error joins one for each, which names its
// index and wraps that of Spectral. With [ErrNotFinite] the value is NaN. It panics unless dst
// and a have the same length.
func SpectralBatch[T kernels.Float](dst []float64, a []kernels.Matrix[T], opts ...Option) error {
	if len(dst) != len(a) {
		panic(fmt.Sprintf("norms: dst has %d values for %d matrices", len(dst), len(a)))
	}
	s, entries := resolve[T](opts), 0
	for i := range a {
		m := &a[i]
		if layout.Problem("", m.Rows, m.Cols, m.Stride, len(m.Data)) != "" {
			checked(fmt.Sprintf("a[%d]", i), *m) // a name for every matrix would take longer than its norm
		}
		entries = min(entries+m.Rows*m.Cols, math.MaxInt/2)
	}
	const threadEntries, tasksPerThread = 1 << 16, 4
	threads := parallel.Threads(s.threads, min(len(a)/lanesym.Lanes, entries/threadEntries))
	if threads == 1 {
		return solveRange(dst, a, 0, len(a), &s)
	}
	alone, errs := s, make([]error, threads*tasksPerThread)
	alone.threads = 1
	length := (len(a)-1)/len(errs) + 1
	parallel.For(threads, len(errs), func(task int) {
		errs[task] = solveRange(dst, a, min(task*length, len(a)), min((task+1)*length, len(a)), &alone)
	})
	return errors.Join(errs...)
}

// A queue is the indices of matrices that wait for a group to fill.
type queue struct {
	count   int
	indices [lanesym.Lanes]int
}

// solveRange is for the matrices from first to end. Those that the lanes leave as NaN, which
// are large, empty or out of range, then go one by one.
func solveRange[T kernels.Float](dst []float64, a []kernels.Matrix[T], first, end int, s *settings) error {
	w := workspaces.Get()
	defer workspaces.Put(w)
	solveInLanes(w, dst[first:end], a[first:end], s)
	var errs []error
	for i := first; i < end; i++ {
		if !math.IsNaN(dst[i]) {
			continue
		}
		e, err := spectral(w, asm.Matrix[T](a[i]), s, false)
		if e.finite() {
			dst[i] = e.unscaled().Value
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("matrix %d: %w", i, err))
		}
	}
	return errors.Join(errs...)
}

func solveInLanes[T kernels.Float](w *workspace, dst []float64, a []kernels.Matrix[T], s *settings) {
	l := lanePool.Get()
	defer lanePool.Put(l)
	empty := func(q *queue) {
		group := q.indices[:q.count]
		solveGroup(w, l, a, group, s)
		for lane, i := range group {
			if inRange[float64](l.Trace[lane]) {
				dst[i] = math.Sqrt(l.Largest[lane])
			}
		}
		q.count = 0
	}
	var queues [lanesym.MaxOrder][forms]queue
	for i := range a {
		dst[i] = math.NaN()
		n := min(a[i].Rows, a[i].Cols)
		if n == 0 || n > lanesym.MaxOrder || s.tolerance < directAccuracy {
			continue
		}
		q := &queues[n-1][formOf(a[i].Rows, a[i].Cols)]
		q.indices[q.count] = i
		q.count++
		if q.count == lanesym.Lanes {
			empty(q)
		}
	}
	for n := range queues {
		for f := range forms {
			if queues[n][f].count > 0 {
				empty(&queues[n][f])
			}
		}
	}
}
