package kernels

import (
	"fmt"
	"math"
)

// Float is an element type.
type Float interface{ float32 | float64 }

// A Matrix is a row-major view of a slice: element (i, j) is Data[i*Stride+j].
// Stride is at least Cols, and the last row needs no padding. Copies share Data.
//
// A Matrix[float64] converts directly to and from gonum's blas64.General.
type Matrix[T Float] struct {
	Rows, Cols int
	Data       []T
	Stride     int
}

// NewMatrix returns a matrix of zeros.
func NewMatrix[T Float](rows, cols int) Matrix[T] {
	if !isSize(rows, cols) {
		panic(fmt.Sprintf("kernels.NewMatrix: rows and cols of %d×%d are negative or too large", rows, cols))
	}
	return Matrix[T]{Rows: rows, Cols: cols, Data: make([]T, rows*cols), Stride: cols}
}

// MatrixOf returns a matrix that shares data, which holds its rows one after another. It
// panics unless data has rows·cols elements.
func MatrixOf[T Float](rows, cols int, data []T) Matrix[T] {
	if !isSize(rows, cols) || len(data) != rows*cols {
		panic(fmt.Sprintf("kernels.MatrixOf: data has %d elements, but rows and cols are %d×%d", len(data), rows, cols))
	}
	return Matrix[T]{Rows: rows, Cols: cols, Data: data, Stride: cols}
}

func isSize(rows, cols int) bool {
	return rows >= 0 && (cols == 0 || cols > 0 && rows <= math.MaxInt/cols)
}

// Row returns row i, which shares m's memory.
func (m Matrix[T]) Row(i int) []T {
	if i < 0 || i >= m.Rows {
		panic(fmt.Sprintf("kernels.Matrix: row %d is outside %d×%d", i, m.Rows, m.Cols))
	}
	if m.Cols == 0 {
		return nil
	}
	end := i*m.Stride + m.Cols
	return m.Data[end-m.Cols : end : end]
}

// At returns element (i, j).
func (m Matrix[T]) At(i, j int) T { return m.Row(i)[j] }

// Set changes element (i, j).
func (m Matrix[T]) Set(i, j int, v T) { m.Row(i)[j] = v }

// Slice returns rows i0 ≤ i < i1 and columns j0 ≤ j < j1, which share m's memory.
func (m Matrix[T]) Slice(i0, i1, j0, j1 int) Matrix[T] {
	if i0 < 0 || i1 < i0 || i1 > m.Rows || j0 < 0 || j1 < j0 || j1 > m.Cols {
		panic(fmt.Sprintf("kernels.Matrix: slice [%d:%d, %d:%d] is outside %d×%d", i0, i1, j0, j1, m.Rows, m.Cols))
	}
	s := Matrix[T]{Rows: i1 - i0, Cols: j1 - j0, Stride: m.Stride}
	if s.Rows > 0 && s.Cols > 0 {
		s.Data = m.Data[i0*m.Stride+j0 : (i1-1)*m.Stride+j1]
	}
	return s
}
