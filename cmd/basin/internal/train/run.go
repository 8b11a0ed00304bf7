package train

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

const (
	curvePoints = 100
	// curveRows keeps the learning curve cheap beside the training.
	curveRows = 2000
)

// Trained is a problem with the weights that training gave.
type Trained struct {
	*Problem
	start, weights []float32
	curve          []curvePoint // without its last point, which is the report's
}

// Run trains the network, and calls stepped after each step.
func (p *Problem) Run(ctx context.Context, stepped func()) (*Trained, error) {
	runtime.GC() // the file's table is garbage by now, and would set the pace of collections
	threads := kernels.Threads(p.threads)
	risk, err := sgd.NewRisk(p.network, p.train.Data, threads)
	if err != nil {
		return nil, err
	}
	ensemble := settings.Ensemble[float32](p.recipe, p.network.Dim())
	ensemble.Objective = risk
	if p.from != nil {
		ensemble.Start = p.from.Weights
	} else {
		ensemble.InitScale = *p.settings.InitScale
		ensemble.DrawStart = func(w []float32, s kernels.Stream) { sgd.RandomWeights(p.network, w, s, threads) }
	}
	t := &Trained{Problem: p}
	pointEvery := p.stepsPerEpoch * (1 + (*p.settings.Epochs-1)/curvePoints)
	var curveErr error
	outcomes, err := ensemble.Run(ctx, p.settings.Round, 1, func(_, step int, w []float32) bool {
		if step == 0 {
			t.start = slices.Clone(w)
		} else {
			stepped()
		}
		if step%pointEvery == 0 && step < ensemble.Steps {
			curveErr = t.addPoint(step, w)
		}
		return curveErr == nil
	}, threads)
	if err := cmp.Or(err, curveErr); err != nil {
		return nil, err
	}
	if outcomes[0].Diverged {
		return nil, fmt.Errorf("training diverged at step %d of %d: lower --rate from %.3g, or set --box",
			outcomes[0].Steps, ensemble.Steps, *p.settings.Rate)
	}
	t.weights = outcomes[0].Weights
	return t, nil
}
