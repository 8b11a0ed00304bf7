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

// A Job is an ensemble that has been checked. Its functions are called concurrently.
type Job[T kernels.Float] struct {
	Problem    *engine.Problem[T]
	Dim, Steps int
	// Weights are clamped to ±Box, and have diverged beyond ±Limit.
	Box, Limit T

	// Start writes a replica's start, before the clamp.
	Start func(w []T, replica int, m machine.Machine)
	Rate  func(step int) float64

	Noise       *noise.Distribution[T] // nil if there is none
	NoiseStream func(replica int) kernels.Stream

	WeightDecay  float64
	NewOptimizer func(g *optimizer.Group[T]) optimizer.Optimizer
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
	var next atomic.Int64
	var results collector[T]
	work := func() error {
		for i := next.Add(1) - 1; i < int64(plan.Groups(count)) && ctx.Err() == nil; i = next.Add(1) - 1 {
			from := int(i) * plan.Lanes
			outcomes := make([]Outcome[T], min(plan.Lanes, count-from))
			if err := j.newGroup(plan, first+from, outcomes).run(ctx, watch(first+from, len(outcomes))); err != nil {
				return err
			}
			results.put(from, outcomes)
		}
		return nil
	}
	parallel.For(plan.Workers, plan.Workers, func(int) {
		err := context.Canceled // stands if work panics
		defer func() {
			if err != nil {
				stop(err)
			}
		}()
		err = work()
	})
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return results.outcomes, nil
}

// A collector grows as groups end, so that a long run starts with little memory.
type collector[T kernels.Float] struct {
	sync.Mutex
	outcomes []Outcome[T]
}

func (c *collector[T]) put(at int, outcomes []Outcome[T]) {
	c.Lock()
	defer c.Unlock()
	if missing := at + len(outcomes) - len(c.outcomes); missing > 0 {
		c.outcomes = append(c.outcomes, make([]Outcome[T], missing)...)
	}
	copy(c.outcomes[at:], outcomes)
}
