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

// PackRows copies a row-major matrix into the strips that [Multiply] reads,
// dstStrip elements apart and with a BStep of [StripWidth]. It may write to the
// whole width of the last strip.
func PackRows[T Float](p Path, dst *T, dstStrip int, src *T, srcRow, rows, cols int) {
	if p != Generic {
		packRowsSIMD(p, dst, dstStrip, src, srcRow, rows, cols)
		return
	}
	width := StripWidth[T]()
	for k := range rows {
		row := unsafe.Slice(Advance(src, k*srcRow), cols)
		for j := 0; j < cols; j += width {
			copy(unsafe.Slice(Advance(dst, j/width*dstStrip+k*width), width), row[j:])
		}
	}
}
