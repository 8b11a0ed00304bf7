package asm

// Matrix is a matrix, field for field as in package kernels.
type Matrix[T Float] struct {
	Rows, Cols int
	Data       []T
	Stride     int
}

// RowRange returns rows i0 to i1, of which there must be some.
func (a Matrix[T]) RowRange(i0, i1 int) Matrix[T] {
	return Matrix[T]{Rows: i1 - i0, Cols: a.Cols, Data: a.Data[i0*a.Stride:], Stride: a.Stride}
}
