// Package interleave moves values in and out of the layout that a group of
// replicas shares, in which value d of lane i is at index d·lanes + i.
package interleave

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/kernels"
)

// Rows puts each row of src in a lane of dst, which has as many lanes as the
// path's vectors. Other lanes get any values.
func Rows[T kernels.Float](path asm.Path, dst []T, src kernels.Matrix[T]) {
	const colsPerCall = 1 << 12
	lanes := asm.Lanes[T](path)
	for j := 0; j < src.Cols; j += colsPerCall {
		cols := min(colsPerCall, src.Cols-j)
		matmul.Transpose(path, &dst[j*lanes : (j+cols)*lanes][0], lanes, &src.Data[j], src.Stride, src.Rows, cols)
	}
}

// Lane is one lane of the values. It reuses buffer, unless there is only one lane
// to begin with.
func Lane[T kernels.Float](buffer, values []T, lane, lanes int) []T {
	if lanes == 1 {
		return values
	}
	buffer = buffer[:0]
	for i := lane; i < len(values); i += lanes {
		buffer = append(buffer, values[i])
	}
	return buffer
}

// SetLane is the inverse of [Lane].
func SetLane[T kernels.Float](values, src []T, lane, lanes int) {
	for d, x := range src {
		values[d*lanes+lane] = x
	}
}

// ClearLane sets one lane to 0.
func ClearLane[T kernels.Float](values []T, lane, lanes int) {
	for i := lane; i < len(values); i += lanes {
		values[i] = 0
	}
}
