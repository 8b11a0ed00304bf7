package sgd

import (
	"fmt"
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/noise"
)

// A Covariance is that of [Gaussian]'s noise: [Isotropic], [Diagonal], [Full]
// or [Matched].
type Covariance interface {
	parts(dim int, m float64) (ruleParts, error)
}

// Isotropic is a multiple of the identity.
type Isotropic float64

// Diagonal has a variance for each weight.
type Diagonal []float64

// Full is a symmetric, positive semidefinite matrix with a row for each weight.
type Full kernels.Matrix[float64]

// Matched is the covariance of the examples' gradients at the present weights,
// plus Ridge times the identity. With M examples to a batch, the steps then have
// the mean and covariance of [Minibatch]'s. No matrix is formed: example i
// counts 1/n + (zᵢ - z̄)/√(nM) in the gradient, for standard normal z.
type Matched struct{ Ridge float64 }

// isotropic is independent noise of the given variance over m.
func isotropic(variance, m float64) ruleParts {
	return ruleParts{noise: noise.Spec{Factor: math.Sqrt(variance / m)}}
}

func (c Isotropic) parts(_ int, m float64) (ruleParts, error) {
	return isotropic(float64(c), m), checkSize("the Isotropic variance", float64(c))
}

func (c Matched) parts(_ int, m float64) (ruleParts, error) {
	parts := isotropic(c.Ridge, m)
	if !math.IsInf(m, 1) {
		parts.sampling.MatchedM = m
	}
	return parts, checkSize("the Matched covariance's Ridge", c.Ridge)
}

func (c Diagonal) parts(dim int, m float64) (ruleParts, error) {
	parts := isotropic(1, m)
	parts.noise.Variances = c
	if len(c) != dim {
		return parts, fmt.Errorf("sgd: the Diagonal covariance has %d variances for %d weights", len(c), dim)
	}
	for _, variance := range c {
		if err := checkSize("a variance of the Diagonal covariance", variance); err != nil {
			return parts, err
		}
	}
	return parts, nil
}

func (c Full) parts(dim int, m float64) (ruleParts, error) {
	parts, g := isotropic(1, m), kernels.Matrix[float64](c)
	parts.noise.Covariance = g
	if g.Rows != dim || g.Cols != dim {
		return parts, fmt.Errorf("sgd: the Full covariance is %d×%d for %d weights", g.Rows, g.Cols, dim)
	}
	if err := checkMatrix("the Full covariance", g); err != nil {
		return parts, err
	}
	return parts, checkEntries("the Full covariance", g, asm.Best())
}
