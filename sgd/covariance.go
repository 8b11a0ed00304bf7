package sgd

import (
	"context"
	"fmt"
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// A Covariance is that of [Gaussian]'s noise: [Isotropic], [Diagonal], [Full]
// or [Matched].
type Covariance interface {
	noise(dim int, m float64) (law, error)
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

// scaled is independent noise of the given variance over m.
func scaled(variance, m float64) law {
	if variance == 0 {
		return law{}
	}
	factor := math.Sqrt(variance / m)
	return law{spread: func(rate float64) float64 { return rate * factor }}
}

func (c Isotropic) noise(_ int, m float64) (law, error) {
	return scaled(float64(c), m), checkSize("the Isotropic variance", float64(c))
}

func (c Matched) noise(_ int, m float64) (law, error) {
	l := scaled(c.Ridge, m)
	l.matched = m
	return l, checkSize("the Matched covariance's Ridge", c.Ridge)
}

func (c Diagonal) noise(dim int, m float64) (law, error) {
	if len(c) != dim {
		return law{}, fmt.Errorf("sgd: the Diagonal covariance has %d variances for %d weights", len(c), dim)
	}
	l := scaled(1, m)
	for _, variance := range c {
		if err := checkSize("a variance of the Diagonal covariance", variance); err != nil {
			return law{}, err
		}
		l.diagonal = append(l.diagonal, math.Sqrt(variance))
	}
	return l, nil
}

func (c Full) noise(dim int, m float64) (law, error) {
	g := kernels.Matrix[float64](c)
	if g.Rows != dim || g.Cols != dim {
		return law{}, fmt.Errorf("sgd: the Full covariance is %d×%d for %d weights", g.Rows, g.Cols, dim)
	}
	if err := checkMatrix("the Full covariance", g); err != nil {
		return law{}, err
	}
	if err := checkEntries("the Full covariance", g, asm.Generic); err != nil {
		return law{}, err
	}
	l := scaled(1, m)
	l.full = g
	return l, nil
}

// covarianceTolerance is how far an entry may be from that of a true covariance,
// relative to the geometric mean of its two variances. It lets through a matrix
// that was computed in float32.
const covarianceTolerance = 1e-5

// squareRoot finds R with R·Rᵀ = g, by Cholesky's method with the largest
// remaining share of a variance as each pivot, which is stable for a singular g
// too. LAPACK's would not have the same bits everywhere.
func squareRoot(ctx context.Context, g kernels.Matrix[float64]) (kernels.Matrix[float64], error) {
	n := g.Rows
	root, rest := kernels.NewMatrix[float64](n, n), kernels.NewMatrix[float64](n, n)
	for i := range n {
		copy(rest.Row(i), g.Row(i))
	}
	pivotColumn := make([]float64, n)
	for k := range n {
		pivot := choosePivot(rest, g)
		if pivot < 0 {
			break
		}
		size := math.Sqrt(rest.At(pivot, pivot))
		for i := range n {
			pivotColumn[i] = rest.At(i, pivot) / size
			root.Set(i, k, pivotColumn[i])
		}
		for i, x := range pivotColumn {
			if ctx.Err() != nil {
				return root, context.Cause(ctx)
			}
			vecmath.Map(asm.Best(), vecmath.MulAdd, rest.Row(i), pivotColumn, []float64{-x}, rest.Row(i))
		}
	}
	for i := range n {
		for j, x := range rest.Row(i) {
			if !(math.Abs(x) <= covarianceTolerance*math.Sqrt(g.At(i, i))*math.Sqrt(g.At(j, j))) {
				return root, fmt.Errorf("sgd: the Full covariance is not symmetric and positive semidefinite: see row %d, column %d", i, j)
			}
		}
	}
	return root, nil
}

// choosePivot is -1 once all that is left is rounding error.
func choosePivot(rest, g kernels.Matrix[float64]) int {
	pivot, largest := -1, covarianceTolerance/16
	for i := range g.Rows {
		if share := rest.At(i, i) / g.At(i, i); g.At(i, i) > 0 && share > largest {
			pivot, largest = i, share
		}
	}
	return pivot
}
