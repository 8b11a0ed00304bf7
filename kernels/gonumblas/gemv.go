package gonumblas

import (
	"sync"
	"unsafe"

	"gonum.org/v1/gonum/blas"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
)

// tryGemv computes the product, or returns false to leave it to gonum.
func tryGemv[T asm.Float](tA blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int) bool {
	path := asm.Best()
	trans, valid := transposed(tA)
	if path == asm.Generic || !valid || alpha == 0 || !gemvPays[T](m, n, incX == 1 && incY == 1) {
		return false
	}
	if trans {
		m, n = n, m
	}
	// As columns, vectors with an increment below 1 do not fit.
	matrix, in, out := newOperand(trans, m, n, a, lda), newOperand(false, n, 1, x, incX), newOperand(false, m, 1, y, incY)
	if !matrix.fits() || !in.fits() || !out.fits() || out.overlaps(&matrix) || out.overlaps(&in) {
		return false
	}
	gemv(path, alpha, &matrix, vector[T]{x, n, incX}, beta, vector[T]{y, m, incY})
	return true
}

// A vector is length elements of data, step apart.
type vector[T asm.Float] struct {
	data         []T
	length, step int
}

// gemv is y = alpha·a·x + beta·y. The kernels need their vectors contiguous, so
// others pass through scratch memory.
func gemv[T asm.Float](p asm.Path, alpha T, a *operand[T], x vector[T], beta T, y vector[T]) {
	if x.step == 1 && y.step == 1 {
		multiply(p, alpha, a, x.data, beta, y.data[:y.length])
		return
	}
	held := scratches.Get().(*[]float64)
	if cap(*held) < x.length+y.length {
		*held = make([]float64, x.length+y.length)
	}
	scratch := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(*held))), x.length+y.length)
	in, out := x.gather(scratch), y.gather(scratch[x.length:])
	multiply(p, alpha, a, in, beta, out)
	if y.step != 1 {
		for i, element := range out {
			y.data[i*y.step] = element
		}
	}
	scratches.Put(held)
}

var scratches = sync.Pool{New: func() any { return new([]float64) }}

// gather returns the elements side by side, in scratch unless they are already.
func (v vector[T]) gather(scratch []T) []T {
	if v.step == 1 {
		return v.data[:v.length]
	}
	scratch = scratch[:v.length]
	for i := range scratch {
		scratch[i] = v.data[i*v.step]
	}
	return scratch
}

func multiply[T asm.Float](p asm.Path, alpha T, a *operand[T], x []T, beta T, y []T) {
	if beta == 0 {
		clear(y)
	} else if beta != 1 {
		row := asm.Matrix[T]{Rows: 1, Cols: len(y), Data: y, Stride: len(y)}
		matvec.Convert(p, row, float64(beta), row)
	}
	if a.transposed {
		matvec.Axpys(p, y, alpha, a.stored, x)
	} else {
		matvec.Dots(p, y, alpha, a.stored, x)
	}
}
