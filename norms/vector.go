package norms

import (
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// resize returns n elements that start on a cache line, in buffer if they fit.
// Their values are arbitrary.
func resize[T kernels.Float](buffer []T, n int) []T {
	if n <= cap(buffer) {
		return buffer[:n]
	}
	return asm.Aligned[T](n)
}

// lineStride is the least stride that keeps rows of cols elements on cache
// lines. Short rows are left unpadded, since padding could multiply their size.
func lineStride[T kernels.Float](cols int) int {
	line := asm.LineWidth[T]()
	if cols < 2*line {
		return cols
	}
	return (cols + line - 1) / line * line
}

// reshape returns a matrix of arbitrary values in *buffer, which it may replace.
func reshape[T kernels.Float](buffer *[]T, rows, cols int) asm.Matrix[T] {
	stride := lineStride[T](cols)
	*buffer = resize(*buffer, rows*stride)
	return asm.Matrix[T]{Rows: rows, Cols: cols, Data: *buffer, Stride: stride}
}

// sameType is for where V and T are known to be one type, which the compiler
// cannot be told.
func sameType[V, T kernels.Float](a asm.Matrix[T]) asm.Matrix[V] {
	return *(*asm.Matrix[V])(unsafe.Pointer(&a))
}

// dense has no gaps between its rows.
func dense[T kernels.Float](rows, cols int, data []T) asm.Matrix[T] {
	return asm.Matrix[T]{Rows: rows, Cols: cols, Data: data, Stride: cols}
}

func asRow[T kernels.Float](x []T) asm.Matrix[T] { return dense(1, len(x), x) }

func rowOf[T kernels.Float](a asm.Matrix[T], i int) []T { return a.Data[i*a.Stride:][:a.Cols] }

func sumSquares[T kernels.Float](p asm.Path, x []T) float64 {
	var sum [1]float64
	matvec.RowPowers(p, sum[:], asRow(x), 2)
	return sum[0]
}

// setScaled is dst = scale·src.
func setScaled[D, S kernels.Float](p asm.Path, dst []D, scale float64, src []S) {
	matvec.Convert(p, asRow(dst), scale, asRow(src))
}

// addScaled is y += scale·x.
func addScaled[T kernels.Float](p asm.Path, y []T, scale T, x []T) {
	matvec.Axpys(p, y, 1, asRow(x), []T{scale})
}

// sum adds terms that are not negative: a few in order, and many as vectors.
func sum(p asm.Path, terms []float64) float64 {
	const few = 256
	if len(terms) > few {
		return vecmath.AbsSum(p, terms)
	}
	total := 0.0
	for _, term := range terms {
		total += term
	}
	return total
}
