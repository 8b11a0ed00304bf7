package mlp

import "github.com/basin/basin/kernels"

// Examples has an example in each row, field for field as sgd.Data.
type Examples[T kernels.Float] struct{ X, Y kernels.Matrix[T] }

// NewExamples makes n examples of zeros.
func NewExamples[T kernels.Float](n, inputs, targets int) Examples[T] {
	return Examples[T]{kernels.NewMatrix[T](n, inputs), kernels.NewMatrix[T](n, targets)}
}

// Gather copies some rows of src to the first rows of e.
func (e Examples[T]) Gather(src Examples[T], rows []int) {
	for i, row := range rows {
		copy(e.X.Row(i), src.X.Row(row))
		copy(e.Y.Row(i), src.Y.Row(row))
	}
}

// Slice is the examples from i to j-1.
func (e Examples[T]) Slice(i, j int) Examples[T] {
	return Examples[T]{e.X.Slice(i, j, 0, e.X.Cols), e.Y.Slice(i, j, 0, e.Y.Cols)}
}

// Block is the block of examples that begins at i.
func (e Examples[T]) Block(i int) Examples[T] { return e.Slice(i, min(i+BlockSize, e.X.Rows)) }
