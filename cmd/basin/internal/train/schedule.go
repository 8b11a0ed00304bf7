package train

import (
	"cmp"
	"fmt"
	"math"

	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/sgd"
)

const (
	// Small data gets small batches, so that a few epochs still make enough steps.
	smallBatch, largeBatch = 16, 64
	largeRows              = 10_000
	// With the default rate, these keep the noise that a weight gathers over a
	// run of the default length well under the size of the weights.
	defaultGaussianM = 4096
	defaultBeta      = 1e5

	fewestEpochs = 10
	// Small data gets more epochs, to make this many steps.
	wantedSteps = 6000
	// Under the gaussian rule every step is an epoch, so large data gets fewer.
	mostExampleVisits = 20_000_000
)

// chooseSteps fills in the batch and the epochs for so many training rows, and makes the recipe, but for its rate.
func (p *Problem) chooseSteps(rows int) (err error) {
	s := &p.settings
	batch := smallBatch
	switch {
	case s.Rule == gaussian:
		batch = defaultGaussianM
	case rows >= largeRows:
		batch = largeBatch
	case s.Sampling == "reshuffle":
		batch = min(smallBatch, rows)
	}
	s.Batch, p.stepsPerEpoch = cmp.Or(s.Batch, &batch), 1
	if s.Rule != gaussian {
		p.stepsPerEpoch += (rows - 1) / *s.Batch
	}
	if s.Rule == sgld {
		s.Beta = cmp.Or(s.Beta, new(defaultBeta))
	}
	s.Epochs = cmp.Or(s.Epochs, new(max(fewestEpochs, min(wantedSteps/p.stepsPerEpoch, mostExampleVisits/rows))))
	if *s.Epochs > math.MaxInt32/p.stepsPerEpoch {
		return fmt.Errorf("%d epochs of %d steps are over the limit of %d steps",
			*s.Epochs, p.stepsPerEpoch, math.MaxInt32)
	}
	if steps := *s.Epochs * p.stepsPerEpoch; s.Warmup >= steps {
		return fmt.Errorf("--warmup %d must be under the run's %d steps", s.Warmup, steps)
	}
	if *s.Tune && s.Optimizer == "adam" {
		s.WeightDecay = cmp.Or(s.WeightDecay, new(p.tunedDecay()))
	}
	if p.recipe, err = s.recipe(); err != nil {
		return err
	}
	s.record(p.recipe)
	p.recipe.M = float64(*s.Batch)
	return inFlags(p.recipeFor(*s.Epochs).CheckRecipe(rows))
}

// defaultInitScale is small for a tuned regression, which then fits less of the noise. From so small a
// start, Adam's first steps could switch off every unit that speaks for a rare class.
func (p *Problem) defaultInitScale() float64 {
	if *p.settings.Tune && p.settings.Task == regression {
		return 0.5
	}
	return 1
}

// tunedDecay is Adam's weight decay. Like a prior, it counts for less as the rows grow in number. Its use
// is to silence the inputs that do not matter, and with few inputs it would only flatten the fit.
func (p *Problem) tunedDecay() float64 {
	inputs := min(p.encoding.Inputs()-1, 10)
	return float64(inputs*inputs) / float64(len(p.seen.hashes))
}

// recipeFor fits the schedule to a length. The rate is held for the first part of the run, and then
// falls as 1/t to a small share of itself. A cosine falls from the warm-up to the end.
func (p *Problem) recipeFor(epochs int) settings.Settings {
	const finalDivisor = 20
	r := p.recipe
	r.Steps = epochs * p.stepsPerEpoch
	r.Hold = r.Steps / 10 * 7
	if r.Decay == "cosine" {
		r.Hold = r.Warmup
	}
	r.Tau, r.Gamma = float64(r.Steps-r.Hold)/(finalDivisor-1), 1
	return r
}

// defaultRate stays under the rate at which descent turns unstable, which falls
// as the inputs' mean squared length grows.
func (p *Problem) defaultRate() float64 {
	// Adam's steps do not grow with the gradient. Each moves every weight by about the rate.
	adamRate := ifTuned(p.settings, min(0.01, 1/math.Sqrt(float64(p.network.Dim()))), 1e-3)
	squaredLength := p.inputNorm * p.inputNorm / float64(p.train.X.Rows)
	if *p.settings.Tune {
		squaredLength = 1 + float64(tunedDeviation*tunedDeviation*float64(p.train.X.Cols-1))
	}
	rate := min(0.1, 1/squaredLength)
	if p.network.Loss == sgd.CrossEntropy {
		rate = min(0.2, 32/squaredLength)
	}
	if p.recipe.HasMomentum() {
		return rate * (1 - p.recipe.Momentum) // the velocity sums 1/(1 - momentum) gradients
	} else if p.recipe.Method == "adam" {
		return adamRate
	}
	return rate
}
