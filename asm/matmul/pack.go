package matmul

import (
	"unsafe"

	"github.com/basin/basin/asm"
)

// Transpose sets dst[j·dstStride + i] to src[i·srcStride + j], for a matrix that is not empty.
// It writes whole vectors: the lanes past the last row get any values.
func Transpose[T asm.Float](p asm.Path, dst *T, dstStride int, src *T, srcStride, rows, cols int) {
	if p != asm.Generic {
		transposeSIMD(p, dst, dstStride, src, srcStride, rows, cols)
		return
	}
	for i := 0; i < rows; i += tileCols {
		row := func(i int) []T { return unsafe.Slice(asm.Advance(src, min(i, rows-1)*srcStride), cols)[:cols] }
		r0, r1, r2, r3 := row(i), row(i+1), row(i+2), row(i+3)
		for j := range r0 {
			column := (*[tileCols]T)(unsafe.Pointer(asm.Advance(dst, j*dstStride+i)))
			column[0], column[1], column[2], column[3] = r0[j], r1[j], r2[j], r3[j]
		}
	}
}

// CopyRows copies a row-major matrix. It writes whole vectors, with zeros past cols.
func CopyRows[T asm.Float](p asm.Path, dst *T, dstStride int, src *T, srcStride, rows, cols int) {
	if p != asm.Generic {
		copyRowsSIMD(p, dst, dstStride, src, srcStride, rows, cols)
		return
	}
	for i := range rows {
		row := unsafe.Slice(asm.Advance(dst, i*dstStride), cols+(-cols&(asm.Lanes[T](p)-1)))
		clear(row[copy(row, unsafe.Slice(asm.Advance(src, i*srcStride), cols)):])
	}
}
