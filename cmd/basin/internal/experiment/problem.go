package experiment

import (
	"cmp"
	"context"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// The purposes of a replica's streams, apart from the library's.
const (
	forDirections sgd.Purpose = 128 + iota
	forSigns
	forShuffle
)

// problem turns one point's settings into the library's terms, in one precision.
type problem[T kernels.Float] struct {
	*point
	*population[T]
}

func (w *problem[T]) stream(replica int, purpose sgd.Purpose) kernels.Stream {
	return sgd.Stream(uint64(w.Seed), replica, purpose)
}

// examples returns the data that a replica trains on.
func (w *problem[T]) examples(replica int) sgd.Data[T] {
	if w.hasTest() {
		return w.file(false).rows(w.point)
	}
	return w.source().Sample(w.N, w.stream(replica, sgd.ForData), serial)
}

// minimaAndRisk returns the population's minima and its R.
func (w *problem[T]) minimaAndRisk(ctx context.Context) (*minima[T], *sgd.Risk[T], error) {
	found, err := w.minima(ctx)
	if err != nil {
		return nil, nil, err
	}
	risk, err := w.risk()
	return found, risk, err
}

// trainingRisk returns a replica's Rₙ.
func (w *problem[T]) trainingRisk(replica int) (*sgd.Risk[T], error) {
	return sgd.NewRisk(w.network, w.examples(replica), serial)
}

// training returns an ensemble that lacks only its objective and its start.
func (w *problem[T]) training() sgd.Ensemble[T] {
	return settings.Ensemble[T](w.Settings, w.network.Dim())
}

func (w *problem[T]) ensemble(ctx context.Context) (sgd.Ensemble[T], error) {
	if !w.hasNetwork() {
		return w.wellEnsemble(), nil
	}
	e := w.training()
	switch w.Start {
	case "minimum":
		found, err := w.minima(ctx)
		if err != nil {
			return e, err
		}
		e.Start = found.best()
	case "given":
		e.DrawStart = w.givenStart
	default:
		e.InitScale = w.InitScale
	}
	if w.Gradient != "population" && !w.hasTest() {
		e.Network, e.Population, e.N = w.network, w.source(), w.trainingRows()
		return e, nil
	}
	var err error
	if w.hasTest() {
		e.Objective, err = w.trainingRisk(0)
	} else {
		e.Objective, err = w.riskOver(w.network, w.N)
	}
	return e, err
}

// startOf returns the weights that a replica of e starts from.
func (w *problem[T]) startOf(e sgd.Ensemble[T], replica int) []T {
	start := slices.Clone(e.Start)
	if start == nil {
		draw := e.DrawStart
		if draw == nil {
			draw = randomStart[T](w.network)
		}
		start = make([]T, e.Dim())
		draw(start, w.stream(replica, sgd.ForStart))
		for i := range start {
			start[i] *= T(cmp.Or(e.InitScale, 1))
		}
	}
	for i, v := range start {
		if box := T(w.Box); box > 0 {
			start[i] = max(-box, min(v, box))
		}
	}
	return start
}

// trainingWork sizes the job that trains a point's replicas.
func (p *point) trainingWork() result.Job {
	// A small network trains one replica in each vector lane. A large one gains nothing
	// from company, and a small unit loses less when killed. Stored shards depend on the unit.
	const lanes, mostInWideUnits, mostWeightsInLanes = 16, 256, 2048
	unit, group, examples := 2, 0, float64(p.N)
	if p.network.Dim() <= mostInWideUnits {
		unit = lanes
	} else if p.network.Dim() <= mostWeightsInLanes && p.Replicas >= 2*lanes {
		group = lanes
	}
	if p.Rule != "gaussian" {
		examples = p.M
	}
	gradients := float64(p.Steps) * examples
	if p.isOwn() {
		gradients = 2*gradients + float64(p.DescentSteps)*descentPoints
	}
	return result.Job{Count: p.Replicas, Unit: unit, Group: group, Cost: gradients * float64(p.network.Dim())}
}
