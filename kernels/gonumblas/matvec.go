package gonumblas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/internal/scratch"
	"github.com/basin/basin/internal/structured"
)

func tryGemv[T asm.Float](tA blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int) bool {
	path := asm.Best()
	trans, valid := transposed(tA)
	if path == asm.Generic || !valid || alpha == 0 {
		return false
	}
	if trans {
		m, n = n, m
	}
	matrix, in, out := newOperand(trans, m, n, a, lda), asColumn(n, x, incX), asColumn(m, y, incY)
	if !out.takesFrom(&matrix) || !out.takesFrom(&in) {
		return false
	}
	multiplyVector(path, alpha, &matrix, in.column(0), beta, out.column(0))
	return true
}

// multiplyVector is y = alpha·a·x + beta·y. The kernels need their vectors contiguous, so
// others pass through scratch memory.
func multiplyVector[T asm.Float](p asm.Path, alpha T, a *operand[T], x vector[T], beta T, y vector[T]) {
	if x.step == 1 && y.step == 1 {
		scale(p, beta, y.data[:y.length])
		a.AddProduct(p, y.data, alpha, x.data)
		return
	}
	buffer, loan := scratch.Borrow[T](y.length + x.length)
	out := y.gather(buffer)
	scale(p, beta, out)
	a.AddProduct(p, out, alpha, x.gather(buffer[y.length:]))
	y.scatter(out)
	loan.Return()
}

func tryGer[T asm.Float](m, n int, alpha T, x []T, incX int, y []T, incY int, a []T, lda int) bool {
	path := asm.Best()
	out, left, right := newOperand(false, m, n, a, lda), asColumn(m, x, incX), asColumn(n, y, incY)
	if path == asm.Generic || alpha == 0 || !out.takesFrom(&left) || !out.takesFrom(&right) {
		return false
	}
	if incY == 1 {
		matvec.AddOuter(path, out.Stored, alpha, left.Stored, y)
		return true
	}
	buffer, loan := scratch.Borrow[T](n)
	matvec.AddOuter(path, out.Stored, alpha, left.Stored, right.column(0).gather(buffer))
	loan.Return()
	return true
}

// tryTriangularVector is Trmv or Trsv.
func tryTriangularVector[T asm.Float](op structured.Operation, ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []T, lda int, x []T, incX int) bool {
	path := asm.Best()
	trans, valid := transposed(tA)
	matrix, out := newOperand(trans, n, n, a, lda), asColumn(n, x, incX)
	if path == asm.Generic || !valid || !validUplo(ul) || !validDiag(d) || !out.takesFrom(&matrix) {
		return false
	}
	applyToVector(path, op, 1, matrix.triangle(ul, d), out.column(0))
	return true
}

func applyToVector[T asm.Float](p asm.Path, op structured.Operation, alpha T, t structured.Triangle[T], x vector[T]) {
	buffer, loan := scratch.Borrow[T](x.length)
	gathered := x.gather(buffer)
	scale(p, alpha, gathered)
	t.ApplyToVector(p, op, gathered)
	x.scatter(gathered)
	loan.Return()
}
