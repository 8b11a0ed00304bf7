package gemm

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
)

// panelWidth is the path's own, or less for a narrow B.
func panelWidth[T asm.Float](path asm.Path, cols int) int {
	return min(matmul.PanelWidth[T](path), roundUp(cols, asm.LineWidth[T]()))
}

// setPanels lays a block's B out in panels that follow each other from first.
func setPanels[T asm.Float](b *matmul.Block[T], first *T, width, depth int) {
	b.B, b.PanelWidth, b.BStride, b.PanelStride = first, width, width, width*depth
}

// packB fills the block's panels from src, with rows k to k+depth and columns j
// to j+cols.
func packB[T asm.Float](path asm.Path, b *matmul.Block[T], src *View[T], k, depth, j, cols int) {
	step, stride := b.PanelWidth, b.PanelStride
	if stride == step { // panels of one row lie end to end
		step, stride = widestLayer, widestLayer
	}
	for done, at := 0, 0; done < cols; done, at = done+step, at+stride {
		width := min(step, cols-done)
		if src.ColStride == 1 {
			matmul.CopyRows(path, asm.Advance(b.B, at), b.BStride, src.at(k, j+done), src.RowStride, depth, width)
		} else {
			matmul.Transpose(path, asm.Advance(b.B, at), b.BStride, src.at(k, j+done), src.ColStride, width, depth)
		}
	}
}

// spreadStride holds a chain, and is padded so that rows fall into different cache sets.
func spreadStride[T asm.Float]() int { return Chain + asm.LineWidth[T]() }

// packA moves the block's A to rows in buffer.
func packA[T asm.Float](path asm.Path, b *matmul.Block[T], buffer *T) {
	stride := spreadStride[T]()
	if b.ATermStride == 1 {
		matmul.CopyRows(path, buffer, stride, b.A, b.AStride, b.Rows, b.Depth)
	} else {
		matmul.Transpose(path, buffer, stride, b.A, b.ATermStride, b.Depth, b.Rows)
	}
	b.A, b.AStride, b.ATermStride = buffer, stride, 1
}

// spreadW moves the block's W to rows in buffer.
func spreadW[T asm.Float](path asm.Path, b *matmul.Block[T], buffer *T) {
	matmul.CopyRows(path, buffer, spreadStride[T](), b.W, b.WStride, b.Cols, b.Depth)
	b.W, b.WStride = buffer, spreadStride[T]()
}
