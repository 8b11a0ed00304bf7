package norms

import (
	"errors"
	"fmt"
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanesym"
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
	// Residual·Value of Value. The direct method, which has only rounding, gives 0.
	Residual float64
	// Iterations counts the products with AᵀA. The direct method takes none.
	Iterations int
}

// Spectral returns the largest singular value of a, from below. If the error is nil, the value
// is within the [Tolerance] of it.
//
// With a side of at most 64, the method is direct, and right to within rounding. A larger matrix
// gets the Lanczos iteration, whose chance of missing the largest value is under one in a
// million. [SpectralUpper] leaves nothing to chance.
//
// The error is [ErrNotFinite], or wraps [ErrNotConverged].
func Spectral[T kernels.Float](a kernels.Matrix[T], opts ...Option) (Estimate, error) {
	w, s := workspaces.Get(), resolve[T](opts)
	defer workspaces.Put(w)
	result, err := spectral(w, checked("a", a), &s, false)
	return result.unscaled(), err
}

// A scaledEstimate is the Estimate of a matrix that was divided as its magnitude says.
type scaledEstimate struct {
	Estimate
	magnitude
}

func (e scaledEstimate) unscaled() Estimate {
	e.Value = e.unscale(e.Value)
	return e.Estimate
}

func (m magnitude) check() error {
	if !m.finite() {
		return ErrNotFinite
	}
	return nil
}

// spectral chooses the method, by the shape alone. With vectors, and unless the value is 0, it
// leaves multiples of the right and left singular vectors in w.exact.x and w.exact.t.
func spectral[T kernels.Float](w *workspace, a asm.Matrix[T], s *settings, vectors bool) (scaledEstimate, error) {
	if min(a.Rows, a.Cols) > lanesym.MaxOrder {
		return iterate(w, a, s)
	}
	return solveDirectly(w, a, s, vectors)
}

// StableRank returns the squared ratio of the Frobenius norm to the spectral
// norm, which is between 1 and the rank, and 0 for a zero matrix. Its options and
// errors are those of [Spectral].
func StableRank[T kernels.Float](a kernels.Matrix[T], opts ...Option) (float64, error) {
	w, s := workspaces.Get(), resolve[T](opts)
	defer workspaces.Put(w)
	e, err := spectral(w, checked("a", a), &s, false)
	if e.Value == 0 {
		return 0, err
	}
	return min(max(e.total/(e.Value*e.Value), 1), float64(min(a.Rows, a.Cols))), err
}

// Rescale multiplies a, in place, so that its spectral norm is target, and
// returns the norm that it had. It panics unless target is from 0 to the largest
// value of T. Besides the errors of [Spectral], it fails for a zero matrix and a
// positive target. After an error a is unchanged.
func Rescale[T kernels.Float](a kernels.Matrix[T], target float64, opts ...Option) (Estimate, error) {
	if !(target >= 0) || math.IsInf(float64(T(target)), 1) {
		panic(fmt.Sprintf("norms: target %g is not a non-negative, finite %T", target, T(0)))
	}
	w, s, m := workspaces.Get(), resolve[T](opts), checked("a", a)
	defer workspaces.Put(w)
	e, err := spectral(w, m, &s, false)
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
	if factor := target / e.Value; e.exponent == 0 && inRange[float64](factor) {
		matvec.Convert(p, a, factor, a)
		return
	}
	// The whole factor may be beyond float64, though the results are not.
	for i := range a.Rows {
		row := rowOf(a, i)
		for j, x := range row {
			row[j] = T(min(max(math.Ldexp(float64(x), -e.exponent)/e.Value, -1), 1) * target)
		}
	}
}
