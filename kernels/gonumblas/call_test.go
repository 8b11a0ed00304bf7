package gonumblas

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/structured"
)

// A library is one implementation's routines in one precision.
type library[T asm.Float] struct {
	gemm       func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)
	symm       func(s blas.Side, ul blas.Uplo, m, n int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)
	syrk       func(ul blas.Uplo, tA blas.Transpose, n, k int, alpha T, a []T, lda int, beta T, c []T, ldc int)
	syr2k      func(ul blas.Uplo, tA blas.Transpose, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)
	trmm, trsm func(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha T, a []T, lda int, b []T, ldb int)
	gemv       func(tA blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int)
	ger        func(m, n int, alpha T, x []T, incX int, y []T, incY int, a []T, lda int)
	trmv, trsv func(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []T, lda int, x []T, incX int)
	dot        func(n int, x []T, incX int, y []T, incY int) T
	nrm2, asum func(n int, x []T, incX int) T
	iamax      func(n int, x []T, incX int) int
	axpy       func(n int, alpha T, x []T, incX int, y []T, incY int)
	scal       func(n int, alpha T, x []T, incX int)
	swap       func(n int, x []T, incX int, y []T, incY int)
}

func singles(l blas.Float32) *library[float32] {
	return &library[float32]{
		l.Sgemm, l.Ssymm, l.Ssyrk, l.Ssyr2k, l.Strmm, l.Strsm, l.Sgemv, l.Sger, l.Strmv, l.Strsv,
		l.Sdot, l.Snrm2, l.Sasum, l.Isamax, l.Saxpy, l.Sscal, l.Sswap,
	}
}

func doubles(l blas.Float64) *library[float64] {
	return &library[float64]{
		l.Dgemm, l.Dsymm, l.Dsyrk, l.Dsyr2k, l.Dtrmm, l.Dtrsm, l.Dgemv, l.Dger, l.Dtrmv, l.Dtrsv,
		l.Ddot, l.Dnrm2, l.Dasum, l.Idamax, l.Daxpy, l.Dscal, l.Dswap,
	}
}

var (
	ours32, gonums32 = singles(Implementation{}), singles(gonum.Implementation{})
	ours64, gonums64 = doubles(Implementation{}), doubles(gonum.Implementation{})
)

type routine int

const (
	gemm routine = iota
	symm
	syrk
	syr2k
	trmm
	trsm
	gemv
	ger
	trmv
	trsv
	dot
	nrm2
	asum
	iamax
	axpy
	scal
	swap
	routines // their number
)

func (r routine) String() string {
	return [...]string{
		"Gemm", "Symm", "Syrk", "Syr2k", "Trmm", "Trsm", "Gemv", "Ger", "Trmv", "Trsv", "Dot", "Nrm2", "Asum", "Iamax", "Axpy", "Scal", "Swap",
	}[r]
}

// A variant is a routine with its flags.
type variant struct {
	routine routine
	side    blas.Side
	uplo    blas.Uplo
	tA, tB  blas.Transpose
	diag    blas.Diag
}

// A call is the arguments of any routine. c is the operand that it writes, or its only
// one. A vector's increment is its stride.
type call[T asm.Float] struct {
	variant
	m, n, k       int
	alpha, beta   T
	a, b, c       []T
	lda, ldb, ldc int
	result        T
}

func (c *call[T]) String() string {
	return fmt.Sprintf("%v %T %c%c%c%c%c %d×%d×%d, strides %d %d %d, alpha %g, beta %g",
		c.routine, c.beta, c.side, c.uplo, c.tA, c.tB, c.diag, c.m, c.n, c.k, c.lda, c.ldb, c.ldc, c.alpha, c.beta)
}

func (c *call[T]) clone() *call[T] {
	other := *c
	other.a, other.b, other.c = slices.Clone(c.a), slices.Clone(c.b), slices.Clone(c.c)
	return &other
}

func (c *call[T]) run(l *library[T]) {
	switch c.routine {
	case gemm:
		l.gemm(c.tA, c.tB, c.m, c.n, c.k, c.alpha, c.a, c.lda, c.b, c.ldb, c.beta, c.c, c.ldc)
	case symm:
		l.symm(c.side, c.uplo, c.m, c.n, c.alpha, c.a, c.lda, c.b, c.ldb, c.beta, c.c, c.ldc)
	case syrk:
		l.syrk(c.uplo, c.tA, c.n, c.k, c.alpha, c.a, c.lda, c.beta, c.c, c.ldc)
	case syr2k:
		l.syr2k(c.uplo, c.tA, c.n, c.k, c.alpha, c.a, c.lda, c.b, c.ldb, c.beta, c.c, c.ldc)
	case trmm:
		l.trmm(c.side, c.uplo, c.tA, c.diag, c.m, c.n, c.alpha, c.a, c.lda, c.c, c.ldc)
	case trsm:
		l.trsm(c.side, c.uplo, c.tA, c.diag, c.m, c.n, c.alpha, c.a, c.lda, c.c, c.ldc)
	case gemv:
		l.gemv(c.tA, c.m, c.n, c.alpha, c.a, c.lda, c.b, c.ldb, c.beta, c.c, c.ldc)
	case ger:
		l.ger(c.m, c.n, c.alpha, c.a, c.lda, c.b, c.ldb, c.c, c.ldc)
	case trmv:
		l.trmv(c.uplo, c.tA, c.diag, c.n, c.a, c.lda, c.c, c.ldc)
	case trsv:
		l.trsv(c.uplo, c.tA, c.diag, c.n, c.a, c.lda, c.c, c.ldc)
	case dot:
		c.result = l.dot(c.n, c.b, c.ldb, c.c, c.ldc)
	case nrm2:
		c.result = l.nrm2(c.n, c.c, c.ldc)
	case asum:
		c.result = l.asum(c.n, c.c, c.ldc)
	case iamax:
		c.result = T(l.iamax(c.n, c.c, c.ldc))
	case axpy:
		l.axpy(c.n, c.alpha, c.b, c.ldb, c.c, c.ldc)
	case scal:
		l.scal(c.n, c.alpha, c.c, c.ldc)
	default:
		l.swap(c.n, c.b, c.ldb, c.c, c.ldc)
	}
}

// try offers the call to the kernels, whatever its size.
func (c *call[T]) try() (taken bool) {
	op := structured.Operation(c.routine == trsm || c.routine == trsv)
	switch c.routine {
	case gemm:
		taken = tryGemm(c.tA, c.tB, c.m, c.n, c.k, c.alpha, c.a, c.lda, c.b, c.ldb, c.beta, c.c, c.ldc)
	case symm:
		taken = trySymm(c.side, c.uplo, c.m, c.n, c.alpha, c.a, c.lda, c.b, c.ldb, c.beta, c.c, c.ldc)
	case syrk:
		taken = trySyrk(c.uplo, c.tA, c.n, c.k, c.alpha, c.a, c.lda, c.beta, c.c, c.ldc)
	case syr2k:
		taken = trySyr2k(c.uplo, c.tA, c.n, c.k, c.alpha, c.a, c.lda, c.b, c.ldb, c.beta, c.c, c.ldc)
	case trmm, trsm:
		taken = tryTriangular(op, c.side, c.uplo, c.tA, c.diag, c.m, c.n, c.alpha, c.a, c.lda, c.c, c.ldc)
	case gemv:
		taken = tryGemv(c.tA, c.m, c.n, c.alpha, c.a, c.lda, c.b, c.ldb, c.beta, c.c, c.ldc)
	case ger:
		taken = tryGer(c.m, c.n, c.alpha, c.a, c.lda, c.b, c.ldb, c.c, c.ldc)
	case trmv, trsv:
		taken = tryTriangularVector(op, c.uplo, c.tA, c.diag, c.n, c.a, c.lda, c.c, c.ldc)
	case dot:
		c.result, taken = tryDot(c.n, c.b, c.ldb, c.c, c.ldc)
	case nrm2:
		c.result, taken = tryNrm2(c.n, c.c, c.ldc)
	case asum:
		c.result, taken = tryAsum(c.n, c.c, c.ldc)
	case iamax:
		var index int
		index, taken = tryIamax(c.n, c.c, c.ldc)
		c.result = T(index)
	case axpy:
		taken = tryAxpy(c.n, c.alpha, c.b, c.ldb, c.c, c.ldc)
	case scal:
		taken = tryScal(c.n, c.alpha, c.c, c.ldc)
	default:
		taken = trySwap(c.n, c.b, c.ldb, c.c, c.ldc)
	}
	return taken
}

// pays reports whether the methods offer the call to the kernels.
func (c *call[T]) pays() bool {
	switch c.routine {
	case gemm:
		return !tinyGemm(c.m, c.n, c.k)
	case symm:
		return symmPays(c.side, c.m, c.n)
	case syrk, syr2k:
		return syrkPays(c.tA, c.n, c.k)
	case trmm, trsm:
		return triangularPays(c.side, c.m, c.n)
	case gemv:
		return !tinyGemv(c.m, c.n) && gemvPays[T](c.m, c.n, c.ldb == 1 && c.ldc == 1)
	case ger:
		return gerPays(c.m, c.n, c.ldb)
	case trmv:
		return c.n >= leastTrmv
	case trsv:
		return c.n >= leastTrsv
	case dot:
		return c.n >= leastDot
	case nrm2:
		return c.n >= leastNorm
	case axpy, scal:
		return c.n >= leastUpdate
	default:
		return c.n >= leastScan
	}
}
