package stagnation

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/internal/machine"
)

// A Study asks whether an ensemble's replicas stay within each δ of a set from
// each t̄ on.
type Study[T kernels.Float] struct {
	Ensemble sgd.Ensemble[T]
	Set      Set[T]
	// Delta lists the radii δ, in any order. A distance equal to δ is inside.
	Delta []float64
	// TBar lists the steps t̄ in ascending order, from 0 to the ensemble's Steps.
	TBar []int
	// FirstEntry asks for [Record.FirstEntry], which takes a little more time.
	FirstEntry bool
}

// A Record is what a [Study] saw of one replica, having looked at every step.
type Record[T kernels.Float] struct {
	sgd.Outcome[T]
	// LastExit has, for each δ, the last step outside B, or -1. For a replica
	// that diverged it is the ensemble's Steps.
	LastExit []int
	// FirstEntry has, for each δ, the first step inside B, or -1. It is nil
	// unless the study asks for it.
	FirstEntry []int
	// Distance has the distance to the set at each t̄: +Inf after divergence.
	Distance []float64
	// SquaredStep has, for each t̄, the mean squared Euclidean length of the steps
	// since the previous t̄ or the start: NaN at t̄ = 0 and after divergence.
	SquaredStep []float64
	// TouchedWall says that some weight was at ±Box at some step.
	TouchedWall bool
}

const never = -1

// Validate reports the first thing that is wrong with the study, as [Study.Run]
// would. So it asks for a Set, which [Study.RunOwn] does without.
func (s Study[T]) Validate() error {
	if err := s.Ensemble.Validate(); err != nil {
		return err
	}
	for _, delta := range s.Delta {
		if !(delta >= 0) || math.IsInf(delta, 0) {
			return fmt.Errorf("stagnation: Delta has %v; a radius must be finite and not negative", delta)
		}
	}
	for i, step := range s.TBar {
		if step < 0 || step > s.Ensemble.Steps {
			return fmt.Errorf("stagnation: TBar has %d; it must be from 0 to Steps, %d", step, s.Ensemble.Steps)
		}
		if i > 0 && step <= s.TBar[i-1] {
			return fmt.Errorf("stagnation: TBar has %d after %d; it must ascend", step, s.TBar[i-1])
		}
	}
	return checkSet(s.Set, s.Ensemble.Dim())
}

func checkSet[T kernels.Float](set Set[T], dim int) error {
	missing := errors.New("stagnation: the study has no Set")
	var points [][]T
	switch set := set.(type) {
	case nil:
		return missing
	case *Minima[T]:
		if set == nil {
			return missing
		}
		points = set.candidates
	case Points[T]:
		points = set
	default:
		return nil
	}
	if len(points) == 0 {
		return missing
	}
	for _, point := range points {
		if len(point) != dim {
			return fmt.Errorf("stagnation: the Set has a point of %d weights; the ensemble has %d", len(point), dim)
		}
	}
	return nil
}

// Run runs replicas first to first+count-1, as [sgd.Ensemble.Run] does, and
// returns a record for each. Beside the records, memory does not grow with the
// number of steps or of replicas.
func (s Study[T]) Run(ctx context.Context, first, count int, opts ...kernels.Option) ([]Record[T], error) {
	if err := s.validateQuickly(); err != nil {
		return nil, err
	}
	var histories sync.Pool
	run := live(ctx, s.Ensemble, first, count, opts)
	return s.record(run, first, func(_ int, group []Record[T]) sgd.GroupObserver[T] {
		return s.newWatcher(ctx, group, &histories, opts).observe
	})
}

// validateQuickly leaves the rule, which may take long to check, to the run, which can be cancelled.
func (s Study[T]) validateQuickly() error {
	if !s.Ensemble.Online { // it needs its batches
		s.Ensemble.Rule = sgd.Gaussian{M: 1}
	}
	return s.Validate()
}

func (s Study[T]) newWatcher(
	ctx context.Context, records []Record[T], histories *sync.Pool, opts []kernels.Option,
) *watcher[T] {
	cancelled, path := func() bool { return ctx.Err() != nil }, machine.Of(opts).Path
	return &watcher[T]{Study: &s, path: path, cancelled: cancelled, histories: histories, records: records}
}

// record runs replicas, and has an observer from fill complete the blank records of each group.
func (s Study[T]) record(
	run playback[T], first int, fill func(from int, group []Record[T]) sgd.GroupObserver[T],
) ([]Record[T], error) {
	var groups sync.Map // from a group's first replica to its records
	watch := func(from, size int) sgd.GroupObserver[T] {
		group := make([]Record[T], size)
		for i := range group {
			group[i] = s.newRecord()
		}
		groups.Store(from, group)
		return fill(from, group)
	}
	outcomes, err := run(watch)
	if err != nil {
		return nil, err
	}
	records := make([]Record[T], len(outcomes))
	for from, group := range groups.Range {
		copy(records[from.(int)-first:], group.([]Record[T]))
	}
	for i, outcome := range outcomes {
		records[i].Outcome = outcome
		if outcome.Diverged {
			records[i].LastExit = slices.Repeat([]int{s.Ensemble.Steps}, len(s.Delta))
		}
	}
	return records, nil
}

func (s Study[T]) newRecord() Record[T] {
	r := Record[T]{
		LastExit:    slices.Repeat([]int{never}, len(s.Delta)),
		Distance:    slices.Repeat([]float64{math.Inf(1)}, len(s.TBar)),
		SquaredStep: slices.Repeat([]float64{math.NaN()}, len(s.TBar)),
	}
	if s.FirstEntry {
		r.FirstEntry = slices.Clone(r.LastExit)
	}
	return r
}
