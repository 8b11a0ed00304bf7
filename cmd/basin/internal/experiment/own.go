package experiment

import (
	"context"
	"math"

	"github.com/basin/basin/sgd/stagnation"
)

func (p *point) isOwn() bool { return p.Centres == "own" }

func (w *problem[T]) watchOwn(ctx context.Context, study stagnation.Study[T], first, count int) ([]watched[T], error) {
	risk, err := w.descentRisk()
	if err != nil {
		return nil, err
	}
	records, minima, err := study.RunOwn(ctx, stagnation.Own[T]{
		Geometry: w.geometry(), Relative: w.RelativeDelta,
		Risk: risk, Schedule: w.descentSchedule(), Steps: w.DescentSteps, Tolerance: w.DescentTolerance,
	}, first, count, serial)
	if err != nil {
		return nil, err
	}
	return collect(ctx, count, func(i int) (watched[T], error) {
		run := w.newWatched(records[i], minima[i], minima[i].Norm)
		run.own = &minima[i]
		return run, nil
	})
}

// ownRecord describes a replica's own minimum. Its numbers are NaN if the replica or its descent diverged.
type ownRecord struct {
	Finished                        bool
	DeadUnits                       int
	Risk, GradientNorm, Slope, Norm float64
	Gap                             float64 // R − Rₙ of the replica's final weights
}

// isPlateau reports whether a descent ended only because R is flat,
// as it is where all units are dead or the bounded loss is saturated.
func (p *point) isPlateau(r *ownRecord) bool {
	return r.GradientNorm == 0 && (p.data != nil || r.Risk-p.noiseRisk() >= globalExcess)
}

// describeOwn returns nil with fixed minima.
func (r *replica[T]) describeOwn(ctx context.Context) (*ownRecord, error) {
	w, m := r.problem, r.own
	if m == nil {
		return nil, nil
	}
	own := &ownRecord{
		Finished: m.Finished, DeadUnits: m.DeadUnits, Risk: math.NaN(),
		GradientNorm: m.GradientNorm, Slope: m.Slope, Norm: m.Norm, Gap: math.NaN(),
	}
	if m.Weights == nil {
		return own, nil
	}
	truth, err := w.risk()
	if err != nil {
		return nil, err
	}
	// The descent saw fewer points than R has.
	if own.Risk, err = truth.EvaluateContext(ctx, m.Weights, nil); err != nil || w.Gradient != "sample" {
		return own, err
	}
	own.Gap, err = r.sampleGap()
	return own, err
}
