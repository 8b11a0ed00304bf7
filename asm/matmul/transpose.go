package matmul

import "github.com/basin/basin/asm"

// TransposeMatrix sets dst to the transpose of src, which is not empty and does not
// overlap it. Unlike [Transpose], it writes nothing else.
func TransposeMatrix[T asm.Float](p asm.Path, dst, src *asm.Matrix[T]) {
	asm.NoteMatrixRead(*src)
	asm.NoteMatrixWrite(*dst)
	if src.Rows == 1 && dst.Stride == 1 || src.Cols == 1 && src.Stride == 1 {
		copy(dst.Data, src.Data[:src.Rows*src.Cols])
		return
	}
	height := asm.Lanes[T](p)
	for src.Rows < height && p != asm.Generic {
		p = asm.Paths[p].Fallback
		height = asm.Lanes[T](p)
	}
	if src.Rows < height {
		for i := range src.Rows {
			for j, x := range src.Data[i*src.Stride:][:src.Cols] {
				dst.Data[j*dst.Stride+i] = x
			}
		}
		return
	}
	// Within a tile, the cache lines and pages of both matrices stay at hand.
	const tileRows, tileCols = 256, 64
	for top := 0; top < src.Rows; top += tileRows {
		for j := 0; j < src.Cols; j += tileCols {
			strips := func(i, rows int) {
				cols := min(tileCols, src.Cols-j)
				Transpose(p, &dst.Data[j*dst.Stride+i], dst.Stride, &src.Data[i*src.Stride+j], src.Stride, rows, cols)
			}
			rows := min(tileRows, src.Rows-top)
			if rows >= height {
				strips(top, rows&-height)
			}
			if rows&(height-1) != 0 {
				strips(src.Rows-height, height) // it overlaps the one before
			}
		}
	}
}
