package sgd

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
	"github.com/basin/basin/sgd/internal/mlp"
)

func TestManyThreadsKeepTheLanes(t *testing.T) {
	withProcessors(t, 256)
	for _, replicas := range []int{16, 100, 256} {
		if got := planOf(t, flagship[float32](1), replicas, kernels.Threads(256)).Kind; got != engine.ReplicaLanes {
			t.Errorf("%d replicas on 256 threads take the engine %q", replicas, got)
		}
	}
}

func TestGroupsInMemoryAreNoMoreThanTheProcessors(t *testing.T) {
	withProcessors(t, 2)
	if p := planOf(t, flagship[float32](1), 1<<20, kernels.Threads(4096)); p.Workers != 2 || p.Threads != 1 {
		t.Errorf("%d workers of %d threads", p.Workers, p.Threads)
	}
}

func TestEndlessReplicasStartInLittleMemory(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := flagship[float32](0).Run(ctx, 0, min(math.MaxInt, 1<<55), func(replica, _ int, _ []float32) bool {
		if replica == 20 {
			cancel()
		}
		return true
	}, kernels.Threads(1))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, context.Canceled) || used > 8<<20 {
		t.Errorf("the error is %v, after %d bytes", err, used)
	}
}

func endsSoon(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 150*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

// Left to finish, each of these would outlast the time limit of go test.
func TestEveryLongPhaseEndsWithItsContext(t *testing.T) {
	if testing.Short() {
		t.Skip("needs large arrays")
	}
	const examples = 1 << 22
	wide, narrow := network(ReLU, Squared, 1, 4096, 4096, 1), network(ReLU, Squared, 1, 1)
	teacher := Teacher[float32]{Network: wide, Weights: make([]float32, wide.Dim())}
	huge := newRisk(t, wide, newData[float32](examples, 1, 1))
	descent := Gaussian{M: math.Inf(1)}
	for name, e := range map[string]Ensemble[float32]{
		"a teacher's data": {Network: narrow, Population: teacher, N: examples, Rule: descent},
		"one step":         {Objective: huge, Rule: descent, Steps: 1, Start: teacher.Weights},
	} {
		if _, err := e.Run(endsSoon(t), 0, 1, nil, kernels.Threads(1)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
	if _, err := huge.EvaluateContext(endsSoon(t), teacher.Weights, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a risk: the error is %v", err)
	}
}

// Only a finished factorisation finds that this matrix is indefinite.
func TestACovarianceIsNotFactorisedOnceTheContextHasEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	e := Ensemble[float64]{Objective: flat(2), Start: []float64{0, 0}, Rule: Gaussian{M: 1, Covariance: full(1, 2, 2, 1)}}
	if _, err := e.Run(ctx, 0, 1, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

// Large products and samples are cut up so that they can be cancelled.
func TestPiecesChangeNoBit(t *testing.T) {
	if testing.Short() {
		t.Skip("needs large arrays")
	}
	n := network(ReLU, Squared, 260, 260, 260, 1)
	data, w := randomData[float64](n, mlp.BlockSize, 1), randomWeights[float64](n, 2)
	whole, banded := make([]float64, len(w)), make([]float64, len(w))
	newRisk(t, n, data).Evaluate(w, whole)
	newRisk(t, n, data, kernels.MaxISA(kernels.Generic)).Evaluate(w, banded)
	asmtest.SameBits(t, "the gradient", banded, whole)

	stream, rows := kernels.Stream{Seed: 3}, valuesPerCheck/4+9
	x := make([]float32, 4*rows)
	kernels.Uniform(x, stream, 0)
	drawn := Pair[float32](2, 0).Sample(rows, stream)
	asmtest.SameBits(t, "a teacher's inputs", drawn.X.Data, x)
	indices := make([]int, rows)
	kernels.Integers(indices, rows, stream, 0)
	if got, want := drawn.Sample(rows, stream).X.Row(rows-1), drawn.X.Row(indices[rows-1]); !slices.Equal(got, want) {
		t.Errorf("the last row of a sample is %v, want %v", got, want)
	}
}
