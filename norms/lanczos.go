package norms

import (
	"fmt"
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/internal/tridiagonal"
	"github.com/basin/basin/kernels"
)

const (
	// A small residual puts the estimate near some singular value, but says nothing of a
	// larger one that the start vector nearly misses. So an iteration also waits until a value
	// beyond the tolerance could stay hidden from only a share missChance of all start
	// vectors. A call runs at most two. The proof takes the generator for random, and rounding for noise:
	//
	//  1. After k steps the Lanczos vectors are p₀(AᵀA)·x to pₖ(AᵀA)·x, for the start x and known
	//     polynomials pⱼ. They are orthonormal, so x's component c along an eigenvector with the
	//     eigenvalue λ obeys c²·Σpⱼ(λ)² ≤ 1.
	//  2. Above the estimate θ, every pⱼ grows with λ. The iteration stops only once
	//     Σpⱼ(λ)² ≥ 2n/(π·missChance²) at λ = θ·(1 + tolerance), where n is x's length. A miss
	//     therefore needs |c| ≤ missChance·√(π/2n).
	//  3. x is a normalised Gaussian vector, so the chance that |c| ≤ t is at most t·√(2n/π),
	//     whatever the matrix and its gaps.
	missChance = 4e-7

	// toleranceShare of the tolerance is the iteration's aim. The rest is room
	// for rounding, which its own estimates do not see.
	toleranceShare = 0.5

	// Most steps are taken in float32, which halves the memory they read, where
	// the tolerance is loose enough.
	minRoughTolerance = 5e-7
)

// iterate finds a's spectral norm by the Lanczos iteration. Unless that is 0, it leaves the
// right singular vector in w.exact.x, and a multiple of the left one in w.exact.t.
func iterate[T kernels.Float](w *workspace, a asm.Matrix[T], s *settings) (e scaledEstimate, err error) {
	startRough := s.tolerance >= minRoughTolerance
	var rounded asm.Matrix[float32]
	if startRough && !isFloat32[T]() {
		rounded = reshape(&w.roughMatrix, a.Rows, a.Cols)
	}
	a, e.magnitude = fit[float32](w, a, s, func(a asm.Matrix[T]) float64 {
		return sum(s.path, rowPass[T]{a: a, power: 2, rounded: rounded}.run(w, s))
	})
	if e.trivial() {
		return e, e.check()
	}
	// With a start that depends on every entry, no one direction is hidden in all matrices.
	// The exponent is left out, so that a power of two changes nothing.
	seed := math.Float64bits(e.total) << 12
	exact := newOperator(&w.exact, a, s)
	// Whichever way the vector was found, the result is measured on A itself.
	confirm := func(steps int, converged bool) bool {
		normalize(s.path, exact.x)
		exact.apply(exact.x)
		theta, residual := exact.rayleigh(exact.x, sumSquares(s.path, exact.x))
		e.Estimate = Estimate{Value: math.Sqrt(theta), Residual: residual, Iterations: e.Iterations + steps + 1}
		return converged && residual <= s.tolerance
	}

	if startRough {
		if isFloat32[T]() {
			rounded = sameType[float32](a)
		}
		if confirm(iterateRoughly(w, &exact, rounded, e.total, seed, s)) {
			return e, nil
		}
	}
	// Starting afresh needs as many steps again.
	if left := s.maxIterations - e.Iterations; left > e.Iterations {
		if confirm(exact.lanczos(&w.tridiagonal, seed, s.tolerance, left-1)) {
			return e, nil
		}
	}
	return e, fmt.Errorf("%w: residual %.3g after %d iterations, tolerance %g",
		ErrNotConverged, e.Residual, e.Iterations, s.tolerance)
}

// isOblong reports whether a's Gram matrix takes less time to form than it saves the iteration.
func isOblong(a asm.Matrix[float32]) bool {
	n, m := sides(a)
	return n <= maxOblongSide && m >= 2*n
}

const maxOblongSide = 512

// iterateRoughly finds exact.x in float32, from the rounded matrix a and the sum of its squares.
func iterateRoughly[T kernels.Float](
	w *workspace, exact *operator[T, float64], a asm.Matrix[float32], squares float64, seed uint64, s *settings,
) (steps int, converged bool) {
	oblong, roundings := isOblong(a), 0
	if oblong { // the Gram matrix has the shorter singular vectors, and the squared values
		roundings = gramRoundings(sides(a))
		a = wholeGram(w, &w.rough, a, s)
		matvec.Convert(s.path, a, math.Ldexp(1, -math.Ilogb(squares)), a)
	}
	rough := newOperator(&w.rough, a, s)
	steps, converged = rough.lanczos(&w.tridiagonal, seed, s.tolerance, s.maxIterations-1)
	if oblong {
		setFromGramVector(exact, rough.x)
	} else {
		setScaled(s.path, exact.x, 1, rough.x)
	}
	if !converged {
		return steps, false
	}
	// Sums of equal terms drift one way, and the Gram matrix's drift is squared with it. Two values
	// that are within their drifts of each other may have changed places, or hide a third.
	drift := float64(float64(2*roundings+rough.longestSum()) * epsilon[float32]())
	crowded := w.tridiagonal.CountAbove(float64(w.tridiagonal.Top()*(1-drift))) > 1
	return steps, !crowded
}

// lanczos runs at most limit steps of the Lanczos iteration on AᵀA from a random
// start, and leaves its best vector in g.x.
func (g *operator[T, V]) lanczos(
	tri *tridiagonal.Matrix, seed uint64, tolerance float64, limit int,
) (steps int, converged bool) {
	n := g.a.Cols
	goal := tridiagonal.Goal{
		Residual: toleranceShare * tolerance,
		Margin:   2 * toleranceShare * tolerance, // eigenvalues are squares
		// The component of a random unit vector along a given direction is
		// under c with probability at most c·√(2n/π).
		InverseWeight: float64(n) * (2 / math.Pi / (missChance * missChance)),
	}
	if limit == 0 {
		setRandom(g.path, g.x, seed)
		return 0, false
	}
	tri.Reset()
	basis := g.growBasis(1)
	setRandom(g.path, rowOf(basis, 0), seed)
	for rounding := 0.0; ; {
		g.apply(rowOf(basis, basis.Rows-1))
		alpha, beta := g.orthogonalize(basis)
		rounding = max(rounding, alpha*epsilon[V]()/2)
		tri.Extend(alpha, max(beta, rounding))
		converged = basis.Rows == n || tri.Meets(goal)
		if converged || basis.Rows == limit {
			break
		}
		if beta <= rounding { // what is left proves nothing, so a fresh direction takes its place
			setRandom(g.path, g.y, seed+uint64(basis.Rows))
			_, beta = g.orthogonalize(basis)
		}
		basis = g.growBasis(basis.Rows + 1)
		setScaled(g.path, rowOf(basis, basis.Rows-1), 1/beta, g.y)
	}
	setScaled(g.path, g.coefficients, 1, tri.TopVector())
	clear(g.x)
	matvec.Axpys(g.path, g.x, 1, basis, g.coefficients)
	return basis.Rows, converged
}

// growBasis returns a basis of k vectors that keeps the k-1 before.
func (g *operator[T, V]) growBasis(k int) asm.Matrix[V] {
	stride := lineStride[V](g.a.Cols)
	if k*stride > len(g.basis) {
		old := g.basis
		g.basis = asm.Aligned[V]((k + k/2) * stride)
		copy(g.basis, old)
	}
	if k > cap(g.coefficients) {
		g.coefficients = asm.Aligned[V](2 * k)
	}
	g.coefficients = g.coefficients[:k]
	return asm.Matrix[V]{Rows: k, Cols: g.a.Cols, Data: g.basis, Stride: stride}
}

// orthogonalize removes the basis from y. It returns y's component along the
// last vector, and the length of what is left.
func (g *operator[T, V]) orthogonalize(basis asm.Matrix[V]) (alpha, beta float64) {
	// Without rounding the last two vectors would do. Removing them first
	// leaves the pass over the whole basis only small amounts to remove.
	k := basis.Rows
	alpha = g.project(basis.RowRange(max(k-2, 0), k))
	for range 2 { // once more if that pass took most of y, for then its own rounding counts
		alpha += g.project(basis)
		beta = math.Sqrt(sumSquares(g.path, g.y))
		if beta*beta >= sumSquares(g.path, g.coefficients) {
			break
		}
	}
	return alpha, beta
}

// project removes orthonormal vectors from y and returns its component along
// the last.
func (g *operator[T, V]) project(vectors asm.Matrix[V]) float64 {
	components := g.coefficients[:vectors.Rows]
	clear(g.spare)
	matvec.GramStep(g.path, g.spare, components, vectors, g.y)
	addScaled(g.path, g.y, -1, g.spare)
	return float64(components[vectors.Rows-1])
}
