package mlp

import (
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// A Block is what a loss scores: a network's outputs for some examples, and their targets.
// All its rows have room for a whole number of vectors.
type Block[T kernels.Float] struct {
	Path asm.Path
	Loss Loss
	// Out has a row for each output, and a column for each example.
	Out kernels.Matrix[T]
	// Y has a row for each example.
	Y kernels.Matrix[T]

	scoring *Scoring[T]
	spare   kernels.Matrix[T]
	terms   []float64
}

const spareRows = 3

// NewBlock has room for so many outputs of so many examples.
func NewBlock[T kernels.Float](path asm.Path, loss Loss, outputs, examples int) Block[T] {
	rows := newRows[T](outputs+spareRows, examples)
	return Block[T]{
		Path: path, Loss: loss, Out: takeRows(&rows, outputs, outputs), spare: rows,
		scoring: inPrecision[Scoring[T]](&loss.Single, &loss.Double),
	}
}

// newRows has a column for each example.
func newRows[T kernels.Float](rows, examples int) kernels.Matrix[T] {
	stride := asm.OddLines[T](examples)
	return kernels.Matrix[T]{Rows: rows, Cols: examples, Stride: stride, Data: asm.Aligned[T](rows * stride)}
}

// takeRows cuts the room for some rows off the top of rest, and returns the first of them.
func takeRows[T kernels.Float](rest *kernels.Matrix[T], rows, room int) kernels.Matrix[T] {
	m := *rest
	m.Rows, m.Data = rows, rest.Data[:room*rest.Stride]
	rest.Rows, rest.Data = rest.Rows-room, rest.Data[room*rest.Stride:]
	return m
}

// Score replaces the outputs by the slopes of their losses, less the gain.
func (b *Block[T]) Score(y kernels.Matrix[T]) {
	b.Y = y
	b.scoring.Slope(b, nil)
}

// ScoreTerms is Score, and returns each example's term. They last until the next call.
func (b *Block[T]) ScoreTerms(y kernels.Matrix[T]) []float64 {
	b.Y, b.terms = y, slices.Grow(b.terms[:0], y.Rows)[:y.Rows]
	b.scoring.Slope(b, b.terms)
	return b.terms
}

// Spare is one of three rows that a loss may use as it likes.
func (b *Block[T]) Spare(i int) []T { return b.spare.Data[i*b.spare.Stride:][:b.Out.Cols] }

// Target is column j of Y, in spare row 0.
func (b *Block[T]) Target(j int) []T {
	row, column, stride := b.Spare(0), b.Y.Data[j:], b.Y.Stride
	if stride == 1 {
		copy(row, column)
		return row
	}
	for i := range row {
		row[i] = column[i*stride]
	}
	return row
}

// Scale multiplies each example's column by its factor.
func (b *Block[T]) Scale(factors []T) {
	for j := range b.Out.Rows {
		row := b.Out.Row(j)
		vecmath.Map(b.Path, vecmath.Mul, row, row, factors, nil)
	}
}

// residuals subtracts the targets from the outputs, and returns each example's sum of
// squares in spare row 1.
func (b *Block[T]) residuals() (squares []T) {
	squares = b.Spare(1)
	clear(squares)
	for j := range b.Out.Rows {
		r := b.Out.Row(j)
		vecmath.Map(b.Path, vecmath.Sub, r, r, b.Target(j), nil)
		vecmath.Map(b.Path, vecmath.MulAdd, squares, r, r, squares)
	}
	return squares
}

// dots returns the dot products of two matrices' columns, in spare row 2.
func (b *Block[T]) dots(x, y kernels.Matrix[T]) []T {
	dots := b.Spare(2)
	clear(dots)
	for j := range x.Rows {
		vecmath.Map(b.Path, vecmath.MulAdd, dots, x.Row(j), y.Row(j), dots)
	}
	return dots
}
