package norms

import (
	"errors"
	"fmt"
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/kernels"
)

var (
	// ErrNotFinite says that a matrix has a NaN or infinite entry.
	ErrNotFinite = errors.New("norms: the matrix has a NaN or infinite entry")
	// ErrNotConverged says that a spectral norm did not reach its tolerance.
	// The result that comes with it is the best estimate.
	ErrNotConverged = errors.New("norms: the spectral norm did not converge")
)

// An Estimate is an approximation of a spectral norm.
type Estimate struct {
	// Value is, apart from rounding, no more than the spectral norm.
	Value float64
	// Residual is ‖Aᵀu − σv‖/σ for the last unit vector v that was multiplied,
	// where Av = σu and u is a unit vector. A singular value lies within about
	// Residual·Value of Value.
	Residual float64
	// Iterations counts the products with AᵀA.
	Iterations int
}

// Spectral returns the largest singular value of a, from below. It runs the
// Lanczos iteration on AᵀA from a fixed pseudo-random vector until the residual
// is within the [Tolerance].
//
// The value is then within the tolerance of a singular value. That is the
// largest, unless the top ones lie within 100 tolerances of each other, when it
// may be any of them. A matrix that was not built from the start vector has a
// chance of about 1e-4, at worst, of hiding a larger one; [SpectralUpper] leaves
// nothing to chance.
//
// The error is [ErrNotFinite], or wraps [ErrNotConverged].
func Spectral[T kernels.Float](a kernels.Matrix[T], opts ...Option) (Estimate, error) {
	w, s := borrowWorkspace(), resolve[T](opts)
	defer w.release()
	result, err := spectral(w, checked("a", a), &s)
	return result.unscaled(), err
}

// A scaledEstimate is the Estimate of a matrix times its magnitude's scale.
type scaledEstimate struct {
	Estimate
	magnitude
}

func (e scaledEstimate) unscaled() Estimate {
	e.Value /= e.scale
	return e.Estimate
}

const (
	// Most steps are taken in float32, which halves the memory they read, where
	// the matrix is large enough to gain and the tolerance is loose enough.
	minRoughEntries   = 1 << 11
	minRoughTolerance = 5e-7
)

// spectral leaves, unless the value is 0, the right singular vector in w.exact.x
// and A times it in w.exact.t.
func spectral[T kernels.Float](w *workspace, a asm.Matrix[T], s *settings) (scaledEstimate, error) {
	startRough := a.Rows*a.Cols >= minRoughEntries && s.tolerance >= minRoughTolerance
	var rounded asm.Matrix[float32]
	if startRough && !isFloat32[T]() {
		rounded = reshape(&w.roughMatrix, a.Rows, a.Cols)
	}
	e := scaledEstimate{magnitude: measureAndRound(w, a, rounded, s)}
	if !e.finite() {
		return e, ErrNotFinite
	}
	if e.squares == 0 {
		return e, nil
	}
	exact := newGram(&w.exact, a, e.scale, s)
	// Whichever way the vector was found, the result is measured on A itself.
	confirm := func(steps int, converged bool) bool {
		normalize(s.path, exact.x)
		exact.apply(exact.x)
		theta, residual := exact.rayleigh()
		e.Estimate = Estimate{Value: math.Sqrt(theta), Residual: residual, Iterations: e.Iterations + steps + 1}
		return converged && residual <= s.tolerance
	}

	if startRough {
		rough := newGram(&w.rough, roughMatrix(w, a, e.magnitude, s), 1, s)
		steps, converged := rough.lanczos(&w.tridiagonal, s.tolerance, s.maxIterations-1)
		setScaled(s.path, exact.x, 1, rough.x)
		if confirm(steps, converged) {
			return e, nil
		}
	}
	// Starting afresh needs as many steps again.
	if left := s.maxIterations - e.Iterations; left > e.Iterations {
		if confirm(exact.lanczos(&w.tridiagonal, s.tolerance, left-1)) {
			return e, nil
		}
	}
	return e, fmt.Errorf("%w: residual %.3g after %d iterations, tolerance %g", ErrNotConverged, e.Residual, e.Iterations, s.tolerance)
}

// roughMatrix returns a multiple of a, rounded to float32 and well inside its
// range. If a is float64, w.roughMatrix must hold its rounded copy.
func roughMatrix[T kernels.Float](w *workspace, a asm.Matrix[T], m magnitude, s *settings) asm.Matrix[float32] {
	fits := m.scale == 1 && inRange[float32](m.squares)
	if fits && isFloat32[T]() {
		return sameType[float32](a)
	}
	rough := reshape(&w.roughMatrix, a.Rows, a.Cols)
	switch {
	case m.scale != 1:
		matvec.Convert(s.path, rough, m.scale, a)
		// The scale cannot be large enough for the smallest subnormals.
		if !inRange[float32](m.squares) {
			matvec.Convert(s.path, rough, inversePowerOfTwo(math.Sqrt(m.squares)), rough)
		}
	case !fits:
		matvec.Convert(s.path, rough, inversePowerOfTwo(math.Sqrt(m.squares)), a)
	}
	return rough
}

// StableRank returns the squared ratio of the Frobenius norm to the spectral
// norm, which is between 1 and the rank, and 0 for a zero matrix. Its options and
// errors are those of [Spectral].
func StableRank[T kernels.Float](a kernels.Matrix[T], opts ...Option) (float64, error) {
	w, s := borrowWorkspace(), resolve[T](opts)
	defer w.release()
	e, err := spectral(w, checked("a", a), &s)
	if e.Value == 0 {
		return 0, err
	}
	return min(max(e.squares/(e.Value*e.Value), 1), float64(min(a.Rows, a.Cols))), err
}

// Rescale multiplies a, in place, so that its spectral norm is target, and
// returns the norm that it had. It panics unless target is from 0 to the largest
// value of T. Besides the errors of [Spectral], it fails for a zero matrix and a
// positive target. After an error a is unchanged.
func Rescale[T kernels.Float](a kernels.Matrix[T], target float64, opts ...Option) (Estimate, error) {
	if !(target >= 0) || math.IsInf(float64(T(target)), 1) {
		panic(fmt.Sprintf("norms: target %g is not a non-negative, finite %T", target, T(0)))
	}
	w, s, m := borrowWorkspace(), resolve[T](opts), checked("a", a)
	defer w.release()
	e, err := spectral(w, m, &s)
	switch {
	case err != nil:
	case e.Value > 0:
		multiply(s.path, m, e, target)
	case target > 0:
		err = fmt.Errorf("norms: a zero matrix cannot be given the spectral norm %g", target)
	}
	return e.unscaled(), err
}

// multiply takes a from the estimated norm to the target.
func multiply[T kernels.Float](p asm.Path, a asm.Matrix[T], e scaledEstimate, target float64) {
	if factor := target / e.Value; e.scale == 1 && inRange[float64](factor) {
		matvec.Convert(p, a, factor, a)
		return
	}
	// The whole factor may be beyond float64, though the results are not.
	for i := range a.Rows {
		row := rowOf(a, i)
		for j, x := range row {
			row[j] = T(min(max(float64(x)*e.scale/e.Value, -1), 1) * target)
		}
	}
}
