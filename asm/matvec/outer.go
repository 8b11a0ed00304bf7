package matvec

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// AddOuter adds alpha·x·yᵀ to A: A[i,j] = fma(alpha·x[i], y[j], A[i,j]). x is a
// matrix of one column, so that it may be a column of A's parent.
func AddOuter[T asm.Float](p asm.Path, a asm.Matrix[T], alpha T, x asm.Matrix[T], y []T) {
	asm.NoteMatrixRead(x)
	asm.NoteRead(y[:a.Cols])
	asm.NoteMatrixWrite(a)
	height := rowsPerCall(a.Cols)
	for j := 0; j < a.Cols; j += panelCols {
		cols := min(panelCols, a.Cols-j)
		for cols < asm.Lanes[T](p) && p != asm.Generic { // the kernels need a whole vector
			p = asm.Paths[p].Fallback
		}
		for i := 0; i < a.Rows; i += height {
			rows, corner, weights := min(height, a.Rows-i), a.Data[i*a.Stride+j:], x.Data[i*x.Stride:]
			if p != asm.Generic {
				addOuterSIMD(p, &corner[0], rows, cols, a.Stride, &weights[0], x.Stride, &y[j], alpha)
				continue
			}
			for r := range rows {
				scalar.AddScaled(corner[r*a.Stride:][:cols], alpha*weights[r*x.Stride], y[j:])
			}
		}
	}
}
