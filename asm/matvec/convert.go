package matvec

import (
	"unsafe"

	"github.com/basin/basin/asm"
)

// Convert sets dst to scale·src, multiplied in float64 and then rounded to D.
// The matrices have one shape, and are either disjoint or the same.
func Convert[D, S asm.Float](p asm.Path, dst asm.Matrix[D], scale float64, src asm.Matrix[S]) {
	asm.NoteMatrixRead(src)
	asm.NoteMatrixWrite(dst)
	if src.Stride == src.Cols && dst.Stride == dst.Cols && src.Rows > 1 {
		src.Rows, src.Cols = 1, src.Rows*src.Cols
	}
	height := rowsPerCall(src.Cols)
	for i := 0; i < src.Rows; i += height {
		rows := min(height, src.Rows-i)
		for j := 0; j < src.Cols; j += panelCols {
			cols := min(panelCols, src.Cols-j)
			to, from := dst.Data[i*dst.Stride+j:], src.Data[i*src.Stride+j:]
			switch {
			case p == asm.Generic:
				convertGeneric(to, from, rows, cols, dst.Stride, src.Stride, scale)
			case asm.SizeOf[D]() == 4:
				toFloat32SIMD(p, (*float32)(unsafe.Pointer(&to[0])), &from[0], rows, cols, dst.Stride, src.Stride, scale)
			default:
				toFloat64SIMD(p, (*float64)(unsafe.Pointer(&to[0])), &from[0], rows, cols, dst.Stride, src.Stride, scale)
			}
		}
	}
}

func convertGeneric[D, S asm.Float](dst []D, src []S, rows, cols, dstStride, srcStride int, scale float64) {
	for i := range rows {
		to := dst[i*dstStride:][:cols]
		for j, element := range src[i*srcStride:][:cols] {
			to[j] = D(scale * float64(element))
		}
	}
}
