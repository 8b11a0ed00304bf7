package sgd

import (
	"cmp"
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
	// Tail, unless 0, replaces each standard normal behind U by an independent
	// Student's t of so many degrees of freedom. Its variance is Tail/(Tail - 2)
	// times as large, and infinite up to 2. It does not go with [Matched].
	Tail float64
}

// Minibatch steps by -η times the mean gradient of Size examples, drawn with
// replacement.
type Minibatch struct {
	Size int
	// Reshuffle draws without replacement instead: it goes through all examples in a
	// random order, and then through another. A batch may span two such epochs. Size
	// must then be at most the number of examples.
	Reshuffle bool
}

// SGLD is stochastic gradient Langevin dynamics: it adds √(2η/β)·N(0, I) to the
// step of [Minibatch].
type SGLD struct {
	Size int
	// Beta gives the inverse temperature β for a step's rate. It must be positive
	// and depend on the rate alone, and is called concurrently.
	Beta func(rate float64) float64
	// Reshuffle draws the examples without replacement, as in [Minibatch].
	Reshuffle bool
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
	parts, err := covariance.parts(dim, g.M)
	if parts.noise.Tail = g.Tail; g.Tail != 0 && parts.sampling.MatchedM > 0 {
		return parts, errors.New("sgd: Matched noise takes no Tail, since it stands for the noise of minibatches")
	}
	return parts, cmp.Or(err, checkSize("the rule's Tail", g.Tail))
}

// largestBatch keeps a step's draws within an int on every platform.
const largestBatch = 1 << 26

func (m Minibatch) parts(int) (ruleParts, error) {
	if m.Size < 1 || m.Size > largestBatch {
		return ruleParts{}, fmt.Errorf("sgd: the rule's Size is %d; it must be from 1 to %d", m.Size, largestBatch)
	}
	return ruleParts{sampling: sampler.Spec{Batch: m.Size, Reshuffle: m.Reshuffle}}, nil
}

func (s SGLD) parts(dim int) (ruleParts, error) {
	if s.Beta == nil {
		return ruleParts{}, errors.New("sgd: SGLD has no Beta")
	}
	parts, err := Minibatch{Size: s.Size, Reshuffle: s.Reshuffle}.parts(dim)
	parts.noise.Beta = s.Beta
	return parts, err
}
