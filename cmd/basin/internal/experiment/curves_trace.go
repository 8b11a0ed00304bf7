package experiment

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// trace trains the replicas, and fills in the curves of the measurements that are due.
func (b *batch[T]) trace(ctx context.Context) error {
	e, err := b.prepare(ctx)
	if err != nil {
		return err
	}
	stops := b.stops()
	for _, r := range b.replicas {
		r.curves = map[string][]float64{}
		for _, m := range b.due {
			r.curves[m.name] = slices.Repeat([]float64{math.NaN()}, stops)
		}
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	return b.finish(e.RunGroups(ctx, b.first, b.count, func(first, count int) sgd.GroupObserver[T] {
		t, next := &tracer[T]{batch: b, group: b.replicas[first-b.first:][:count]}, 0
		return func(step int, w kernels.Matrix[T], running []bool) {
			if next == stops || step != b.stop(next) {
				return
			}
			if err := t.measure(ctx, next, w, running); err != nil {
				fail(err)
			}
			next++
		}
	}, serial))
}

// tracer measures replicas that run side by side.
type tracer[T kernels.Float] struct {
	*batch[T]
	group []*replica[T]
	// These evaluate the whole group's risks at once. They are nil until they are needed.
	ofPopulation, ofTraining groupRisk[T]
}

type groupRisk[T kernels.Float] func(w kernels.Matrix[T]) []float64

func (t *tracer[T]) measure(ctx context.Context, stop int, w kernels.Matrix[T], running []bool) error {
	risks, trainingRisks := t.ofPopulation.at(w, t.populationRisk), t.ofTraining.at(w, t.trainingRisks)
	weights := make([]T, w.Rows)
	for lane, r := range t.group {
		if !running[lane] {
			continue
		}
		for d := range weights {
			weights[d] = w.Data[d*w.Stride+lane]
		}
		now := *r
		now.Weights, now.bounds = weights, sync.OnceValues(now.evaluateBounds)
		now.risk = func() (float64, error) { return risks(lane) }
		now.trainingRisk = func() (float64, error) { return trainingRisks(lane) }
		for _, m := range t.due {
			var err error
			if r.curves[m.name][stop], err = meterOf[T](m)(ctx, &now); err != nil {
				return err
			}
		}
	}
	return nil
}

// at returns each lane's risk at w. It evaluates them all when the first is asked for.
func (g *groupRisk[T]) at(w kernels.Matrix[T], risks func() ([]*sgd.Risk[T], error)) func(lane int) (float64, error) {
	var values []float64
	return func(lane int) (float64, error) {
		if *g == nil {
			all, err := risks()
			if err != nil {
				return 0, err
			}
			*g = sgd.GroupRisk(all...)
		}
		if values == nil {
			values = (*g)(w)
		}
		return values[lane], nil
	}
}

func (t *tracer[T]) populationRisk() ([]*sgd.Risk[T], error) {
	truth, err := t.risk()
	return []*sgd.Risk[T]{truth}, err
}

func (t *tracer[T]) trainingRisks() ([]*sgd.Risk[T], error) {
	if shared, ok := t.group[0].ensemble.Objective.(*sgd.Risk[T]); ok {
		return []*sgd.Risk[T]{shared}, nil
	}
	return collect(context.Background(), len(t.group), func(i int) (*sgd.Risk[T], error) {
		return t.group[i].sampleRisk()
	})
}
