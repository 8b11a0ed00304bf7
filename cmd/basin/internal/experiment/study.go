package experiment

import (
	"context"
	"slices"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/stagnation"
)

// watched is a replica's history with B. Its distances are in the unit of the point's δ.
type watched[T kernels.Float] struct {
	stagnation.Record[T]
	distance func(weights []T) float64
	own      *stagnation.OwnMinimum[T] // nil with fixed minima
	holding  holdingRecord
}

// runStudy watches replicas against the minima that the point chooses, at its δ and then its ladder.
func (w *problem[T]) runStudy(ctx context.Context, e sgd.Ensemble[T], first, count int) ([]watched[T], error) {
	radii := slices.Concat(w.Delta, w.ladder())
	study := stagnation.Study[T]{Ensemble: e, Delta: radii, TBar: w.TBar, FirstEntry: w.Phases}
	if w.isOwn() {
		return w.watchOwn(ctx, study, first, count)
	}
	found, err := w.minima(ctx)
	if err != nil {
		return nil, err
	}
	study.Set, study.Delta = found.set, w.asDistances(radii, found.norm)
	records, err := study.Run(ctx, first, count, serial)
	return mapped(records, func(r stagnation.Record[T]) watched[T] {
		r.Distance = mapped(r.Distance, func(d float64) float64 { return w.inDeltaUnit(d, found.norm) })
		return w.newWatched(r, found.set, found.norm)
	}), err
}

func (w *problem[T]) newWatched(r stagnation.Record[T], set stagnation.Set[T], norm float64) watched[T] {
	count := len(w.Delta)
	holding := holdingRecord{r.LastExit[count:], w.inDeltaUnit(norm, norm)}
	r.LastExit, r.FirstEntry = r.LastExit[:count], r.FirstEntry[:min(count, len(r.FirstEntry))]
	distance := func(at []T) float64 { return w.inDeltaUnit(set.Distance(at), norm) }
	return watched[T]{Record: r, distance: distance, holding: holding}
}

// radii returns the δ as distances to fixed minima.
func (w *problem[T]) radii(found *minima[T]) []float64 { return w.asDistances(w.Delta, found.norm) }

func (p *point) asDistances(deltas []float64, norm float64) []float64 {
	if !p.RelativeDelta {
		return deltas
	}
	return mapped(deltas, func(share float64) float64 { return share * norm })
}

func (p *point) inDeltaUnit(distance, norm float64) float64 {
	if p.RelativeDelta && distance > 0 && distance < unlimited {
		return distance / norm
	}
	return distance
}
