package sgd

import (
	"context"
	"fmt"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
	"github.com/basin/basin/sgd/internal/interleave"
	"github.com/basin/basin/sgd/internal/machine"
	"github.com/basin/basin/sgd/internal/trainer"
)

// An Ensemble describes a training that can be repeated any number of times. Each
// run is a replica, with a number from 0 on and random draws of its own. The
// replicas minimise either one Objective that they share, or the Network's mean
// loss over N examples that each draws for itself from the Population.
type Ensemble[T kernels.Float] struct {
	// Objective is the caller's own function, or a [Risk]. [Minibatch], [SGLD] and
	// [Matched] need a Risk.
	Objective Objective[T]

	Network    Network
	Population Population[T]
	N          int
	// CountRows computes each row of a table once in a step, however often the step's examples
	// repeat it, and multiplies its gradient by that count. The table is a Population that is
	// a [Data], or a [Risk]'s. The replicas share it, and draw the same examples as without
	// counts: only the rounding differs. It is less work if the table has fewer rows than a
	// step has examples.
	CountRows bool
	// Online draws every batch of a [Minibatch] or [SGLD] afresh from the Population, so a
	// replica has no examples of its own, and N must be 0.
	Online bool

	Rule     Rule
	Schedule Schedule
	// RateAt, in place of a Schedule, gives the rate of each step from 0 to Steps-1.
	// It must depend on the step alone, and is called concurrently.
	RateAt func(step int) float64
	Steps  int

	// Optimizer turns the Rule's gradients into steps. nil is plain SGD.
	Optimizer Optimizer
	// WeightDecay times w is added to the gradient. Under [Adam] it is decoupled:
	// a step first multiplies w by 1 - η·WeightDecay.
	WeightDecay float64

	// Box clamps every weight to ±Box, at the start too. 0 means no box.
	Box float64
	// Limit ends a replica as diverged once a weight is beyond ±Limit, as NaN and
	// ±Inf always do. 0 means no limit.
	Limit float64

	// Start is where every replica starts. If it is nil, DrawStart fills in each
	// one's from its own stream; it is called concurrently. If that is nil too, a
	// network starts at [RandomWeights].
	Start     []T
	DrawStart func(w []T, s kernels.Stream)
	// InitScale multiplies a start that is drawn in either way. 0 stands for 1.
	InitScale float64

	Seed uint64
}

// An Outcome is how a replica ended.
type Outcome[T kernels.Float] struct {
	Weights []T
	// Steps is how many it took: fewer than the ensemble's if it was stopped or
	// diverged before the end.
	Steps int
	// Diverged says that the last of those steps led to a weight beyond the Limit,
	// or to one that is not finite, in which case all the Weights are NaN.
	Diverged bool
}

// An Observer sees a replica's weights after each number of steps, from 0 on,
// unless they have diverged. It returns false to stop that replica there. It
// must not change or keep w, and is called concurrently for different replicas.
type Observer[T kernels.Float] func(replica, step int, w []T) bool

// A GroupObserver is an [Observer] of a group: consecutive replicas that take their
// steps together. It suits work that is vectorised across them.
//
// w has a row for each weight and a column for each replica, and its Data has Stride
// elements for every row, the last too. running says which replicas still run; the
// other columns mean nothing. The observer may set an element of running to false,
// to stop that replica. It must not change w, and must keep neither argument.
// If the last running replica diverges, it is called once more, with none running.
type GroupObserver[T kernels.Float] func(step int, w kernels.Matrix[T], running []bool)

// Validate reports the first thing that is wrong with the ensemble. The values
// of a Population are checked only as they are drawn.
func (e Ensemble[T]) Validate() error {
	_, err := e.job(context.Background())
	return err
}

// Dim is the number of weights.
func (e Ensemble[T]) Dim() int {
	if e.Objective != nil {
		return e.Objective.Dim()
	}
	return e.Network.Dim()
}

// Data is the examples that a replica trains on. It has none if it is Online, or if
// the Objective is not a [Risk].
func (e Ensemble[T]) Data(replica int, opts ...kernels.Option) Data[T] {
	if e.Online {
		return Data[T]{}
	}
	return e.data(context.Background(), e.N, Stream(e.Seed, replica, ForData), opts)
}

// data may leave the n examples unfinished once ctx has ended.
func (e Ensemble[T]) data(ctx context.Context, n int, stream kernels.Stream, opts []kernels.Option) Data[T] {
	if risk, ok := e.Objective.(*Risk[T]); ok {
		return Data[T](risk.data)
	}
	if population := builtIn(e.Population); population != nil {
		return population.sample(ctx, n, stream, opts)
	}
	if e.Population == nil {
		return Data[T]{}
	}
	return e.Population.Sample(n, stream, opts...)
}

// Run runs replicas first to first+count-1, and returns their outcomes in that
// order. observe may be nil. A replica that diverges is an outcome, not an error.
// If ctx ends, Run returns its error promptly, and no outcomes. A panic in any of
// the caller's functions stops all replicas and reaches the caller.
//
// Small networks run in groups of up to 16 replicas, one to a vector lane, so a
// count of 16 for each thread takes no longer than a smaller one. Groups run in
// parallel; a lone replica of a large network uses the threads in its products.
func (e Ensemble[T]) Run(ctx context.Context, first, count int, observe Observer[T], opts ...kernels.Option) ([]Outcome[T], error) {
	if observe == nil {
		return e.RunGroups(ctx, first, count, nil, opts...)
	}
	return e.RunGroups(ctx, first, count, observe.ofGroup, opts...)
}

// RunGroups is [Ensemble.Run] with an observer for each group of replicas. When a
// group begins, watch gets the number of its first replica and how many it has, and
// returns its observer. watch is called concurrently; it may be nil, or return nil.
// How replicas are grouped depends on the machine.
func (e Ensemble[T]) RunGroups(ctx context.Context, first, count int, watch func(first, count int) GroupObserver[T], opts ...kernels.Option) ([]Outcome[T], error) {
	job, err := e.job(ctx)
	if err != nil {
		return nil, err
	}
	if first < 0 || count < 0 || first+count < first || uint64(first+count) > mostReplicas {
		return nil, fmt.Errorf("sgd: %d replicas from number %d; they are numbered from 0 to 2^56-1", count, first)
	}
	return runJob(ctx, job, job.Problem.Choose(count, machine.Of(opts)), first, count, watch)
}

func runJob[T kernels.Float](ctx context.Context, job *trainer.Job[T], plan engine.Plan, first, count int, watch func(first, count int) GroupObserver[T]) ([]Outcome[T], error) {
	ends, err := job.Run(ctx, plan, first, count, func(first, count int) trainer.Observer[T] {
		if watch == nil {
			return nil
		}
		return trainer.Observer[T](watch(first, count))
	})
	if err != nil {
		return nil, err
	}
	outcomes := make([]Outcome[T], count)
	for i, end := range ends {
		outcomes[i] = Outcome[T](end)
	}
	return outcomes, nil
}

// ofGroup shows the observer a group's replicas one by one.
func (observe Observer[T]) ofGroup(first, _ int) GroupObserver[T] {
	var own []T
	return func(step int, w kernels.Matrix[T], running []bool) {
		for lane, on := range running {
			if on {
				own = interleave.Lane(own, w.Data, lane, w.Stride)
				running[lane] = observe(first+lane, step, own)
			}
		}
	}
}
