package norms

import (
	"github.com/basin/basin/internal/scratch"
	"github.com/basin/basin/internal/tridiagonal"
	"github.com/basin/basin/kernels"
)

// A workspace is all the memory that a call needs, kept for the next one.
type workspace struct {
	totals      []float64 // of rows or columns
	factor      []float64 // of a Cholesky factorisation
	roughMatrix []float32
	rough       buffers[float32]
	exact       buffers[float64]
	tridiagonal tridiagonal.Matrix
}

// buffers are the vectors of an iteration whose arithmetic is in V.
type buffers[V kernels.Float] struct {
	x, t, y []V // the vector, A·x and Aᵀ·A·x
	spare   []V

	bandSums []V // each band's share of y
	tiles    []V // copies of parts of A

	scaled []V // a matrix that was out of range
	gram   []V // the Gram matrix, and after it each further band's share

	basis        []V // the Lanczos vectors
	coefficients []V // a vector in that basis
}

func buffersOf[V kernels.Float](w *workspace) *buffers[V] {
	if b, ok := any(&w.rough).(*buffers[V]); ok {
		return b
	}
	return any(&w.exact).(*buffers[V])
}

var workspaces scratch.Pool[workspace]
