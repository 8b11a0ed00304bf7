// Package lanczos finds the largest eigenvalue of a symmetric matrix that is known
// only by its products, with the same bits on every machine.
package lanczos

import (
	"fmt"
	"math"

	"github.com/basin/basin/internal/tridiagonal"
	"github.com/basin/basin/kernels"
)

const (
	mostSteps = 2000
	// The iteration goes on until an eigenvalue this far above its estimate,
	// relative to the matrix's norm, could stay hidden from only a share missChance
	// of all start vectors.
	margin, missChance = 1e-3, 1e-4
)

// Largest is the largest eigenvalue of a matrix of size n, to within about
// tolerance times its norm, or NaN if a product is not finite. It keeps only three
// vectors: the loss of their orthogonality repeats eigenvalues, but moves none.
func Largest(n int, tolerance float64, multiply func(dst, v []float64) error) (float64, error) {
	previous, current, next := make([]float64, n), make([]float64, n), make([]float64, n)
	kernels.Normal(current, kernels.Stream{}, 0, kernels.Threads(1))
	divide(current, math.Sqrt(dot(current, current)))
	goal := tridiagonal.Goal{Residual: tolerance, Margin: margin, InverseWeight: float64(n) * (2 / math.Pi / (missChance * missChance))}
	var alphas, betas []float64
	var shifted tridiagonal.Matrix
	beta, bound := 0.0, 0.0
	for range mostSteps {
		if err := multiply(next, current); err != nil {
			return 0, err
		}
		subtract(next, beta, previous)
		alpha := dot(next, current)
		subtract(next, alpha, current)
		length := math.Sqrt(dot(next, next))
		if bound, beta = max(bound, math.Abs(alpha)+beta+length), length; !(bound <= math.MaxFloat64) {
			return math.NaN(), nil
		}
		if bound == 0 {
			return 0, nil
		}
		// The tests of convergence want eigenvalues of one sign and size, so these go from 1 to 3.
		alphas, betas = append(alphas, alpha), append(betas, beta)
		shifted.Reset()
		for j := range alphas {
			shifted.Extend(alphas[j]/bound+2, betas[j]/bound)
		}
		if shifted.Meets(goal) {
			return (shifted.Top() - 2) * bound, nil
		}
		divide(next, beta)
		previous, current, next = current, next, previous
	}
	return 0, fmt.Errorf("sgd: the largest eigenvalue has not converged in %d steps", mostSteps)
}

func dot(x, y []float64) (sum float64) {
	for i := range x {
		sum += float64(x[i] * y[i])
	}
	return sum
}

func subtract(x []float64, multiple float64, y []float64) {
	for i := range x {
		x[i] -= float64(multiple * y[i])
	}
}

func divide(x []float64, by float64) {
	for i := range x {
		x[i] /= by
	}
}
