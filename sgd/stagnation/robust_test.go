package stagnation

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

func bytesAllocatedBy(call func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	call()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// setFunc is a Set with any distance.
type setFunc func(w []float32) float64

func (f setFunc) Distance(w []float32) float64 { return f(w) }

// All rows of this centre tie, so that matching them would take hours.
func TestAWideLayerIsMatchedInLittleMemoryAndCanBeCancelled(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a wide layer")
	}
	s := flagship[float32](t)
	n := network(sgd.ReLU, 4, 16384, 1)
	s.Ensemble.Network, s.Ensemble.N, s.Ensemble.Steps, s.TBar = n, 1, 2, []int{2}
	s.Set = newMinima(t, n, Geometry{Rho: DefaultRho}, slices.Repeat([]float32{1}, n.Dim()))
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	var err error
	used := bytesAllocatedBy(func() { _, err = s.Run(ctx, 0, 1) })
	if !errors.Is(err, context.DeadlineExceeded) || used > 100<<20 {
		t.Errorf("the error is %v, after %d bytes", err, used)
	}
}

// With 1100 units, not all rows of costs are kept.
func TestAWideLayerFindsItsArrangement(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a wide layer")
	}
	n := network(sgd.ReLU, 5, 1100, 1)
	centre := randomWeights[float64](n, 1)
	w := disguise(n, centre, DefaultRho, rand.New(rand.NewPCG(1, 1)))
	near(t, "the distance", newMinima(t, n, Geometry{Rho: DefaultRho}, centre).Distance(w), 0, 1e-6)
}

func TestWideCostsAreThoseOfTheTable(t *testing.T) {
	asmtest.EachPath(t, func(t *testing.T, path asm.Path) {
		for _, n := range []sgd.Network{network(sgd.ReLU, 3, 19, 1), network(sgd.Tanh, 2, 7, 1)} {
			centre := randomWeights[float32](n, 1)
			s := newSolver(newMinima(t, n, Geometry{Rho: DefaultRho}, centre), path, 2, notCancelled)
			points := batch[float32]{asmtest.Random[float32](2, 2*n.Dim()), 2, 2}
			s.resize(points.n)
			table, wide, l := newCostTable(s, 2), newWideCosts(s), s.layers[0]
			wide.kept = wide.kept[:3]
			for _, costs := range []pairCosts[float32]{table, wide} {
				costs.load(l, points, column(centre))
				costs.choosePoint(1)
			}
			for _, i := range []int{0, 4, 0, 3, 0, 4, 6} {
				asmtest.SameBits(t, "costs", wide.costRow(i), table.costRow(i))
				asmtest.SameBits(t, "a fit", []float32{wide.fit(i, 5)}, []float32{table.fit(i, 5)})
			}
		}
	})
}

func TestEndlessStudyStartsInLittleMemoryAndStopsMeasuring(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s, calls := flagship[float32](t), 0
	s.Ensemble.N, s.Ensemble.Steps, s.TBar = 1, 3, nil
	s.Set = setFunc(func([]float32) float64 {
		calls++
		cancel()
		return 0
	})
	var err error
	used := bytesAllocatedBy(func() { _, err = s.Run(ctx, 0, math.MaxInt32, kernels.Threads(1)) })
	if !errors.Is(err, context.Canceled) || used > 8<<20 || calls != 1 {
		t.Errorf("the error is %v, after %d bytes and %d distances", err, used, calls)
	}
}

// cancelling ends a context whenever it is evaluated.
type cancelling struct {
	bowl
	cancel func()
}

func (c cancelling) Evaluate(w, grad []float64) float64 {
	c.cancel()
	return c.bowl.Evaluate(w, grad)
}

func TestDescendStopsMeasuringItsEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	e := sgd.Ensemble[float64]{Objective: cancelling{1, cancel}, DrawStart: func([]float64, kernels.Stream) {}}
	if _, err := Descend(ctx, e, 3); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

func TestAPanicInASetReachesTheCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	s := flagship[float32](t)
	s.Ensemble.N, s.Ensemble.Steps, s.TBar = 1, 0, nil
	var calls atomic.Int64
	s.Set = setFunc(func([]float32) float64 {
		calls.Add(1)
		for naps := 0; calls.Load() < 2 && naps < 10_000; naps++ {
			time.Sleep(time.Millisecond)
		}
		panic("mine")
	})
	defer func() {
		if recover() == nil || calls.Load() != 2 {
			t.Errorf("no panic from two threads, in %d calls", calls.Load())
		}
	}()
	runStudy(t, s, 0, 64)
}
