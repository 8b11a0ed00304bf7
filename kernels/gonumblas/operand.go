package gonumblas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/internal/structured"
)

// transposed reads a flag, and says whether it is one that gonum accepts.
func transposed(t blas.Transpose) (is, valid bool) {
	is = t == blas.Trans || t == blas.ConjTrans
	return is, is || t == blas.NoTrans
}

func validSide(s blas.Side) bool  { return s == blas.Left || s == blas.Right }
func validUplo(ul blas.Uplo) bool { return ul == blas.Upper || ul == blas.Lower }
func validDiag(d blas.Diag) bool  { return d == blas.Unit || d == blas.NonUnit }

// An operand is a matrix as the caller gave it, still to be checked.
type operand[T asm.Float] struct{ structured.Matrix[T] }

// newOperand takes the size that the operand has in the product.
func newOperand[T asm.Float](transposed bool, rows, cols int, data []T, stride int) operand[T] {
	if transposed {
		rows, cols = cols, rows
	}
	return operand[T]{structured.Matrix[T]{Stored: asm.Matrix[T]{Rows: rows, Cols: cols, Data: data, Stride: stride}, Transposed: transposed}}
}

// asColumn takes a vector. With an increment below 1, it does not fit.
func asColumn[T asm.Float](n int, x []T, inc int) operand[T] { return newOperand(false, n, 1, x, inc) }

// fits is false for an empty operand too.
func (o *operand[T]) fits() bool {
	return layout.Fits(o.Stored.Rows, o.Stored.Cols, o.Stored.Stride, len(o.Stored.Data))
}

// takesFrom reports whether an output and an input both fit, and share no element.
func (o *operand[T]) takesFrom(in *operand[T]) bool {
	return o.fits() && in.fits() && (layout.Apart(o.Stored.Data, in.Stored.Data) || !o.footprint().Overlaps(in.footprint()))
}

func (o *operand[T]) footprint() layout.Footprint {
	return layout.Of(o.Stored.Rows, o.Stored.Cols, o.Stored.Stride, o.Stored.Data)
}

// triangle takes the flags, which describe the matrix as it is stored.
func (o *operand[T]) triangle(ul blas.Uplo, d blas.Diag) structured.Triangle[T] {
	return structured.Triangle[T]{Matrix: o.Matrix, Upper: (ul == blas.Upper) != o.Transposed, Unit: d == blas.Unit}
}

func (o *operand[T]) row(i int) vector[T]    { return o.line(i, o.Transposed) }
func (o *operand[T]) column(j int) vector[T] { return o.line(j, !o.Transposed) }

// line is a stored row or, with down, a stored column.
func (o *operand[T]) line(i int, down bool) vector[T] {
	if down {
		return vector[T]{o.Stored.Data[i:], o.Stored.Rows, o.Stored.Stride}
	}
	return vector[T]{o.Stored.Data[i*o.Stored.Stride:], o.Stored.Cols, 1}
}

// A vector is length elements of data, step apart.
type vector[T asm.Float] struct {
	data         []T
	length, step int
}

// gather returns the elements side by side, in buffer unless they are already.
func (v vector[T]) gather(buffer []T) []T {
	if v.step == 1 {
		return v.data[:v.length]
	}
	buffer = buffer[:v.length]
	for i := range buffer {
		buffer[i] = v.data[i*v.step]
	}
	return buffer
}

// scatter puts back what gather returned.
func (v vector[T]) scatter(gathered []T) {
	if v.step == 1 {
		return
	}
	for i, element := range gathered {
		v.data[i*v.step] = element
	}
}
