// Package matvec has the kernels that read a matrix once, row by row: its products
// with a vector, the sums of its entries' powers, and its conversion between precisions.
package matvec

import (
	"math/bits"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// The kernels of this file multiply a matrix by a vector. Their dot products
// have one order of summation, on every path:
//
//  1. A row is cut into panels of 4096 elements, whose sums are added to the
//     result in order.
//  2. A panel is padded with zeros to a multiple of P elements, where P is 16
//     for float32 arithmetic and 8 for float64. Partial sum l is the FMA chain,
//     from +0, of elements l, l+P, l+2P and so on.
//  3. The upper half of the partial sums is added to the lower half, twice.
//  4. Neighbours among the four or two that are left are added, until one is.
const (
	panelCols   = 4096
	partialSize = 64 // bytes in all of a panel's partial sums
)

// DotRoundings is the most roundings that a term meets in a dot product of n.
func DotRoundings[T asm.Float](n int) int {
	partials := partialSize / asm.SizeOf[T]()
	return min(n, panelCols)/partials + bits.Len(uint(partials)) + n/panelCols + 1
}

// rowsPerCall keeps a call to assembly, which cannot be preempted, to 2^17
// elements of a matrix with so many columns.
func rowsPerCall(cols int) int {
	return 1 << 17 >> bits.Len(uint(min(max(cols, 32), panelCols)-1))
}

func noteAccesses[T asm.Float](a asm.Matrix[T], in, out []T) {
	asm.NoteMatrixRead(a)
	asm.NoteRead(in)
	asm.NoteWrite(out)
}

// Dots adds alpha·A·x to t: t[i] = fma(alpha, dot, t[i]) for each panel of row i.
func Dots[T asm.Float](p asm.Path, t []T, alpha T, a asm.Matrix[T], x []T) {
	noteAccesses(a, x[:a.Cols], t[:a.Rows])
	height := rowsPerCall(a.Cols)
	for j := 0; j < a.Cols; j += panelCols {
		cols := min(panelCols, a.Cols-j)
		for i := 0; i < a.Rows; i += height {
			rows, corner := min(height, a.Rows-i), a.Data[i*a.Stride+j:]
			if p == asm.Generic {
				dotsGeneric(corner, rows, a.Stride, x[j:j+cols], t[i:], alpha)
			} else {
				dotsSIMD(p, &corner[0], rows, cols, a.Stride, &x[j], &t[i], alpha)
			}
		}
	}
}

// Axpys adds alpha·Aᵀ·t to y: y[j] = fma(alpha·t[i], A[i,j], y[j]) for each row
// i in order.
func Axpys[T asm.Float](p asm.Path, y []T, alpha T, a asm.Matrix[T], t []T) {
	noteAccesses(a, t[:a.Rows], y[:a.Cols])
	height := rowsPerCall(a.Cols)
	for j := 0; j < a.Cols; j += panelCols {
		cols := min(panelCols, a.Cols-j)
		for i := 0; i < a.Rows; i += height {
			rows, corner := min(height, a.Rows-i), a.Data[i*a.Stride+j:]
			if p == asm.Generic {
				axpysGeneric(corner, a.Stride, t[i:i+rows], y[j:j+cols], alpha)
			} else {
				axpysSIMD(p, &corner[0], rows, cols, a.Stride, &t[i], &y[j], alpha)
			}
		}
	}
}

// GramStep sets t to A·x and adds Aᵀ·t to y, in the orders of [Dots] and
// [Axpys], reading A from memory once. A must have columns.
func GramStep[T asm.Float](p asm.Path, y, t []T, a asm.Matrix[T], x []T) {
	noteAccesses(a, x[:a.Cols], y[:a.Cols])
	asm.NoteWrite(t[:a.Rows])
	if a.Cols > panelCols {
		gramStepByPanels(p, y, t, a, x)
		return
	}
	height := rowsPerCall(a.Cols)
	for i := 0; i < a.Rows; i += height {
		rows, corner := min(height, a.Rows-i), a.Data[i*a.Stride:]
		if p == asm.Generic {
			gramStepGeneric(corner, a.Stride, x[:a.Cols], t[i:i+rows], y[:a.Cols])
		} else {
			gramStepSIMD(p, &corner[0], rows, a.Cols, a.Stride, &x[0], &t[i], &y[0])
		}
	}
}

// gramStepByPanels takes a few long rows at a time, which stay in the cache
// from one product to the other.
func gramStepByPanels[T asm.Float](p asm.Path, y, t []T, a asm.Matrix[T], x []T) {
	const height = 4
	clear(t[:a.Rows])
	for i := 0; i < a.Rows; i += height {
		rows := a.RowRange(i, min(i+height, a.Rows))
		Dots(p, t[i:], 1, rows, x)
		Axpys(p, y, 1, rows, t[i:])
	}
}

// SubtractPair takes u·wᵀ + w·uᵀ from a small square A. Each product is rounded, and then their
// sum, so a symmetric matrix stays so.
func SubtractPair[T asm.Float](p asm.Path, a asm.Matrix[T], u, w []T) {
	u, w = u[:a.Rows], w[:a.Rows]
	if p != asm.Generic {
		subtractPairSIMD(p, &a.Data[0], a.Rows, a.Rows, a.Stride, &u[0], &w[0])
		return
	}
	for i := range u {
		row := a.Data[i*a.Stride:][:len(u)]
		for j := range row {
			row[j] -= scalar.Rounded(u[i]*w[j]) + scalar.Rounded(w[i]*u[j])
		}
	}
}

func dotsGeneric[T asm.Float](a []T, rows, stride int, x, t []T, alpha T) {
	for i := range rows {
		t[i] = scalar.FMA(alpha, panelDot(a[i*stride:], x), t[i])
	}
}

func axpysGeneric[T asm.Float](a []T, stride int, t, y []T, alpha T) {
	for i, weight := range t {
		scalar.AddScaled(y, alpha*weight, a[i*stride:])
	}
}

func gramStepGeneric[T asm.Float](a []T, stride int, x, t, y []T) {
	for i := range t {
		row := a[i*stride:]
		t[i] = panelDot(row, x)
		scalar.AddScaled(y, t[i], row)
	}
}

// panelDot is the dot product of x and as many elements of row.
func panelDot[T asm.Float](row, x []T) T {
	var sums [partialSize / 4]T
	count := partialSize / asm.SizeOf[T]()
	for j, element := range row[:len(x)] {
		l := j & (count - 1)
		sums[l] = scalar.FMA(element, x[j], sums[l])
	}
	for l := len(x) % count; l > 0 && l < count; l++ {
		sums[l] += 0 // the padding turns -0 into +0
	}
	return fold(sums[:count])
}

// fold adds a panel's partial sums up.
func fold[T asm.Float](sums []T) T {
	count := len(sums)
	for range 2 {
		count /= 2
		for l := range count {
			sums[l] += sums[l+count]
		}
	}
	for ; count > 1; count /= 2 {
		for l := range count / 2 {
			sums[l] = sums[2*l] + sums[2*l+1]
		}
	}
	return sums[0]
}
