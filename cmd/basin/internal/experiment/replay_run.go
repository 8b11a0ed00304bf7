package experiment

import (
	"context"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// replayWorld is the replayer of one precision.
type replayWorld[T kernels.Float] struct{ *world[T] }

func (w replayWorld[T]) anyEnsemble(ctx context.Context) (sgd.Ensemble[T], error) {
	if w.Kind == "wells" {
		return w.wellEnsemble(), nil
	}
	return w.ensemble(ctx)
}

func (w replayWorld[T]) Data(ctx context.Context, replica int) (x, y []float64, err error) {
	e, err := w.anyEnsemble(ctx)
	if err != nil {
		return nil, nil, err
	}
	data := e.Data(replica, serial)
	if w.Loss == settings.CrossEntropy {
		data.Y = oneHot[T](data.Y.Data, w.outputs())
	}
	return convert[float64](data.X.Data), convert[float64](data.Y.Data), nil
}

func (w replayWorld[T]) Minima(ctx context.Context) ([][]float64, error) {
	found, err := w.minima(ctx)
	if err != nil {
		return nil, err
	}
	return mapped(found.kept, convert[float64, T]), nil
}

// follower is what the second pass knows of one replica.
type follower[T kernels.Float] struct {
	Replica
	start    []T
	distance func([]T) float64 // to the minima
	training *sgd.Risk[T]      // nil without a network
}

// Run makes two passes. The first is the run's own study. Knowing each first
// entry, the second measures distances only from there to the first exit.
func (w replayWorld[T]) Run(ctx context.Context, first, count, every int, watch Watch) ([]Replica, error) {
	e, err := w.anyEnsemble(ctx)
	if err != nil {
		return nil, err
	}
	followers, err := collect(ctx, count, func(i int) (f *follower[T], err error) {
		f = &follower[T]{Replica: Replica{Distance: math.NaN()}}
		if w.Kind == "drift" {
			f.training, err = w.trainingRisk(first + i)
		}
		return f, err
	})
	if err != nil {
		return nil, err
	}
	var studied []watched[T]
	if w.hasMinima() {
		if studied, err = w.studyAgain(ctx, first, followers); err != nil {
			return nil, err
		}
	}
	outcomes, err := e.Run(ctx, first, count, func(replica, step int, weights []T) bool {
		f := followers[replica-first]
		if step == 0 {
			f.start = slices.Clone(weights)
		}
		if step == 0 || every > 0 && (step%every == 0 || step == w.Steps) {
			watch(replica, step, convert[float64](weights))
		}
		if f.training != nil {
			return !w.hasFitted(f.training, step, weights)
		}
		return f.lookForExits(step, weights, w.Delta) || every > 0 || studied == nil
	}, serial)
	if err != nil {
		return nil, err
	}
	for i, run := range studied {
		outcomes[i] = run.Outcome // the second pass may have stopped early
	}
	return collect(ctx, count, func(i int) (Replica, error) {
		err := w.conclude(ctx, e, first+i, followers[i], outcomes[i])
		return followers[i].Replica, err
	})
}

func (w replayWorld[T]) studyAgain(ctx context.Context, first int, followers []*follower[T]) ([]watched[T], error) {
	runs, err := w.runStudy(ctx, first, len(followers))
	for i, run := range runs {
		f := followers[i]
		f.distance, f.FirstEntry, f.LastExit, f.FirstExit = run.distance, run.FirstEntry, run.LastExit, slices.Repeat([]int{Never}, len(w.Delta))
		if run.Distance[0] < unlimited {
			f.Distance = run.Distance[0]
		}
		own, err := w.describeOwn(ctx, first+i, run)
		if err != nil {
			return nil, err
		} else if own != nil {
			f.Own = &OwnMinimum{convert[float64](run.own.Weights), own.Finished, own.DeadUnits, own.Risk, own.GradientNorm, own.Norm}
		}
	}
	return runs, err
}

// awaitsExit reports whether the replica is known to leave the d-th ball after entering it, but not yet when.
func (f *follower[T]) awaitsExit(d int) bool {
	return f.FirstExit[d] == Never && f.FirstEntry[d] != Never && f.LastExit[d] > f.FirstEntry[d]
}

// lookForExits notes the first exits at this step, and reports whether any are still to come.
func (f *follower[T]) lookForExits(step int, weights []T, radii []float64) (more bool) {
	distance := math.NaN()
	for d := range f.FirstExit {
		if f.awaitsExit(d) && step > f.FirstEntry[d] {
			if math.IsNaN(distance) {
				distance = f.distance(weights)
			}
			if distance > radii[d] {
				f.FirstExit[d] = step
			}
		}
		more = more || f.awaitsExit(d)
	}
	return more
}

// conclude measures where a replica ended.
func (w replayWorld[T]) conclude(ctx context.Context, e sgd.Ensemble[T], replica int, f *follower[T], o sgd.Outcome[T]) (err error) {
	f.Final, f.Steps, f.Diverged = convert[float64](o.Weights), o.Steps, o.Diverged
	for _, measure := range []*float64{&f.TrainRisk, &f.Risk, &f.Sharpness, &f.L21, &f.Frobenius, &f.SpectralProduct, &f.FromStart} {
		*measure = math.NaN()
	}
	if o.Diverged {
		for d := range f.FirstExit {
			if f.awaitsExit(d) {
				f.FirstExit[d] = o.Steps // divergence counts as outside
			}
		}
		return nil
	}
	f.Frobenius, f.FromStart = length(o.Weights), length(minus(o.Weights, f.start))
	if wells, ok := e.Objective.(twoWells[T]); ok {
		f.Risk = wells.Evaluate(o.Weights, nil)
		f.TrainRisk, f.Sharpness = f.Risk, wells.curvature(f.Final[0])
		return nil
	}
	return w.measureNetwork(ctx, e, replica, &f.Replica, o.Weights)
}

func (w replayWorld[T]) measureNetwork(ctx context.Context, e sgd.Ensemble[T], replica int, r *Replica, final []T) error {
	truth, err := w.risk()
	if err != nil {
		return err
	}
	training, isShared := e.Objective.(*sgd.Risk[T])
	if !isShared {
		if training, err = w.trainingRisk(replica); err != nil {
			return err
		}
	}
	r.TrainRisk, r.Risk = training.Evaluate(final, nil), truth.Evaluate(final, nil)
	r.L21 = l21Norm(w.point, final)
	if r.SpectralProduct, err = w.spectralProduct(final); err != nil {
		return err
	}
	r.Sharpness, err = training.Sharpness(ctx, final)
	return err
}
