package norms

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/internal/tridiagonal"
)

const (
	// A small residual puts the estimate near some singular value, but says
	// nothing of a larger one that the start vector nearly misses. So the
	// iteration also waits until a singular value more than clusterTolerances
	// (and at most widestCluster) above the estimate could stay hidden from only
	// a share missChance of all start vectors.
	clusterTolerances = 100
	widestCluster     = 0.01
	missChance        = 1e-4

	// residualShare of the tolerance is the iteration's aim. The rest is room
	// for rounding, which its own estimate of the residual does not see.
	residualShare = 0.5
)

// lanczos runs at most limit steps of the Lanczos iteration on AᵀA from the cold
// start, and leaves its best vector in g.x.
func (g *gram[T, V]) lanczos(tri *tridiagonal.Matrix, tolerance float64, limit int) (steps int, converged bool) {
	n := g.a.Cols
	goal := tridiagonal.Goal{
		Residual: residualShare * tolerance,
		Margin:   2 * min(clusterTolerances*tolerance, widestCluster), // eigenvalues are squares
		// The component of a random unit vector along a given direction is
		// under c with probability about c·√(2n/π).
		InverseWeight: float64(n) * (2 / math.Pi / (missChance * missChance)),
	}
	if limit == 0 {
		setStart(g.path, g.x)
		return 0, false
	}
	tri.Reset()
	basis := g.growBasis(1)
	setStart(g.path, rowOf(basis, 0))
	for {
		g.apply(rowOf(basis, basis.Rows-1))
		alpha, beta := g.orthogonalize(basis)
		tri.Extend(alpha, beta)
		converged = basis.Rows == n || tri.Meets(goal)
		if converged || basis.Rows == limit {
			break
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
func (g *gram[T, V]) growBasis(k int) asm.Matrix[V] {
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
func (g *gram[T, V]) orthogonalize(basis asm.Matrix[V]) (alpha, beta float64) {
	// Without rounding the last two vectors would do. Removing them first
	// leaves the pass over the whole basis only small amounts to remove.
	k := basis.Rows
	alpha = g.project(basis.RowRange(max(k-2, 0), k))
	alpha += g.project(basis)
	return alpha, math.Sqrt(sumSquares(g.path, g.y))
}

// project removes orthonormal vectors from y and returns its component along
// the last.
func (g *gram[T, V]) project(vectors asm.Matrix[V]) float64 {
	components := g.coefficients[:vectors.Rows]
	clear(g.spare)
	matvec.GramStep(g.path, g.spare, components, vectors, g.y)
	addScaled(g.path, g.y, -1, g.spare)
	return float64(components[vectors.Rows-1])
}
