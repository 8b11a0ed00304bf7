package asm

import "unsafe"

// Transpose sets dst[j·dstRow + i] to src[i·srcRow + j], for at most [Lanes]
// rows. It writes whole vectors: the lanes past the last row get any values.
func Transpose[T Float](p Path, dst *T, dstRow int, src *T, srcRow, rows, cols int) {
	if p != Generic {
		transposeSIMD(p, dst, dstRow, src, srcRow, rows, cols)
		return
	}
	for i := range rows {
		for j, x := range unsafe.Slice(Advance(src, i*srcRow), cols) {
			*Advance(dst, j*dstRow+i) = x
		}
	}
}

// CopyRows copies a row-major matrix. It writes whole vectors, past cols too.
func CopyRows[T Float](p Path, dst *T, dstRow int, src *T, srcRow, rows, cols int) {
	if p != Generic {
		copyRowsSIMD(p, dst, dstRow, src, srcRow, rows, cols)
		return
	}
	for i := range rows {
		copy(unsafe.Slice(Advance(dst, i*dstRow), cols), unsafe.Slice(Advance(src, i*srcRow), cols))
	}
}
