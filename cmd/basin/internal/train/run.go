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
	epochs         int // 0 if the weights are the linear model's
	start, weights []float32
	curve          []curvePoint // without its last point, which is the report's
}

// Steps is the length of the run that gave the weights.
func (t *Trained) Steps() int { return t.epochs * t.stepsPerEpoch }

// Run trains the network, and calls stepped at each step.
func (p *Problem) Run(ctx context.Context, stepped func()) (*Trained, error) {
	runtime.GC() // the file's table is garbage by now, and would set the pace of collections
	epochs, err := p.chooseEpochs(ctx, stepped)
	if err != nil {
		return nil, err
	}
	t := &Trained{Problem: p, epochs: epochs}
	if epochs > 0 {
		return t, t.descend(ctx, stepped)
	}
	linear, err := p.fitLinear(p.train)
	if err != nil {
		return nil, err
	}
	t.weights = p.asNetwork(linear)
	t.start = t.weights
	return t, nil
}

// descend trains on all the training rows, and draws the learning curve.
func (t *Trained) descend(ctx context.Context, stepped func()) error {
	if t.from != nil {
		t.start = t.from.Weights
	}
	rows, start := t.train, t.start
	if *t.settings.Tune {
		rows, start = t.scaling.apply(t.train, nil), t.folded(t.start, t.scaling.inverse())
	}
	pointEvery := t.stepsPerEpoch * (1 + (t.epochs-1)/curvePoints)
	w, err := t.fit(ctx, rows, t.epochs, start, func(step int, w []float32) error {
		stepped()
		if step%pointEvery != 0 || step == t.Steps() {
			return nil
		}
		w = t.folded(w, t.scaling)
		if t.start == nil {
			t.start = slices.Clone(w)
		}
		return t.addPoint(step, w)
	})
	t.weights = t.folded(w, t.scaling)
	return err
}

// folded is w with the scaling in its first layer. It leaves w as it is.
func (p *Problem) folded(w []float32, s scaling) []float32 {
	if w != nil && s.scales != nil {
		w = slices.Clone(w)
		s.fold(sgd.Layers(p.network, w)[0])
	}
	return w
}

// fit trains from start, or from random weights if that is nil, and shows observe the weights from step 0 on.
func (p *Problem) fit(
	ctx context.Context, e examples, epochs int, start []float32, observe func(step int, w []float32) error,
) ([]float32, error) {
	threads := kernels.Threads(p.threads)
	risk, err := p.risk(p.network, e)
	if err != nil {
		return nil, err
	}
	recipe := p.recipeFor(epochs)
	if recipe.Reshuffles() {
		recipe.M = min(recipe.M, float64(e.X.Rows)) // a fold may leave fewer rows than a batch
	}
	ensemble := settings.Ensemble[float32](recipe, p.network.Dim())
	ensemble.Objective, ensemble.Start = risk, start
	if start == nil {
		ensemble.InitScale = *p.settings.InitScale
		ensemble.DrawStart = func(w []float32, s kernels.Stream) { sgd.RandomWeights(p.network, w, s, threads) }
	}
	var observerErr error
	outcomes, err := ensemble.Run(ctx, p.settings.Round, 1, func(_, step int, w []float32) bool {
		observerErr = observe(step, w)
		return observerErr == nil
	}, threads)
	if err := cmp.Or(err, observerErr); err != nil {
		return nil, err
	}
	if outcomes[0].Diverged {
		return nil, fmt.Errorf("training diverged at step %d of %d: lower --rate from %.3g, or set --box",
			outcomes[0].Steps, ensemble.Steps, *p.settings.Rate)
	}
	return outcomes[0].Weights, nil
}
