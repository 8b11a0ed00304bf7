package matmul

import (
	"unsafe"

	"github.com/basin/basin/asm"
)

// Transpose sets dst[j·dstStride + i] to src[i·srcStride + j], for at most [asm.Lanes]
// rows. It writes whole vectors: the lanes past the last row get any values.
func Transpose[T asm.Float](p asm.Path, dst *T, dstStride int, src *T, srcStride, rows, cols int) {
	if p != asm.Generic {
		transposeSIMD(p, dst, dstStride, src, srcStride, rows, cols)
		return
	}
	for i := range rows {
		for j, x := range unsafe.Slice(asm.Advance(src, i*srcStride), cols) {
			*asm.Advance(dst, j*dstStride+i) = x
		}
	}
}

// CopyRows copies a row-major matrix. It writes whole vectors, past cols too.
func CopyRows[T asm.Float](p asm.Path, dst *T, dstStride int, src *T, srcStride, rows, cols int) {
	if p != asm.Generic {
		copyRowsSIMD(p, dst, dstStride, src, srcStride, rows, cols)
		return
	}
	for i := range rows {
		copy(unsafe.Slice(asm.Advance(dst, i*dstStride), cols), unsafe.Slice(asm.Advance(src, i*srcStride), cols))
	}
}
