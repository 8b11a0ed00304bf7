package sgd

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/basin/basin/kernels"
)

// An Optimizer turns gradients into steps: [Momentum], [Adam] or an
// [OptimizerFunc]. Below, η is the step's rate and g the gradient that the [Rule]
// gives: a minibatch's, or under [Gaussian] ∇R(w) - U/√M. The result is clamped to
// the box, which leaves the optimizer's state as it is.
type Optimizer interface {
	validate() error
	// value lets a pointer to an optimizer stand for it, as one to a Rule does.
	value() Optimizer
}

// Momentum is that of PyTorch's SGD, without dampening. From v = 0, a step sets v
// to Beta·v + g and moves by -η·v, or with Nesterov by -η·(g + Beta·v).
type Momentum struct {
	Beta     float64 // usually 0.9
	Nesterov bool
}

// Adam is PyTorch's AdamW. It keeps running means of g and g², which fade by Beta1
// and Beta2 and are corrected for their start at 0, and moves by
// -η·mean(g)/(√mean(g²) + Epsilon). No field has a default. The usual values are
//
//	Adam{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}
//
// A step has the bits of [kernels.AdamStep], with the step's rate for its Rate and
// the ensemble's WeightDecay for its Decay.
type Adam struct{ Beta1, Beta2, Epsilon float64 }

// An OptimizerFunc is the caller's own [Optimizer]. It is called once for each
// replica, concurrently, and the replica's state lives in the [Update] that it
// returns, which must not be nil. The gradients are still computed for many
// replicas at once.
type OptimizerFunc[T kernels.Float] func(replica int) Update[T]

// An Update changes the weights w in place, by one step. Steps count from 0. grad
// already includes the noise and the weight decay. The Update may overwrite grad,
// and must keep neither slice.
type Update[T kernels.Float] func(step int, rate float64, w, grad []T)

func (m Momentum) value() Optimizer         { return m }
func (a Adam) value() Optimizer             { return a }
func (f OptimizerFunc[T]) value() Optimizer { return f }

func (m Momentum) validate() error {
	if m.Nesterov && m.Beta == 0 {
		return errors.New("sgd: Nesterov momentum needs a positive Beta")
	}
	return checkFraction("Momentum's Beta", m.Beta)
}

func (a Adam) validate() error {
	if !(a.Epsilon > 0) || math.IsInf(a.Epsilon, 0) {
		return fmt.Errorf("sgd: Adam's Epsilon is %v; it must be finite and positive. No field has a default: the usual values are Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8", a.Epsilon)
	}
	return cmp.Or(checkFraction("Adam's Beta1", a.Beta1), checkFraction("Adam's Beta2", a.Beta2))
}

func (f OptimizerFunc[T]) validate() error {
	if f == nil {
		return errors.New("sgd: the OptimizerFunc is nil")
	}
	return nil
}

func checkFraction(name string, x float64) error {
	if !(x >= 0 && x < 1) {
		return fmt.Errorf("sgd: %s is %v; it must be at least 0 and below 1", name, x)
	}
	return nil
}
