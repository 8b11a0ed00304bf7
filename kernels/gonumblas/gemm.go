package gonumblas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/internal/layout"
)

// tryGemm computes the product, or returns false to leave it to gonum.
func tryGemm[T asm.Float](tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	path := asm.Best()
	transA, validA := transposed(tA)
	transB, validB := transposed(tB)
	route := chooseRoute(transA, transB, m, n, k)
	if route == byGonum || path == asm.Generic || !validA || !validB || alpha == 0 {
		return false
	}
	left, right, out := newOperand(transA, m, k, a, lda), newOperand(transB, k, n, b, ldb), newOperand(false, m, n, c, ldc)
	if !left.fits() || !right.fits() || !out.fits() || out.overlaps(&left) || out.overlaps(&right) {
		return false
	}
	switch route {
	case byRows:
		right.transposed = !right.transposed
		for i := range m {
			gemv(path, alpha, &right, left.row(i), beta, out.row(i))
		}
	case byColumns:
		for j := range n {
			gemv(path, alpha, &left, right.column(j), beta, out.column(j))
		}
	default:
		product := gemm.Product[T]{M: m, N: n, K: k, A: left.view(), B: right.view(), C: c, CStride: ldc, Epilogue: gemm.Epilogue[T]{Alpha: alpha, Beta: beta}}
		product.Run(path, 0)
	}
	return true
}

// An operand is a stored matrix, or its transpose.
type operand[T asm.Float] struct {
	stored     asm.Matrix[T]
	transposed bool
}

// newOperand takes the size that the operand has in the product.
func newOperand[T asm.Float](transposed bool, rows, cols int, data []T, stride int) operand[T] {
	if transposed {
		rows, cols = cols, rows
	}
	return operand[T]{asm.Matrix[T]{Rows: rows, Cols: cols, Data: data, Stride: stride}, transposed}
}

// fits is false for an empty operand too.
func (o *operand[T]) fits() bool {
	return layout.Fits(o.stored.Rows, o.stored.Cols, o.stored.Stride, len(o.stored.Data))
}

func (o *operand[T]) overlaps(other *operand[T]) bool {
	return !layout.Apart(o.stored.Data, other.stored.Data) && o.footprint().Overlaps(other.footprint())
}

func (o *operand[T]) footprint() layout.Footprint {
	return layout.Of(o.stored.Rows, o.stored.Cols, o.stored.Stride, o.stored.Data)
}

func (o *operand[T]) view() gemm.View[T] {
	if o.transposed {
		return gemm.View[T]{Data: o.stored.Data, RowStride: 1, ColStride: o.stored.Stride}
	}
	return gemm.View[T]{Data: o.stored.Data, RowStride: o.stored.Stride, ColStride: 1}
}

func (o *operand[T]) row(i int) vector[T]    { return o.line(i, o.transposed) }
func (o *operand[T]) column(j int) vector[T] { return o.line(j, !o.transposed) }

// line is a stored row or, with down, a stored column.
func (o *operand[T]) line(i int, down bool) vector[T] {
	if down {
		return vector[T]{o.stored.Data[i:], o.stored.Rows, o.stored.Stride}
	}
	return vector[T]{o.stored.Data[i*o.stored.Stride:], o.stored.Cols, 1}
}
