package gonumblas

import (
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/testblas"

	"github.com/basin/basin/internal/structured"
)

// This is what gorgonia.Use takes.
var _ interface {
	blas.Float32
	blas.Float64
	blas.Complex64
	blas.Complex128
} = Implementation{}

func TestGonumsOwnCases(t *testing.T) {
	testblas.TestDgemm(t, Implementation{})
	for name, impl := range map[string]blas.Float64{"as routed": Implementation{}, "whatever their size": eager{}} {
		t.Run(name, func(t *testing.T) {
			testblas.DsymmTest(t, impl)
			testblas.DsyrkTest(t, impl)
			testblas.Dsyr2kTest(t, impl)
			testblas.DtrmmTest(t, impl)
			testblas.DtrsmTest(t, impl)
			testblas.DgemvTest(t, impl)
			testblas.DgerTest(t, impl)
			testblas.DtrmvTest(t, impl)
			testblas.DtrsvTest(t, impl)
			testblas.DdotTest(t, impl)
			testblas.Dnrm2Test(t, impl)
			testblas.DasumTest(t, impl)
			testblas.IdamaxTest(t, impl)
			testblas.DaxpyTest(t, impl)
			testblas.DscalTest(t, impl)
			testblas.DswapTest(t, impl)
		})
	}
}

// eager offers every call to the kernels. Most of gonum's cases are too small to reach them otherwise.
type eager struct{ Implementation }

func (e eager) Dsymm(s blas.Side, ul blas.Uplo, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if !trySymm(s, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc) {
		e.Implementation.Dsymm(s, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func (e eager) Dsyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	if !trySyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc) {
		e.Implementation.Dsyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
	}
}

func (e eager) Dsyr2k(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if !trySyr2k(ul, tA, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		e.Implementation.Dsyr2k(ul, tA, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func (e eager) Dtrmm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	if !tryTriangular(structured.Multiply, s, ul, tA, d, m, n, alpha, a, lda, b, ldb) {
		e.Implementation.Dtrmm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}

func (e eager) Dtrsm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	if !tryTriangular(structured.Solve, s, ul, tA, d, m, n, alpha, a, lda, b, ldb) {
		e.Implementation.Dtrsm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}

func (e eager) Dgemv(tA blas.Transpose, m, n int, alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	if !tryGemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY) {
		e.Implementation.Dgemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

func (e eager) Dger(m, n int, alpha float64, x []float64, incX int, y []float64, incY int, a []float64, lda int) {
	if !tryGer(m, n, alpha, x, incX, y, incY, a, lda) {
		e.Implementation.Dger(m, n, alpha, x, incX, y, incY, a, lda)
	}
}

func (e eager) Dtrmv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []float64, lda int, x []float64, incX int) {
	if !tryTriangularVector(structured.Multiply, ul, tA, d, n, a, lda, x, incX) {
		e.Implementation.Dtrmv(ul, tA, d, n, a, lda, x, incX)
	}
}

func (e eager) Dtrsv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []float64, lda int, x []float64, incX int) {
	if !tryTriangularVector(structured.Solve, ul, tA, d, n, a, lda, x, incX) {
		e.Implementation.Dtrsv(ul, tA, d, n, a, lda, x, incX)
	}
}

func (e eager) Ddot(n int, x []float64, incX int, y []float64, incY int) float64 {
	if result, ok := tryDot(n, x, incX, y, incY); ok {
		return result
	}
	return e.Implementation.Ddot(n, x, incX, y, incY)
}

func (e eager) Dnrm2(n int, x []float64, incX int) float64 {
	if result, ok := tryNrm2(n, x, incX); ok {
		return result
	}
	return e.Implementation.Dnrm2(n, x, incX)
}

func (e eager) Dasum(n int, x []float64, incX int) float64 {
	if result, ok := tryAsum(n, x, incX); ok {
		return result
	}
	return e.Implementation.Dasum(n, x, incX)
}

func (e eager) Idamax(n int, x []float64, incX int) int {
	if result, ok := tryIamax(n, x, incX); ok {
		return result
	}
	return e.Implementation.Idamax(n, x, incX)
}

func (e eager) Daxpy(n int, alpha float64, x []float64, incX int, y []float64, incY int) {
	if !tryAxpy(n, alpha, x, incX, y, incY) {
		e.Implementation.Daxpy(n, alpha, x, incX, y, incY)
	}
}

func (e eager) Dscal(n int, alpha float64, x []float64, incX int) {
	if !tryScal(n, alpha, x, incX) {
		e.Implementation.Dscal(n, alpha, x, incX)
	}
}

func (e eager) Dswap(n int, x []float64, incX int, y []float64, incY int) {
	if !trySwap(n, x, incX, y, incY) {
		e.Implementation.Dswap(n, x, incX, y, incY)
	}
}
