package noise

import (
	"context"
	"fmt"
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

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
			vecmath.AddScaled(asm.Best(), rest.Row(i), -x, pivotColumn)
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
