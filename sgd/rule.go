package sgd

import (
	"errors"
	"fmt"

	"github.com/basin/basin/sgd/internal/noise"
	"github.com/basin/basin/sgd/internal/sampler"
)

// A Rule is how a step is taken: [Gaussian], [Minibatch] or [SGLD]. Below, η is
// the step's rate, and the result is clamped to the ensemble's box. An
// [Optimizer] changes the step, but not the gradient and noise that go into it.
type Rule interface {
	parts(dim int) (ruleParts, error)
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

// ruleParts is any rule: which examples a gradient is taken on, and what noise
// goes with it.
type ruleParts struct {
	sampling sampler.Spec
	noise    noise.Spec
}

func (g Gaussian) parts(dim int) (ruleParts, error) {
	if !(g.M > 0) {
		return ruleParts{}, fmt.Errorf("sgd: the rule's M is %v; it must be positive, or +Inf for no noise", g.M)
	}
	covariance := g.Covariance
	if covariance == nil {
		covariance = Isotropic(1)
	}
	return covariance.parts(dim, g.M)
}

// largestBatch keeps a step's draws within an int on every platform.
const largestBatch = 1 << 26

func (m Minibatch) parts(int) (ruleParts, error) {
	if m.Size < 1 || m.Size > largestBatch {
		return ruleParts{}, fmt.Errorf("sgd: the rule's Size is %d; it must be from 1 to %d", m.Size, largestBatch)
	}
	return ruleParts{sampling: sampler.Spec{Batch: m.Size}}, nil
}

func (s SGLD) parts(dim int) (ruleParts, error) {
	if s.Beta == nil {
		return ruleParts{}, errors.New("sgd: SGLD has no Beta")
	}
	parts, err := Minibatch{Size: s.Size}.parts(dim)
	parts.noise.Beta = s.Beta
	return parts, err
}
