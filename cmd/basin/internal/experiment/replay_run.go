package experiment

import (
	"context"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
)

// replayProblem is the replayer of one precision.
type replayProblem[T kernels.Float] struct{ *problem[T] }

func (w replayProblem[T]) Data(ctx context.Context, replica int) (x, y []float64, err error) {
	e, err := w.ensemble(ctx)
	if err != nil {
		return nil, nil, err
	}
	data := e.Data(replica, serial)
	if w.Loss == settings.CrossEntropy {
		data.Y = oneHot[T](data.Y.Data, w.outputs())
	}
	return convert[float64](data.X.Data), convert[float64](data.Y.Data), nil
}

func (w replayProblem[T]) Minima(ctx context.Context) ([][]float64, error) {
	found, err := w.minima(ctx)
	if err != nil {
		return nil, err
	}
	return mapped(found.kept, convert[float64, T]), nil
}

// exits finds a studied replica's first exit from each ball, in a second run.
type exits[T kernels.Float] struct {
	*replica[T]
	first []int // by δ
}

// Run makes two passes. The first is the run's own study. Knowing each first
// entry, the second measures distances only from there to the first exit.
func (w replayProblem[T]) Run(ctx context.Context, first, count, every int, watch Watch) ([]Replica, error) {
	b, found := &batch[T]{problem: w.problem, first: first, count: count}, make([]exits[T], count)
	if w.hasMinima() {
		if err := b.study(ctx); err != nil {
			return nil, err
		}
		for i, r := range b.replicas {
			found[i] = exits[T]{r, slices.Repeat([]int{Never}, len(w.Delta))}
		}
	}
	err := b.watch(ctx, func(r *replica[T], step int, weights []T) bool {
		if step == 0 || every > 0 && (step%every == 0 || step == w.Steps) {
			watch(r.index, step, convert[float64](weights))
		}
		return found[r.index-first].look(step, weights, w.Delta) || every > 0
	})
	if err != nil {
		return nil, err
	}
	return eachReplica(ctx, b, func(r *replica[T]) (Replica, error) { return w.conclude(ctx, r, found[r.index-first]) })
}

// awaitsExit reports whether the replica is known to leave the d-th ball after entering it, but not yet when.
func (f exits[T]) awaitsExit(d int) bool {
	return f.first[d] == Never && f.FirstEntry[d] != Never && f.LastExit[d] > f.FirstEntry[d]
}

// look notes the first exits at this step, and reports whether any are still to come.
func (f exits[T]) look(step int, weights []T, radii []float64) (more bool) {
	distance := math.NaN()
	for d := range f.first {
		if f.awaitsExit(d) && step > f.FirstEntry[d] {
			if math.IsNaN(distance) {
				distance = f.distance(weights)
			}
			if distance > radii[d] {
				f.first[d] = step
			}
		}
		more = more || f.awaitsExit(d)
	}
	return more
}

// conclude measures where a replica ended.
func (w replayProblem[T]) conclude(ctx context.Context, r *replica[T], found exits[T]) (end Replica, err error) {
	end = Replica{
		Final: convert[float64](r.Weights), Steps: r.Steps, Diverged: r.Diverged, Distance: math.NaN(),
		FirstEntry: r.FirstEntry, FirstExit: found.first, LastExit: r.LastExit,
	}
	if r.Distance != nil && r.Distance[0] < unlimited {
		end.Distance = r.Distance[0]
	}
	for d := range found.first {
		if r.Diverged && found.awaitsExit(d) {
			found.first[d] = r.Steps // divergence counts as outside
		}
	}
	own, err := r.describeOwn(ctx)
	if err != nil {
		return end, err
	} else if own != nil {
		weights := convert[float64](r.own.Weights)
		end.Own = &OwnMinimum{weights, own.Finished, own.DeadUnits, own.Risk, own.GradientNorm, own.Norm}
	}
	measures := w.exported()
	end.Measured, err = collect(ctx, len(measures), func(i int) (float64, error) {
		if !measures[i].applies(w.point) {
			return math.NaN(), nil
		}
		return meterOf[T](measures[i]).unlessDiverged(ctx, r)
	})
	return end, err
}
