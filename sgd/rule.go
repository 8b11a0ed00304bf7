package sgd

import (
	"errors"
	"fmt"
	"math"

	"github.com/basin/basin/kernels"
)

// A Rule is how a step is taken: [Gaussian], [Minibatch] or [SGLD]. Below, η is
// the step's rate, and the result is clamped to the ensemble's box.
type Rule interface {
	law(dim int) (law, error)
}

// Gaussian steps to w - η·∇R(w) + (η/√M)·U, with the full gradient and
// U ~ N(0, Covariance).
type Gaussian struct {
	// M only scales the noise. +Inf gives plain gradient descent.
	M float64
	// Covariance is the identity if nil.
	Covariance Covariance
}

// Minibatch steps by -η times the mean gradient of Size examples, drawn with
// replacement.
type Minibatch struct{ Size int }

// SGLD is stochastic gradient Langevin dynamics: it adds √(2η/β)·N(0, I) to the
// step of [Minibatch].
type SGLD struct {
	Size int
	// Beta gives the inverse temperature β for a step's rate. It is called
	// concurrently.
	Beta func(rate float64) float64
}

// A law is any rule, in the terms that a step works in.
type law struct {
	// batch is how many examples a step draws; with 0 it uses all.
	batch int
	// matched, unless 0, is the M of matched noise.
	matched float64
	// spread is what multiplies the noise at a rate, or nil if there is none.
	spread func(rate float64) float64
	// Standard normals are first multiplied by a square root of the covariance,
	// if one is set: diagonal is that root, and full is the covariance itself.
	diagonal []float64
	full     kernels.Matrix[float64]
}

// needsExamples reports whether the law works only on a network.
func (l law) needsExamples() bool { return l.batch > 0 || l.matched > 0 }

func (g Gaussian) law(dim int) (law, error) {
	if !(g.M > 0) {
		return law{}, fmt.Errorf("sgd: the rule's M is %v; it must be positive, or +Inf for no noise", g.M)
	}
	covariance := g.Covariance
	if covariance == nil {
		covariance = Isotropic(1)
	}
	l, err := covariance.noise(dim, g.M)
	if math.IsInf(g.M, 1) {
		l = law{full: l.full} // which is still checked
	}
	return l, err
}

// largestBatch keeps a step's draws within an int on every platform.
const largestBatch = 1 << 26

func (m Minibatch) law(int) (law, error) {
	if m.Size < 1 || m.Size > largestBatch {
		return law{}, fmt.Errorf("sgd: the rule's Size is %d; it must be from 1 to %d", m.Size, largestBatch)
	}
	return law{batch: m.Size}, nil
}

func (s SGLD) law(dim int) (law, error) {
	if s.Beta == nil {
		return law{}, errors.New("sgd: SGLD has no Beta")
	}
	l, err := Minibatch{s.Size}.law(dim)
	l.spread = func(rate float64) float64 { return math.Sqrt(2 * rate / s.Beta(rate)) }
	return l, err
}
