package stagnation

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/internal/interleave"
)

// RunOwn is [Study.Run] with each replica's own minimum for the Set, which must
// be nil. It runs the replicas, descends from their final weights, and goes over
// their steps again to measure the distances to the orbits of the minima that it
// found. It keeps the steps if they take at most 128 MiB. Otherwise it runs the
// replicas twice, with the same bits, and calls the ensemble's functions for both.
//
// A replica whose descent did not finish is infinitely far at every step. The
// others' minima are among all those of R, so the probabilities that follow from
// the records are lower bounds on those for the set of all minima.
func (s Study[T]) RunOwn(
	ctx context.Context, own Own[T], first, count int, opts ...kernels.Option,
) ([]Record[T], []OwnMinimum[T], error) {
	if s.Set != nil {
		return nil, nil, errors.New("stagnation: a study of the replicas' own minima takes no Set")
	}
	s.Set = nowhere[T]{}
	if err := s.validateQuickly(); err != nil {
		return nil, nil, err
	}
	if err := own.validate(s.Ensemble); err != nil {
		return nil, nil, err
	}
	outcomes, again, err := runKeeping(ctx, s.Ensemble, first, count, opts)
	if err != nil {
		return nil, nil, err
	}
	minima, err := own.descend(ctx, s.Ensemble, outcomes, opts)
	if err != nil {
		return nil, nil, err
	}
	records, err := s.record(again, first, func(from int, group []Record[T]) sgd.GroupObserver[T] {
		return eachLane(len(group), func(lane int) sgd.GroupObserver[T] {
			alone := s.around(own, minima[from-first+lane])
			return alone.newWatcher(ctx, group[lane:lane+1], new(sync.Pool), opts).observe
		})
	})
	for i, r := range records {
		for t, distance := range r.Distance {
			if own.Relative && minima[i].Finished && distance > 0 {
				r.Distance[t] = distance / minima[i].Norm
			}
		}
	}
	return records, minima, err
}

// around returns the study of one replica.
func (s Study[T]) around(own Own[T], m OwnMinimum[T]) *Study[T] {
	if m.orbit == nil {
		return &s
	}
	s.Set = m.orbit
	if own.Relative {
		s.Delta = slices.Clone(s.Delta)
		for i := range s.Delta {
			s.Delta[i] *= m.Norm
		}
	}
	return &s
}

// nowhere is the empty [Set].
type nowhere[T kernels.Float] struct{}

func (nowhere[T]) Distance([]T) float64 { return math.Inf(1) }

// eachLane shows each replica of a group to an observer of its own, as a group of one.
func eachLane[T kernels.Float](lanes int, newObserver func(lane int) sgd.GroupObserver[T]) sgd.GroupObserver[T] {
	observers := make([]sgd.GroupObserver[T], lanes)
	for lane := range observers {
		observers[lane] = newObserver(lane)
	}
	var own []T
	return func(step int, w kernels.Matrix[T], running []bool) {
		for lane, observe := range observers {
			if observe == nil {
				continue
			}
			own = interleave.Lane(own, w.Data, lane, w.Stride)
			observe(step, kernels.Matrix[T]{Rows: w.Rows, Cols: 1, Stride: 1, Data: own}, running[lane:lane+1])
			if !running[lane] {
				observers[lane] = nil
			}
		}
	}
}
