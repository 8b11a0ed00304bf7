package sgd

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
)

// The documented streams and formulas must be enough to redo a run.
func TestRunCanBeRedoneFromItsStreams(t *testing.T) {
	const replica, batch, beta = 3, 5, 50
	e := flagship[float64](4)
	e.N, e.Box, e.Rule = 20, 0.8, SGLD{Size: batch, Beta: func(float64) float64 { return beta }}
	stream := func(purpose uint64) kernels.Stream { return kernels.Stream{Seed: e.Seed, ID: 256*replica + purpose} }

	data := e.Population.Sample(e.N, stream(0))
	asmtest.SameBits(t, "the replica's data", e.Data(replica).Y.Data, data.Y.Data)
	w, z, grad := make([]float64, 10), make([]float64, 10), make([]float64, 10)
	kernels.Normal(w, stream(1), 0)
	for d := range w {
		w[d] = max(-e.Box, min(w[d]/math.Sqrt(float64(e.Network.Widths[d/8])), e.Box))
	}
	rows, minibatch := make([]int, batch), newData[float64](batch, 4, 1)
	for step := range e.Steps {
		kernels.Normal(z, stream(2), uint64(10*step))
		kernels.Integers(rows, e.N, stream(3), uint64(batch*step))
		minibatch.examples().Gather(data.examples(), rows)
		newRisk(t, e.Network, minibatch).Evaluate(w, grad)
		rate := e.Schedule.At(step)
		for d := range w {
			w[d] = max(-e.Box, min(w[d]-rate*grad[d]+math.Sqrt(2*rate/beta)*z[d], e.Box))
		}
	}
	for d, got := range run(t, e, 0, 16, nil)[replica].Weights {
		near(t, "a weight", got, w[d], 1e-14)
	}
}

func TestObserverSeesEveryStepAndStopsOneReplica(t *testing.T) {
	for _, count := range []int{1, 20} {
		e := flagship[float32](6)
		e.N = 10
		const first = 4
		seen := make([][][]float32, count)
		outcomes := run(t, e, first, count, func(replica, step int, w []float32) bool {
			if step != len(seen[replica-first]) {
				t.Errorf("replica %d is shown step %d out of turn", replica, step)
			}
			seen[replica-first] = append(seen[replica-first], slices.Clone(w))
			return step < replica%9
		})
		for i, outcome := range outcomes {
			short := e
			short.Steps = min((first+i)%9, e.Steps)
			sameOutcomes(t, "a stopped replica", outcomes[i:i+1], run(t, short, first+i, 1, nil))
			asmtest.SameBits(t, "the last step seen", seen[i][len(seen[i])-1], outcome.Weights)
		}
	}
}

// With x = 1 and y = 0, a rate of 3 multiplies the one weight by -2.
func doubling(t *testing.T) Ensemble[float32] {
	data := newData[float32](1, 1, 1)
	data.X.Data[0] = 1
	return Ensemble[float32]{
		Objective: newRisk(t, network(ReLU, Squared, 1, 1), data),
		Rule:      Gaussian{M: math.Inf(1)}, Schedule: Schedule{Rate: 3}, Steps: 130,
		DrawStart: func(w []float32, s kernels.Stream) { w[0] = float32(s.ID / 256) },
	}
}

func TestDivergenceIsReportedWithItsStep(t *testing.T) {
	asmtest.EachPath(t, func(t *testing.T, path asm.Path) {
		for limit, want := range map[float64][]int{0: {130, 128, 127, 127, 126}, 8: {130, 4, 3, 2, 2}, 3: {130, 2, 1, 1, 0}} {
			e := doubling(t)
			e.Limit = limit
			for _, kind := range []engine.Kind{engine.Products, engine.ReplicaLanes, engine.BlockLanes} {
				for replica, outcome := range runOn(t, e, 0, len(want), path, kind) {
					if outcome.Steps != want[replica] || outcome.Diverged != (replica > 0) {
						t.Errorf("limit %v, %v: replica %d ended as %+v, want step %d", limit, kind, replica, outcome, want[replica])
					}
				}
			}
		}
	})
}

func TestHugeRateWithoutABoxDiverges(t *testing.T) {
	e := flagship[float32](50)
	e.N, e.Box, e.Schedule.Rate, e.Network.Loss = 16, 0, 1e10, Squared
	outcomes := run(t, e, 0, 16, func(_, _ int, w []float32) bool {
		if firstNotFinite(w) >= 0 {
			t.Errorf("the observer was shown %v", w)
		}
		return true
	})
	if !slices.ContainsFunc(outcomes, func(o Outcome[float32]) bool { return o.Diverged }) {
		t.Error("no replica diverged")
	}
	sameOutcomes(t, "dense", runOn(t, e, 0, 16, asm.Best(), engine.Products), outcomes)
}

func TestRunEndsWithItsContext(t *testing.T) {
	e := flagship[float32](math.MaxInt32)
	e.N = 4
	ctx, cancel := context.WithCancel(t.Context())
	outcomes, err := e.Run(ctx, 0, 100, func(_, step int, _ []float32) bool {
		if step == 3 {
			cancel()
		}
		return true
	})
	if outcomes != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %d outcomes and the error %v", len(outcomes), err)
	}
}
