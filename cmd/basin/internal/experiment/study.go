package experiment

import (
	"context"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/stagnation"
)

// watched is a replica's history with B. Its distances are in the unit of the point's δ.
type watched[T kernels.Float] struct {
	stagnation.Record[T]
	distance func(weights []T) float64
	own      *stagnation.OwnMinimum[T] // nil with fixed minima
}

// runStudy watches replicas against the minima that the point chooses.
func (w *problem[T]) runStudy(ctx context.Context, e sgd.Ensemble[T], first, count int) ([]watched[T], error) {
	study := stagnation.Study[T]{Ensemble: e, Delta: w.Delta, TBar: w.TBar, FirstEntry: w.Phases}
	if w.isOwn() {
		return w.watchOwn(ctx, study, first, count)
	}
	found, err := w.minima(ctx)
	if err != nil {
		return nil, err
	}
	study.Set, study.Delta = found.set, w.radii(found)
	records, err := study.Run(ctx, first, count, serial)
	return mapped(records, func(r stagnation.Record[T]) watched[T] {
		r.Distance = mapped(r.Distance, func(d float64) float64 { return w.inDeltaUnit(d, found.norm) })
		return watched[T]{Record: r, distance: func(at []T) float64 {
			return w.inDeltaUnit(found.set.Distance(at), found.norm)
		}}
	}), err
}

// radii returns the δ as distances to fixed minima.
func (w *problem[T]) radii(found *minima[T]) []float64 {
	if !w.RelativeDelta {
		return w.Delta
	}
	return mapped(w.Delta, func(share float64) float64 { return share * found.norm })
}

func (p *point) inDeltaUnit(distance, norm float64) float64 {
	if p.RelativeDelta && distance > 0 && distance < unlimited {
		return distance / norm
	}
	return distance
}
