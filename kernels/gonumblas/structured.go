package gonumblas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/structured"
)

func trySyrk[T asm.Float](ul blas.Uplo, tA blas.Transpose, n, k int, alpha T, a []T, lda int, beta T, c []T, ldc int) bool {
	path := asm.Best()
	trans, valid := transposed(tA)
	left, out := newOperand(trans, n, k, a, lda), newOperand(false, n, n, c, ldc)
	if path == asm.Generic || !valid || !validUplo(ul) || alpha == 0 || !out.takesFrom(&left) {
		return false
	}
	product := structured.Product(alpha, left.Matrix, left.Transpose(), beta, out.Matrix)
	product.RunTriangle(path, 0, ul == blas.Upper)
	return true
}

func trySyr2k[T asm.Float](ul blas.Uplo, tA blas.Transpose, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	path := asm.Best()
	trans, valid := transposed(tA)
	first, second, out := newOperand(trans, n, k, a, lda), newOperand(trans, n, k, b, ldb), newOperand(false, n, n, c, ldc)
	if path == asm.Generic || !valid || !validUplo(ul) || alpha == 0 || !out.takesFrom(&first) || !out.takesFrom(&second) {
		return false
	}
	product := structured.Product(alpha, first.Matrix, second.Transpose(), beta, out.Matrix)
	product.RunTriangle(path, 0, ul == blas.Upper)
	product = structured.Product(alpha, second.Matrix, first.Transpose(), 1, out.Matrix)
	product.RunTriangle(path, 0, ul == blas.Upper)
	return true
}

// fromLeft is the size of an m×n operand once the structured matrix stands on its left,
// for which the equation may have to be transposed.
func fromLeft(s blas.Side, m, n int) (transposed bool, order, cols int) {
	if s == blas.Right {
		return true, n, m
	}
	return false, m, n
}

func trySymm[T asm.Float](s blas.Side, ul blas.Uplo, m, n int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	path := asm.Best()
	right, order, cols := fromLeft(s, m, n)
	symmetric, in, out := newOperand(false, order, order, a, lda), newOperand(right, order, cols, b, ldb), newOperand(right, order, cols, c, ldc)
	if path == asm.Generic || !validSide(s) || !validUplo(ul) || alpha == 0 || !out.takesFrom(&symmetric) || !out.takesFrom(&in) {
		return false
	}
	structured.MultiplySymmetric(path, 0, alpha, symmetric.triangle(ul, blas.NonUnit), in.Matrix, beta, out.Matrix)
	return true
}

// tryTriangular is Trmm or Trsm.
func tryTriangular[T asm.Float](op structured.Operation, s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha T, a []T, lda int, b []T, ldb int) bool {
	path := asm.Best()
	trans, valid := transposed(tA)
	right, order, cols := fromLeft(s, m, n)
	matrix, out := newOperand(trans != right, order, order, a, lda), newOperand(right, order, cols, b, ldb)
	if path == asm.Generic || !valid || !validSide(s) || !validUplo(ul) || !validDiag(d) || alpha == 0 || !out.takesFrom(&matrix) {
		return false
	}
	triangle := matrix.triangle(ul, d)
	if op == structured.Solve && !triangle.HasReciprocals() {
		return false
	}
	if !oneAtATime(order, cols) {
		triangle.Apply(path, 0, op, alpha, out.Matrix)
		return true
	}
	for j := range cols {
		applyToVector(path, op, alpha, triangle, out.column(j))
	}
	return true
}
