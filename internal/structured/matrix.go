// Package structured multiplies by symmetric and triangular matrices, and solves with
// triangular ones. Each such matrix is halved until its blocks on the diagonal are
// small, and package gemm takes the blocks off it, where most of the work is.
//
// The structured matrix always stands on the left: X·A is (Aᵀ·Xᵀ)ᵀ, and a transpose
// costs nothing. Only its own triangle is read. Nothing is checked, and no matrix is empty.
package structured

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/internal/gemm"
)

// A Matrix is a row-major matrix, or its transpose.
type Matrix[T asm.Float] struct {
	Stored     asm.Matrix[T]
	Transposed bool
}

// Transpose shares the memory.
func (m Matrix[T]) Transpose() Matrix[T] { return Matrix[T]{m.Stored, !m.Transposed} }

// Size is the rows and columns.
func (m *Matrix[T]) Size() (rows, cols int) {
	if m.Transposed {
		return m.Stored.Cols, m.Stored.Rows
	}
	return m.Stored.Rows, m.Stored.Cols
}

// View is the matrix as a product's operand.
func (m *Matrix[T]) View() gemm.View[T] {
	if m.Transposed {
		return gemm.View[T]{Data: m.Stored.Data, RowStride: 1, ColStride: m.Stored.Stride}
	}
	return gemm.View[T]{Data: m.Stored.Data, RowStride: m.Stored.Stride, ColStride: 1}
}

// block is the rows i0 ≤ i < i1 and columns j0 ≤ j < j1.
func (m *Matrix[T]) block(i0, i1, j0, j1 int) Matrix[T] {
	if m.Transposed {
		i0, i1, j0, j1 = j0, j1, i0, i1
	}
	s := &m.Stored
	return Matrix[T]{asm.Matrix[T]{Rows: i1 - i0, Cols: j1 - j0, Data: s.Data[i0*s.Stride+j0:], Stride: s.Stride}, m.Transposed}
}

// splitRows cuts the matrix above row i.
func (m *Matrix[T]) splitRows(i int) (top, bottom Matrix[T]) {
	rows, cols := m.Size()
	return m.block(0, i, 0, cols), m.block(i, rows, 0, cols)
}

// Product is C = alpha·A·B + beta·C, for [gemm.Product.Run] to compute.
func Product[T asm.Float](alpha T, a, b Matrix[T], beta T, c Matrix[T]) gemm.Product[T] {
	if c.Transposed {
		a, b = b.Transpose(), a.Transpose()
	}
	m, k := a.Size()
	return gemm.Product[T]{
		M: m, N: c.Stored.Cols, K: k, A: a.View(), B: b.View(), C: c.Stored.Data, CStride: c.Stored.Stride,
		Epilogue: gemm.Epilogue[T]{Alpha: alpha, Beta: beta},
	}
}

// AddProduct is y += alpha·M·x.
func (m *Matrix[T]) AddProduct(path asm.Path, y []T, alpha T, x []T) {
	if m.Transposed {
		matvec.Axpys(path, y, alpha, m.Stored, x)
	} else {
		matvec.Dots(path, y, alpha, m.Stored, x)
	}
}

// assign is dst = src, which are disjoint.
func assign[T asm.Float](path asm.Path, dst, src Matrix[T]) {
	if dst.Transposed == src.Transposed {
		matvec.Convert(path, dst.Stored, 1, src.Stored)
	} else {
		matmul.TransposeMatrix(path, &dst.Stored, &src.Stored)
	}
}

// A Triangle is the half of a square matrix that is on one side of its diagonal, and
// the diagonal.
type Triangle[T asm.Float] struct {
	Matrix[T]
	Upper bool
	// Unit takes the diagonal for ones, and leaves it unread.
	Unit bool
}

// Transpose shares the memory.
func (t Triangle[T]) Transpose() Triangle[T] {
	return Triangle[T]{t.Matrix.Transpose(), !t.Upper, t.Unit}
}

func (t *Triangle[T]) order() int { return t.Stored.Rows }

func (t *Triangle[T]) diagonal(i int) T { return t.Stored.Data[i*(t.Stored.Stride+1)] }

// half is where to split the triangle: near the middle, at a multiple of unit.
func (t *Triangle[T]) half(unit int) int { return (t.order()/2 + unit - 1) / unit * unit }

// split cuts the triangle above row i, into two triangles and the block between them.
func (t *Triangle[T]) split(i int) (top, bottom Triangle[T], between Matrix[T]) {
	n := t.order()
	top, bottom = Triangle[T]{t.block(0, i, 0, i), t.Upper, t.Unit}, Triangle[T]{t.block(i, n, i, n), t.Upper, t.Unit}
	if t.Upper {
		return top, bottom, t.block(0, i, i, n)
	}
	return top, bottom, t.block(i, n, 0, i)
}
