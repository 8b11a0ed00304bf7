// Package trainer runs replicas: it deals them out in groups to threads, and takes
// each group through its steps with an engine, noise and an optimizer.
package trainer

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/basin/basin/internal/parallel"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
	"github.com/basin/basin/sgd/internal/machine"
	"github.com/basin/basin/sgd/internal/noise"
	"github.com/basin/basin/sgd/internal/optimizer"
)

// A Job is an ensemble that has been checked.
type Job[T kernels.Float] struct {
	Recipe[T]
	Problem    engine.Problem[T]
	Noise      *noise.Distribution[T] // nil if there is none
	Dim, Steps int
	// Round, unless 0, is the number of steps after which the replicas get new examples.
	Round int
	// Weights are clamped to ±Box, and have diverged beyond ±Limit.
	Box, Limit  T
	WeightDecay float64
}

// A Recipe is the part of a job that depends on the replica or the step. It is
// called concurrently.
type Recipe[T kernels.Float] interface {
	// WriteStart writes a replica's start, before the clamp.
	WriteStart(w []T, replica int, m machine.Machine)
	NoiseStream(replica int) kernels.Stream
	Rate(step int) float64
	NewOptimizer(g *optimizer.Group[T]) optimizer.Optimizer
}

// An Outcome is how a replica ended, field for field as sgd.Outcome.
type Outcome[T kernels.Float] struct {
	Weights  []T
	Steps    int
	Diverged bool
}

// An Observer is an sgd.GroupObserver.
type Observer[T kernels.Float] func(step int, w kernels.Matrix[T], running []bool)

// Run runs count replicas from first on, and stops all at the first error or
// panic. watch gives each group its observer, which may be nil.
func (j *Job[T]) Run(ctx context.Context, plan engine.Plan, first, count int, watch func(first, count int) Observer[T]) ([]Outcome[T], error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &run[T]{Job: j, plan: plan, first: first, count: count, watch: watch}
	parallel.For(plan.Workers, plan.Workers, func(int) {
		err := context.Canceled // stands if work panics
		defer func() {
			if err != nil {
				stop(err)
			}
		}()
		err = r.work(ctx)
	})
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return r.outcomes, nil
}

// A run is what the workers of one call share.
type run[T kernels.Float] struct {
	*Job[T]
	plan         engine.Plan
	first, count int
	watch        func(first, count int) Observer[T]

	nextGroup atomic.Int64
	// outcomes grows as groups end, so that a long run starts with little memory.
	outcomes []Outcome[T]
	mutex    sync.Mutex
}

// work runs groups until none is left.
func (r *run[T]) work(ctx context.Context) error {
	for ctx.Err() == nil {
		i := r.nextGroup.Add(1) - 1
		if i >= int64(r.plan.Groups(r.count)) {
			break
		}
		from := int(i) * r.plan.Lanes
		outcomes := make([]Outcome[T], min(r.plan.Lanes, r.count-from))
		if err := r.newGroup(r.plan, r.first+from, outcomes).run(ctx, r.watch(r.first+from, len(outcomes))); err != nil {
			return err
		}
		r.keep(from, outcomes)
	}
	return nil
}

func (r *run[T]) keep(at int, outcomes []Outcome[T]) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if missing := at + len(outcomes) - len(r.outcomes); missing > 0 {
		r.outcomes = append(r.outcomes, make([]Outcome[T], missing)...)
	}
	copy(r.outcomes[at:], outcomes)
}
