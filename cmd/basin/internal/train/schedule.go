package train

import (
	"cmp"
	"fmt"
	"math"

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

// chooseSteps fills in the batch, the epochs and the rate.
func (p *Problem) chooseSteps() error {
	s, rows := &p.settings, p.train.X.Rows
	switch s.Rule {
	case gaussian:
		s.Batch = cmp.Or(s.Batch, new(defaultGaussianM))
	case sgld:
		s.Beta = cmp.Or(s.Beta, new(defaultBeta))
	}
	if rows >= largeRows {
		s.Batch = cmp.Or(s.Batch, new(largeBatch))
	}
	if s.Sampling == reshuffle {
		if s.Batch = cmp.Or(s.Batch, new(min(smallBatch, rows))); *s.Batch > rows {
			return fmt.Errorf("--sampling reshuffle needs --batch %d to be at most the %d training rows", *s.Batch, rows)
		}
	}
	s.Batch = cmp.Or(s.Batch, new(smallBatch))
	units := 0
	for _, width := range p.network.Widths {
		units += width
	}
	if s.Rule != gaussian && *s.Batch > maxValues/units {
		return fmt.Errorf("--batch %d is over the limit of %d for this network", *s.Batch, maxValues/units)
	}
	s.Epochs = cmp.Or(s.Epochs, new(max(fewestEpochs, min(wantedSteps/p.stepsPerEpoch(), mostExampleVisits/rows))))
	if *s.Epochs > math.MaxInt32/p.stepsPerEpoch() {
		return fmt.Errorf("%d epochs of %d steps are over the limit of %d steps", *s.Epochs, p.stepsPerEpoch(), math.MaxInt32)
	}
	if s.Warmup >= p.Steps() {
		return fmt.Errorf("--warmup %d must be under the run's %d steps", s.Warmup, p.Steps())
	}
	s.fill()
	s.Rate = cmp.Or(s.Rate, new(s.rateLike(p.defaultRate())))
	return nil
}

func (p *Problem) stepsPerEpoch() int {
	if p.settings.Rule == gaussian {
		return 1
	}
	return 1 + (p.train.X.Rows-1) / *p.settings.Batch
}

// Steps is the length of the run.
func (p *Problem) Steps() int { return *p.settings.Epochs * p.stepsPerEpoch() }

// defaultRate stays under the rate at which descent turns unstable, which falls
// as the inputs' mean squared length grows.
func (p *Problem) defaultRate() float64 {
	squaredLength := p.inputNorm * p.inputNorm / float64(p.train.X.Rows)
	if p.network.Loss == sgd.CrossEntropy {
		return min(0.2, 32/squaredLength)
	}
	return min(0.1, 1/squaredLength)
}

// schedule holds the rate for the first part of the run, and then lets it fall
// as 1/t to a small share of itself. A cosine falls from the warm-up to the end.
func (p *Problem) schedule() sgd.Schedule {
	const finalDivisor = 20
	s := p.settings
	if s.Decay == cosine {
		return sgd.Schedule{Rate: *s.Rate, Warmup: s.Warmup, Hold: s.Warmup, Tau: float64(p.Steps() - s.Warmup), Cosine: true}
	}
	hold := p.Steps() / 10 * 7
	return sgd.Schedule{Rate: *s.Rate, Warmup: s.Warmup, Hold: hold, Tau: float64(p.Steps()-hold) / (finalDivisor - 1), Gamma: 1}
}

func (p *Problem) rule() sgd.Rule {
	switch s := p.settings; s.Rule {
	case gaussian:
		return sgd.Gaussian{M: float64(*s.Batch), Tail: s.Tail}
	case sgld:
		return sgd.SGLD{Size: *s.Batch, Reshuffle: s.Sampling == reshuffle, Beta: func(float64) float64 { return *s.Beta }}
	default:
		return sgd.Minibatch{Size: *s.Batch, Reshuffle: s.Sampling == reshuffle}
	}
}
