package gonumblas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/basin/basin/asm"
)

// This file steers around the calls on which gonum 0.17.0 departs from the reference BLAS.
// Where gonum is called with an alpha of 0 first, that is to have it check the arguments.

// addOuter is Ger for negative increments, with which gonum's reads outside the vectors.
func addOuter[T asm.Float](m, n int, alpha T, x []T, incX int, y []T, incY int, a []T, lda int) {
	firstX, firstY := max((1-m)*incX, 0), max((1-n)*incY, 0)
	for i := 0; i < m && n > 0 && alpha != 0; i++ {
		factor, row := alpha*x[firstX+i*incX], a[i*lda:][:n]
		for j := range row {
			row[j] += factor * y[firstY+j*incY]
		}
	}
}

// gemvOutput cuts y to its length, since with a beta of 0 gonum clears the whole slice.
func gemvOutput[T asm.Float](tA blas.Transpose, n int, y []T, incY int) []T {
	if tA != blas.NoTrans && incY == 1 && uint(n) < uint(len(y)) {
		return y[:n]
	}
	return y
}

// syrkReadsC reports whether gonum would multiply C by a beta of 0, and so keep a NaN.
func syrkReadsC[T asm.Float](ul blas.Uplo, tA blas.Transpose, beta T) bool {
	return beta == 0 && ul == blas.Lower && tA != blas.NoTrans
}

// Sdsdot is alpha + x·y, summed in float64. Unlike gonum's, it is alpha if n is 0.
func (impl Implementation) Sdsdot(n int, alpha float32, x []float32, incX int, y []float32, incY int) float32 {
	return float32(float64(alpha) + impl.Dsdot(n, x, incX, y, incY))
}

// Zgbmv computes y = alpha·op(A)·x + beta·y for a band matrix in complex128. Unlike gonum's, it
// reads neither A nor x if alpha is 0.
func (impl Implementation) Zgbmv(tA blas.Transpose, m, n, kL, kU int, alpha complex128, a []complex128, lda int,
	x []complex128, incX int, beta complex128, y []complex128, incY int,
) {
	if alpha != 0 {
		impl.Implementation.Zgbmv(tA, m, n, kL, kU, alpha, a, lda, x, incX, beta, y, incY)
		return
	}
	impl.Implementation.Zgbmv(tA, m, n, kL, kU, 0, a, lda, x, incX, 1, y, incY) // with another beta, it reads A and x
	impl.Zscal(outputs(tA, m, n), beta, y, max(incY, -incY))
}

// Cgbmv is [Implementation.Zgbmv] in complex64.
func (impl Implementation) Cgbmv(tA blas.Transpose, m, n, kL, kU int, alpha complex64, a []complex64, lda int,
	x []complex64, incX int, beta complex64, y []complex64, incY int,
) {
	if alpha != 0 {
		impl.Implementation.Cgbmv(tA, m, n, kL, kU, alpha, a, lda, x, incX, beta, y, incY)
		return
	}
	impl.Implementation.Cgbmv(tA, m, n, kL, kU, 0, a, lda, x, incX, 1, y, incY)
	impl.Cscal(outputs(tA, m, n), beta, y, max(incY, -incY))
}

// outputs is how many elements a product with an m×n matrix sets.
func outputs(tA blas.Transpose, m, n int) int {
	switch {
	case m == 0 || n == 0:
		return 0
	case tA == blas.NoTrans:
		return m
	}
	return n
}
