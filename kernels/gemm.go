package kernels

import "github.com/basin/basin/internal/gemm"

// Transpose says whether [Gemm] takes a matrix as it is, or transposed.
type Transpose bool

// The two ways to take a matrix.
const (
	NoTrans Transpose = false
	Trans   Transpose = true
)

// Gemm sets c = alpha·op(a)·op(b) + beta·c, where op transposes as tA and tB
// say. With beta 0, c is not read; with alpha 0, a and b are not.
func Gemm[T Float](tA, tB Transpose, alpha T, a, b Matrix[T], beta T, c Matrix[T], opts ...Option) {
	const fn caller = "Gemm"
	aAt, bAt, cAt := checkMatrix(fn, "a", &a), checkMatrix(fn, "b", &b), checkMatrix(fn, "c", &c)
	m, k := tA.apply(a.Rows, a.Cols)
	_, n := tB.apply(b.Rows, b.Cols)
	bRows, bCols := tB.apply(k, n)
	checkShape(fn, "b", &b, bRows, bCols)
	checkShape(fn, "c", &c, m, n)
	fn.checkApart("c", cAt, "a", aAt)
	fn.checkApart("c", cAt, "b", bAt)

	p := gemm.Product[T]{
		M: m, N: n, K: k, A: view(&a, tA), B: view(&b, tB),
		C: c.Data, CStride: c.Stride, Alpha: alpha, Beta: beta,
	}
	p.Run(resolve(opts))
}

// apply swaps what belongs to rows and to columns if t is Trans.
func (t Transpose) apply(ofRows, ofCols int) (int, int) {
	if t == Trans {
		return ofCols, ofRows
	}
	return ofRows, ofCols
}

func view[T Float](m *Matrix[T], t Transpose) gemm.View[T] {
	rowStride, colStride := t.apply(m.Stride, 1)
	return gemm.View[T]{Data: m.Data, RowStride: rowStride, ColStride: colStride}
}
