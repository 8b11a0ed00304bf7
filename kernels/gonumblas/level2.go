package gonumblas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/basin/basin/internal/structured"
)

// Dgemv computes y = alpha·op(A)·x + beta·y in float64.
func (impl Implementation) Dgemv(tA blas.Transpose, m, n int, alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	if tinyGemv(m, n) || !gemvPays[float64](m, n, incX == 1 && incY == 1) || !tryGemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY) {
		impl.Implementation.Dgemv(tA, m, n, alpha, a, lda, x, incX, beta, gemvOutput(tA, n, y, incY), incY)
	}
}

// Sgemv computes y = alpha·op(A)·x + beta·y in float32.
func (impl Implementation) Sgemv(tA blas.Transpose, m, n int, alpha float32, a []float32, lda int, x []float32, incX int, beta float32, y []float32, incY int) {
	if tinyGemv(m, n) || !gemvPays[float32](m, n, incX == 1 && incY == 1) || !tryGemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY) {
		impl.Implementation.Sgemv(tA, m, n, alpha, a, lda, x, incX, beta, gemvOutput(tA, n, y, incY), incY)
	}
}

// Dger computes A += alpha·x·yᵀ in float64.
func (impl Implementation) Dger(m, n int, alpha float64, x []float64, incX int, y []float64, incY int, a []float64, lda int) {
	if incX < 0 || incY < 0 {
		impl.Implementation.Dger(m, n, 0, x, incX, y, incY, a, lda)
		addOuter(m, n, alpha, x, incX, y, incY, a, lda)
	} else if !gerPays(m, n, incY) || !tryGer(m, n, alpha, x, incX, y, incY, a, lda) {
		impl.Implementation.Dger(m, n, alpha, x, incX, y, incY, a, lda)
	}
}

// Sger computes A += alpha·x·yᵀ in float32.
func (impl Implementation) Sger(m, n int, alpha float32, x []float32, incX int, y []float32, incY int, a []float32, lda int) {
	if incX < 0 || incY < 0 {
		impl.Implementation.Sger(m, n, 0, x, incX, y, incY, a, lda)
		addOuter(m, n, alpha, x, incX, y, incY, a, lda)
	} else if !gerPays(m, n, incY) || !tryGer(m, n, alpha, x, incX, y, incY, a, lda) {
		impl.Implementation.Sger(m, n, alpha, x, incX, y, incY, a, lda)
	}
}

// Dtrmv computes x = op(A)·x for a triangular A in float64.
func (impl Implementation) Dtrmv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []float64, lda int, x []float64, incX int) {
	if n < leastTrmv || !tryTriangularVector(structured.Multiply, ul, tA, d, n, a, lda, x, incX) {
		impl.Implementation.Dtrmv(ul, tA, d, n, a, lda, x, incX)
	}
}

// Strmv computes x = op(A)·x for a triangular A in float32.
func (impl Implementation) Strmv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []float32, lda int, x []float32, incX int) {
	if n < leastTrmv || !tryTriangularVector(structured.Multiply, ul, tA, d, n, a, lda, x, incX) {
		impl.Implementation.Strmv(ul, tA, d, n, a, lda, x, incX)
	}
}

// Dtrsv computes x = op(A)⁻¹·x for a triangular A in float64.
func (impl Implementation) Dtrsv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []float64, lda int, x []float64, incX int) {
	if n < leastTrsv || !tryTriangularVector(structured.Solve, ul, tA, d, n, a, lda, x, incX) {
		impl.Implementation.Dtrsv(ul, tA, d, n, a, lda, x, incX)
	}
}

// Strsv computes x = op(A)⁻¹·x for a triangular A in float32.
func (impl Implementation) Strsv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []float32, lda int, x []float32, incX int) {
	if n < leastTrsv || !tryTriangularVector(structured.Solve, ul, tA, d, n, a, lda, x, incX) {
		impl.Implementation.Strsv(ul, tA, d, n, a, lda, x, incX)
	}
}
