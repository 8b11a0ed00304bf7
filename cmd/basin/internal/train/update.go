package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/basin/basin/sgd"
)

// The values of Update.Optimizer, and those of Sampling and Decay that are not the default.
const (
	momentum = "momentum"
	nesterov = "nesterov"
	adam     = "adam"

	reshuffle = "reshuffle"
	cosine    = "cosine"
)

// Update is the settings that vary how a step is taken. They mean what the keys of basin run do.
type Update struct {
	Optimizer   string   `json:"optimizer" default:"sgd" enum:"sgd,momentum,nesterov,adam" placeholder:"NAME" help:"sgd, momentum, nesterov or adam, as in PyTorch (default: ${default})."`
	Momentum    *float64 `json:"momentum,omitempty" placeholder:"X" help:"Of momentum and nesterov (default: 0.9)."`
	Beta1       *float64 `json:"beta1,omitempty" name:"beta1" placeholder:"X" help:"Of Adam's mean gradient (default: 0.9)."`
	Beta2       *float64 `json:"beta2,omitempty" name:"beta2" placeholder:"X" help:"Of Adam's mean squared gradient (default: 0.999)."`
	AdamEpsilon *float64 `json:"adam_epsilon,omitempty" placeholder:"X" help:"Added to the root of that mean (default: 1e-8)."`
	WeightDecay float64  `json:"weight_decay" placeholder:"X" help:"This times the weights is added to the gradient; under Adam it is decoupled (default: 0)."`
	Sampling    string   `json:"sampling" default:"replacement" enum:"replacement,reshuffle" placeholder:"NAME" help:"Draw batches with replacement, or reshuffle the rows in each epoch (default: ${default})."`
	Tail        float64  `json:"tail,omitempty" placeholder:"X" help:"Degrees of freedom of Student-t noise, under the gaussian rule (default: 0, for Gaussian noise)."`
	Decay       string   `json:"decay" default:"power" enum:"power,cosine" placeholder:"NAME" help:"How the rate falls: power, late in the run, or cosine, over all of it (default: ${default})."`
	Warmup      int      `json:"warmup" placeholder:"STEPS" help:"Steps over which the rate rises at the start (default: 0)."`
}

func (u Update) hasMomentum() bool { return u.Optimizer == momentum || u.Optimizer == nesterov }

func (u Update) checkCombination(rule string) error {
	switch {
	case rule == sgld && (u.hasMomentum() || u.Optimizer == adam):
		return fmt.Errorf("--optimizer %s does not go with --rule sgld, whose noise is sized for plain steps", u.Optimizer)
	case u.Momentum != nil && !u.hasMomentum():
		return errors.New("--momentum is for --optimizer momentum or nesterov")
	case cmp.Or(u.Beta1, u.Beta2, u.AdamEpsilon) != nil && u.Optimizer != adam:
		return errors.New("--beta1, --beta2 and --adam-epsilon are for --optimizer adam")
	case u.Optimizer == nesterov && u.Momentum != nil && *u.Momentum == 0:
		return errors.New("--optimizer nesterov needs a --momentum above 0")
	case u.Sampling == reshuffle && rule == gaussian:
		return errors.New("--sampling reshuffle is for --rule minibatch or sgld")
	case u.Tail != 0 && rule != gaussian:
		return errors.New("--tail is for --rule gaussian")
	}
	return nil
}

func (u Update) checkRanges() error {
	within := func(flag string, x *float64, lowest, below float64) error {
		if x != nil && !(lowest <= *x && *x < below) {
			return fmt.Errorf("--%s must be from %v to below %v", flag, lowest, below)
		}
		return nil
	}
	return cmp.Or(
		within("momentum", u.Momentum, 0, 1), within("beta1", u.Beta1, 0, 1), within("beta2", u.Beta2, 0, 1),
		within("adam-epsilon", u.AdamEpsilon, 1e-30, 1e6), within("weight-decay", &u.WeightDecay, 0, 1e6),
		within("tail", &u.Tail, 0, 1e6), within("warmup", new(float64(u.Warmup)), 0, math.MaxInt32),
	)
}

// fill sets the optimizer's own defaults, which are PyTorch's usual ones.
func (u *Update) fill() {
	if u.hasMomentum() {
		u.Momentum = cmp.Or(u.Momentum, new(0.9))
	} else if u.Optimizer == adam {
		u.Beta1, u.Beta2, u.AdamEpsilon = cmp.Or(u.Beta1, new(0.9)), cmp.Or(u.Beta2, new(0.999)), cmp.Or(u.AdamEpsilon, new(1e-8))
	}
}

// rateLike returns the optimizer's default rate, given that of plain steps.
func (u Update) rateLike(plain float64) float64 {
	const adamRate = 1e-3 // its steps do not grow with the gradient
	if u.hasMomentum() {
		return plain * (1 - *u.Momentum) // the velocity sums 1/(1 - momentum) gradients
	} else if u.Optimizer == adam {
		return adamRate
	}
	return plain
}

func (u Update) optimizer() sgd.Optimizer {
	if u.hasMomentum() {
		return sgd.Momentum{Beta: *u.Momentum, Nesterov: u.Optimizer == nesterov}
	} else if u.Optimizer == adam {
		return sgd.Adam{Beta1: *u.Beta1, Beta2: *u.Beta2, Epsilon: *u.AdamEpsilon}
	}
	return nil
}
