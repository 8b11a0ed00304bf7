package gonumblas

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

func (r routine) among(others ...routine) bool { return slices.Contains(others, r) }

// variants lists every setting of the routine's flags. Those that it lacks are '-'.
func (r routine) variants() []variant {
	all := []variant{{r, '-', '-', '-', '-', '-'}}
	vary := func(has bool, set func(v *variant, which int)) {
		if !has {
			return
		}
		all = slices.Concat(all, all)
		for i := range all {
			set(&all[i], 2*i/len(all))
		}
	}
	vary(r.among(symm, trmm, trsm), func(v *variant, i int) { v.side = []blas.Side{blas.Left, blas.Right}[i] })
	vary(r.among(symm, syrk, syr2k, trmm, trsm, trmv, trsv), func(v *variant, i int) { v.uplo = []blas.Uplo{blas.Upper, blas.Lower}[i] })
	vary(r < dot && !r.among(symm, ger), func(v *variant, i int) { v.tA = []blas.Transpose{blas.NoTrans, blas.Trans}[i] })
	vary(r == gemm, func(v *variant, i int) { v.tB = []blas.Transpose{blas.NoTrans, blas.ConjTrans}[i] })
	vary(r.among(trmm, trsm, trmv, trsv), func(v *variant, i int) { v.diag = []blas.Diag{blas.NonUnit, blas.Unit}[i] })
	return all
}

// A shape is m, n and k. Those that a routine lacks are 1.
type shape struct{ m, n, k int }

// shapes lists all that can be made of some sizes, up to a limit on the work.
func (v variant) shapes(sizes []int, limit int) (all []shape) {
	ms, ks := sizes, sizes
	if !v.routine.among(gemm, symm, trmm, trsm, gemv, ger) {
		ms = []int{1}
	}
	if !v.routine.among(gemm, syrk, syr2k) {
		ks = []int{1}
	}
	for _, m := range ms {
		for _, n := range sizes {
			for _, k := range ks {
				if s := (shape{m, n, k}); v.work(s) <= float64(limit) {
					all = append(all, s)
				}
			}
		}
	}
	return all
}

// order is that of the symmetric or triangular matrix, or 1 if there is none.
func (v variant) order(s shape) int {
	switch {
	case v.uplo == '-':
		return 1
	case v.side == blas.Left:
		return s.m
	}
	return s.n
}

// work is about the number of multiplications.
func (v variant) work(s shape) float64 {
	return float64(s.m) * float64(s.n) * float64(s.k) * float64(v.order(s))
}

// stored returns a matrix of small odd halves, whose products are exact in any
// order, with gap NaNs between its rows.
func stored[T asm.Float](seed uint64, t blas.Transpose, rows, cols, gap int) (data []T, stride int) {
	if is, _ := transposed(t); is {
		rows, cols = cols, rows
	}
	stride = cols + gap
	data = slices.Repeat([]T{T(math.NaN())}, (rows-1)*stride+cols)
	for i, x := range asmtest.Random[T](seed, rows*cols) {
		data[i/cols*stride+i%cols] = T(math.Floor(4*float64(x))) + 0.5
	}
	return data, stride
}

// storedHalf is NaN outside the variant's triangle, and on a unit diagonal. Any other
// diagonal holds powers of two, so that division is exact too.
func storedHalf[T asm.Float](v variant, n, gap int) (data []T, stride int) {
	data, stride = stored[T](4, blas.NoTrans, n, n, gap)
	for i := range n {
		row := data[i*stride:][:n]
		row[i] = []T{2, -0.5, 1, -4, 0.25}[i%5]
		for j := range row {
			if j == i && v.diag == blas.Unit || j != i && (j < i) == (v.uplo == blas.Upper) {
				row[j] = T(math.NaN())
			}
		}
	}
	return data, stride
}

// newCall has operands on which every order of work is exact. gaps are those of a, b
// and c; in a vector, a gap makes the increment.
func newCall[T asm.Float](v variant, s shape, gaps [3]int, alpha, beta T, gonums *library[T]) *call[T] {
	c := &call[T]{variant: v, m: s.m, n: s.n, k: s.k, alpha: alpha, beta: beta}
	setA := func(t blas.Transpose, rows, cols int) { c.a, c.lda = stored[T](1, t, rows, cols, gaps[0]) }
	setB := func(t blas.Transpose, rows, cols int) { c.b, c.ldb = stored[T](2, t, rows, cols, gaps[1]) }
	setC := func(rows, cols int) { c.c, c.ldc = stored[T](3, blas.NoTrans, rows, cols, gaps[2]) }
	switch v.routine {
	case gemm:
		setA(v.tA, s.m, s.k)
		setB(v.tB, s.k, s.n)
		setC(s.m, s.n)
	case syrk, syr2k:
		setA(v.tA, s.n, s.k)
		setB(v.tA, s.n, s.k)
		c.c, c.ldc = storedHalf[T](v, s.n, gaps[2])
	case symm, trmm, trsm:
		c.a, c.lda = storedHalf[T](v, v.order(s), gaps[0])
		setB(blas.NoTrans, s.m, s.n)
		setC(s.m, s.n)
	case gemv:
		setA(blas.NoTrans, s.m, s.n)
		if v.tA != blas.NoTrans {
			s.m, s.n = s.n, s.m
		}
		setB(blas.NoTrans, s.n, 1)
		setC(s.m, 1)
	case ger:
		setA(blas.NoTrans, s.m, 1)
		setB(blas.NoTrans, s.n, 1)
		setC(s.m, s.n)
	case trmv, trsv:
		c.a, c.lda = storedHalf[T](v, s.n, gaps[0])
		setC(s.n, 1)
	default:
		setB(blas.NoTrans, s.n, 1)
		setC(s.n, 1)
	}
	// The solution is made first, and the right-hand side from it.
	if multiply, solves := map[routine]routine{trsm: trmm, trsv: trmv}[v.routine]; solves {
		inverse := *c
		inverse.routine, inverse.alpha = multiply, 1
		inverse.run(gonums)
	}
	return c
}
