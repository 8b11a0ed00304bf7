package matmul

import (
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// bColumn is the address of b(0,j).
func (block *Block[T]) bColumn(j int) *T {
	return asm.Advance(block.B, j/block.PanelWidth*block.PanelStride+j%block.PanelWidth)
}

func multiplyGeneric[T asm.Float](block *Block[T]) {
	width := PanelWidth[T](asm.Generic)
	for j := 0; j < block.Cols; j += width {
		b, cols := block.bColumn(j), min(width, block.Cols-j)
		for i := range block.Rows {
			var chains [16]T
			for k := range block.Depth {
				a := *asm.Advance(block.A, i*block.AStride+k*block.ATermStride)
				scalar.AddScaled(chains[:cols], a, unsafe.Slice(asm.Advance(b, k*block.BStride), cols))
			}
			block.storeRow(i, j, chains[:cols])
		}
	}
}
