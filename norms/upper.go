package norms

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanesym"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/kernels"
)

// slacks are the relative amounts above the estimate at which a bound is tried.
// The last is also how closely a search must bracket the norm.
var slacks = [...]float64{0x1p-32, 0x1p-20, 0x1p-11}

// SpectralUpper returns a number that is certain to be at least the spectral
// norm of a, and is within 0.1% of it: usually within 1e-9.
//
// It proves a bound s by a Cholesky factorisation of s²I − AᵀA, and adds all
// that rounding can have hidden. With n the shorter side of a and m the longer,
// that takes about m·n² + n³/3 operations and 16·n² bytes. [Tolerance] and
// [MaxIterations] affect only the first guess. The only error is [ErrNotFinite].
func SpectralUpper[T kernels.Float](a kernels.Matrix[T], opts ...Option) (float64, error) {
	w, s, m := workspaces.Get(), resolve[T](opts), checked("a", a)
	defer workspaces.Put(w)
	var g asm.Matrix[float64]
	_, size := fit[float64](w, m, &s, func(a asm.Matrix[T]) (trace float64) {
		g = wholeGram(w, &w.exact, a, &s)
		for i := range g.Rows {
			trace += rowOf(g, i)[i]
		}
		return trace
	})
	if size.trivial() {
		return 0, size.check()
	}
	c := certifier{gram: g, factor: reshape(&w.factor, g.Rows, g.Cols), path: s.path, threads: s.threads}
	candidate := c.search(guessFromGram(w, g, s), math.Sqrt(size.total))
	bound := withRounding(candidate, size.total, g.Rows, max(m.Rows, m.Cols))

	unscaled := size.unscale(bound)
	if math.Ldexp(unscaled, -size.exponent) < bound { // a subnormal result was rounded down
		unscaled = math.Nextafter(unscaled, math.Inf(1))
	}
	return unscaled, nil
}

// guessFromGram is at most the spectral norm of the matrix whose Gram matrix is g.
func guessFromGram(w *workspace, g asm.Matrix[float64], s settings) float64 {
	if g.Rows <= lanesym.MaxOrder {
		l := lanePool.Get()
		defer lanePool.Put(l)
		l.add(g, 0)
		l.Solve(s.path)
		return math.Sqrt(l.Largest[0])
	}
	s.tolerance = min(s.tolerance, defaultTolerance64)
	squared, _ := iterate(w, g, &s) // a poor guess costs only time
	return math.Sqrt(squared.unscaled().Value)
}

// search returns a value that c accepts, or else the Frobenius norm, within the
// last slack of a lower bound.
func (c *certifier) search(lower, frobenius float64) float64 {
	guess := lower
	for _, slack := range slacks {
		lower = guess * (1 + slack)
		if lower >= frobenius {
			return frobenius
		}
		if c.accepts(lower) {
			return lower
		}
	}
	upper := frobenius
	for upper > lower*(1+slacks[len(slacks)-1]) {
		if middle := float64((lower + upper) / 2); c.accepts(middle) {
			upper = middle
		} else {
			lower = middle
		}
	}
	return upper
}

// withRounding turns s, the result of a search, into a true bound for a matrix
// with sides n ≤ m whose entries' squares sum to squares.
//
// With u the unit roundoff, the computed Gram matrix is within about m·u·squares
// of the true one in norm. If the Cholesky factorisation of H runs to its end,
// in whatever order its sums are taken, no eigenvalue of H is below about
// −(n+1)·u·trace(H) (Rump, "Verification of positive definiteness", 2006), and
// that trace is under n·s². Both terms are taken four times over, which covers
// the higher orders, underflow, the rounding of squares and of this function.
func withRounding(s, squares float64, n, m int) float64 {
	const allowance = 4 * 0x1p-53
	factorisation := float64(float64(n) * float64(n+4) * s * s)
	products := float64(float64(m+4) * squares)
	return math.Sqrt(float64(s*s) + float64(allowance*(factorisation+products)))
}

// A certifier tests upper bounds on the spectral norm of one matrix.
type certifier struct {
	gram, factor asm.Matrix[float64] // only their upper triangles count
	path         asm.Path
	threads      int
}

const choleskyBlock = 48

// accepts reports whether s²I − G has a Cholesky factorisation RᵀR.
func (c *certifier) accepts(s float64) bool {
	r, n := kernels.Matrix[float64](c.factor), c.factor.Rows
	matvec.Convert(c.path, c.factor, -1, c.gram)
	for i := range n {
		r.Data[i*r.Stride+i] += float64(s * s)
	}
	for i := 0; i < n; i += choleskyBlock {
		end := min(i+choleskyBlock, n)
		block := r.Slice(i, end, i, n)
		if i > 0 {
			kernels.Gemm(kernels.Trans, kernels.NoTrans, -1, r.Slice(0, i, i, end), r.Slice(0, i, i, n), 1, block,
				kernels.MaxISA(kernels.ISA(c.path)), kernels.Threads(c.threads))
		}
		if !factorRows(c.path, block) {
			return false
		}
	}
	return true
}

// factorRows finishes rows of R that start at the diagonal and from which the
// rows above them have been taken.
func factorRows(p asm.Path, r kernels.Matrix[float64]) bool {
	var column [choleskyBlock]float64
	for i := range r.Rows {
		for k := range i {
			column[k] = r.At(k, i)
		}
		row := r.Row(i)[i:]
		matvec.Axpys(p, row, -1, asm.Matrix[float64](r.Slice(0, i, i, r.Cols)), column[:])
		if !(row[0] > 0) {
			return false
		}
		setScaled(p, row, 1/math.Sqrt(row[0]), row)
	}
	return true
}
