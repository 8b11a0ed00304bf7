package matmul

import (
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// A Triangle is the argument of the kernels that apply a triangular matrix to one
// panel, in place. Strides count elements and may be negative, which turns an upper
// triangle into a lower one. Nothing outside the triangle is read.
type Triangle[T asm.Float] struct {
	// The matrix is Order×Order, and the panel Order×Cols with Cols at most [PanelWidth].
	Order, Cols int

	// a(i,k) is A[i·AStride + k·ATermStride]. Its diagonal is not read:
	// Diagonal has a factor d(i) for each row instead.
	A                    *T
	AStride, ATermStride int
	Diagonal             *T

	// Row i of the panel, x(i), starts at X[i·XStride]. It is read and written in whole
	// vectors, even past Cols.
	X       *T
	XStride int
}

// SolveLower is forward substitution, if d holds the diagonal's reciprocals. For
// each i from the top,
//
//	x(i) = FMA(-a(i,k), x(k), x(i)) for k = 0 ... i-1, then x(i) = d(i)·x(i)
func SolveLower[T asm.Float](p asm.Path, t *Triangle[T]) {
	if p != asm.Generic {
		solveLowerSIMD(p, t)
		return
	}
	for i := range t.Order {
		for k := range i {
			scalar.AddScaled(t.row(i), -t.at(i, k), t.row(k))
		}
		t.scaleRow(i)
	}
}

// MultiplyUpper multiplies the panel by an upper triangle. For each i from the top,
//
//	x(i) = d(i)·x(i), then x(i) = FMA(a(i,k), x(k), x(i)) for k = i+1 ... Order-1
func MultiplyUpper[T asm.Float](p asm.Path, t *Triangle[T]) {
	if p != asm.Generic {
		multiplyUpperSIMD(p, t)
		return
	}
	for i := range t.Order {
		t.scaleRow(i)
		for k := i + 1; k < t.Order; k++ {
			scalar.AddScaled(t.row(i), t.at(i, k), t.row(k))
		}
	}
}

func (t *Triangle[T]) at(i, k int) T { return *asm.Advance(t.A, i*t.AStride+k*t.ATermStride) }

func (t *Triangle[T]) row(i int) []T { return unsafe.Slice(asm.Advance(t.X, i*t.XStride), t.Cols) }

func (t *Triangle[T]) scaleRow(i int) {
	row, factor := t.row(i), *asm.Advance(t.Diagonal, i)
	for j := range row {
		row[j] *= factor
	}
}
