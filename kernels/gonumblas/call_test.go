package gonumblas

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

// A library is one implementation's routines in one precision.
type library[T asm.Float] struct {
	gemm func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)
	gemv func(tA blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int)
}

var (
	ours32   = library[float32]{Implementation{}.Sgemm, Implementation{}.Sgemv}
	ours64   = library[float64]{Implementation{}.Dgemm, Implementation{}.Dgemv}
	gonums32 = library[float32]{gonum.Implementation{}.Sgemm, gonum.Implementation{}.Sgemv}
	gonums64 = library[float64]{gonum.Implementation{}.Dgemm, gonum.Implementation{}.Dgemv}

	transposes = []blas.Transpose{blas.NoTrans, blas.Trans}
)

// A call is the arguments of Gemm or, if isGemv, of Gemv. Then x is in b, y in
// c, and their increments in ldb and ldc.
type call[T asm.Float] struct {
	isGemv        bool
	tA, tB        blas.Transpose
	m, n, k       int
	alpha, beta   T
	a, b, c       []T
	lda, ldb, ldc int
}

func (c *call[T]) run(l library[T]) {
	if c.isGemv {
		l.gemv(c.tA, c.m, c.n, c.alpha, c.a, c.lda, c.b, c.ldb, c.beta, c.c, c.ldc)
	} else {
		l.gemm(c.tA, c.tB, c.m, c.n, c.k, c.alpha, c.a, c.lda, c.b, c.ldb, c.beta, c.c, c.ldc)
	}
}

func (c *call[T]) String() string {
	if c.isGemv {
		return fmt.Sprintf("Gemv %T %c %d×%d, increments %d %d, beta %g", c.beta, c.tA, c.m, c.n, c.ldb, c.ldc, c.beta)
	}
	return fmt.Sprintf("Gemm %T %c%c %d×%d×%d, beta %g", c.beta, c.tA, c.tB, c.m, c.n, c.k, c.beta)
}

// stored returns a matrix of small odd halves, whose products are exact in any
// order, with gap NaNs between its rows.
func stored[T asm.Float](seed uint64, t blas.Transpose, rows, cols, gap int) (data []T, stride int) {
	if t != blas.NoTrans {
		rows, cols = cols, rows
	}
	stride = cols + gap
	data = slices.Repeat([]T{T(math.NaN())}, (rows-1)*stride+cols)
	for i, x := range asmtest.Random[T](seed, rows*cols) {
		data[i/cols*stride+i%cols] = T(math.Floor(4*float64(x))) + 0.5
	}
	return data, stride
}

func newGemm[T asm.Float](tA, tB blas.Transpose, m, n, k, gap int, alpha, beta T) *call[T] {
	c := &call[T]{tA: tA, tB: tB, m: m, n: n, k: k, alpha: alpha, beta: beta}
	c.a, c.lda = stored[T](1, tA, m, k, gap)
	c.b, c.ldb = stored[T](2, tB, k, n, gap)
	c.c, c.ldc = stored[T](3, blas.NoTrans, m, n, gap)
	return c
}

func newGemv[T asm.Float](tA blas.Transpose, m, n, gap, incX, incY int, alpha, beta T) *call[T] {
	c := &call[T]{isGemv: true, tA: tA, m: m, n: n, alpha: alpha, beta: beta, ldb: incX, ldc: incY}
	c.a, c.lda = stored[T](1, blas.NoTrans, m, n, gap)
	if tA != blas.NoTrans {
		m, n = n, m
	}
	c.b, _ = stored[T](2, blas.NoTrans, n, 1, max(incX, -incX)-1)
	c.c, _ = stored[T](3, blas.NoTrans, m, 1, max(incY, -incY)-1)
	return c
}

// shapes lists every m, n and k from sizes whose product is at most limit.
func shapes(sizes []int, limit int) (all [][3]int) {
	for _, m := range sizes {
		for _, n := range sizes {
			for _, k := range sizes {
				if int64(m)*int64(n)*int64(k) <= int64(limit) {
					all = append(all, [3]int{m, n, k})
				}
			}
		}
	}
	return all
}

// isTaken reports whether the kernels take the call. If they do, it is made.
func isTaken[T asm.Float](c *call[T]) bool {
	if c.isGemv {
		return !tinyGemv(c.m, c.n) && tryGemv(c.tA, c.m, c.n, c.alpha, c.a, c.lda, c.b, c.ldb, c.beta, c.c, c.ldc)
	}
	return !tinyGemm(c.m, c.n, c.k) && tryGemm(c.tA, c.tB, c.m, c.n, c.k, c.alpha, c.a, c.lda, c.b, c.ldb, c.beta, c.c, c.ldc)
}
