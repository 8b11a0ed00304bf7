package train

import (
	"context"
	"fmt"
	"slices"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

const (
	curvePoints = 100
	// curveRows keeps the learning curve cheap beside the training.
	curveRows = 2000
	// divergedWeight is far beyond any useful weight. Without it, a run whose
	// units all died in an explosion would pass for finished.
	divergedWeight = 1e6
)

// Trained is a problem with the weights that training gave.
type Trained struct {
	*Problem
	start, weights []float32
	curve          []curvePoint // without its last point, which is the report's
}

type curvePoint struct {
	step        int
	train, test score
}

// Run trains the network, and calls stepped after each step.
func (p *Problem) Run(ctx context.Context, stepped func()) (*Trained, error) {
	threads := kernels.Threads(p.threads)
	risk, err := sgd.NewRisk(p.network, p.train.Data, threads)
	if err != nil {
		return nil, err
	}
	ensemble := sgd.Ensemble[float32]{
		Objective: risk, Rule: p.rule(), Schedule: p.schedule(), Steps: p.Steps(),
		Box: p.settings.Box, Limit: divergedWeight, Seed: p.settings.Seed,
		DrawStart: func(w []float32, s kernels.Stream) { sgd.RandomWeights(p.network, w, s, threads) },
	}
	t := &Trained{Problem: p}
	pointEvery := p.stepsPerEpoch() * (1 + (*p.settings.Epochs-1)/curvePoints)
	outcomes, err := ensemble.Run(ctx, 0, 1, func(_, step int, w []float32) bool {
		if step == 0 {
			t.start = slices.Clone(w)
		} else {
			stepped()
		}
		if step%pointEvery == 0 && step < ensemble.Steps {
			t.curve = append(t.curve, curvePoint{step, p.score(w, p.train.spread(curveRows)), p.score(w, p.test.spread(curveRows))})
		}
		return true
	}, threads)
	if err != nil {
		return nil, err
	}
	if outcomes[0].Diverged {
		return nil, fmt.Errorf("training diverged at step %d of %d: lower --rate from %.3g, or set --box",
			outcomes[0].Steps, ensemble.Steps, *p.settings.Rate)
	}
	t.weights = outcomes[0].Weights
	return t, nil
}
