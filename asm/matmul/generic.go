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

// multiplyGeneric takes each panel in tiles, and in the plain form where they do not serve.
func multiplyGeneric[T asm.Float](block *Block[T]) {
	width := PanelWidth[T](asm.Generic)
	// An emulated tile needs a look at its factors first, which a few rows do not repay.
	const leastRows = 4
	tiled := !isEmulated[T]() || block.Rows >= leastRows && !hasTiny(block.A, block.Rows, block.AStride, block.Depth, block.ATermStride)
	for j := 0; j < block.Cols; j += width {
		cols, i := min(width, block.Cols-j), 0
		if tiled && (!isEmulated[T]() || !hasTiny(block.bColumn(j), block.Depth, block.BStride, cols, 1)) {
			for i < block.Rows && block.multiplyTiles(i, j, cols) {
				i += tileRows
			}
		}
		// Numbers that defeated one tile would likely defeat the next.
		for ; i < block.Rows; i++ {
			block.multiplyRow(i, j, cols)
		}
	}
}

// multiplyRow is the plain form of a row of one panel.
func (block *Block[T]) multiplyRow(i, j, cols int) {
	var chains [asm.LineBytes / 4]T
	b := block.bColumn(j)
	for k := range block.Depth {
		a := *asm.Advance(block.A, i*block.AStride+k*block.ATermStride)
		scalar.AddScaled(chains[:cols], a, unsafe.Slice(asm.Advance(b, k*block.BStride), cols))
	}
	block.storeRow(i, j, chains[:cols])
}

// multiplyTiles computes tileRows rows of one panel, or those that are left. If a tile
// gives up, it stores nothing and says so.
func (block *Block[T]) multiplyTiles(i, j, cols int) bool {
	var chains [tileRows][asm.LineBytes / 4]T
	rows, size := min(tileRows, block.Rows-i), asm.SizeOf[T]()
	a, b := asm.Advance(block.A, i*block.AStride), block.bColumn(j)
	t := tile{
		a0: unsafe.Pointer(a), a1: unsafe.Pointer(asm.Advance(a, (rows-1)*block.AStride)),
		aStep: block.ATermStride * size, bStep: block.BStride * size, depth: block.Depth,
	}
	for first := 0; first < cols; first += tileCols {
		t.b = unsafe.Pointer(asm.Advance(b, first))
		if !t.sum(size) {
			return false
		}
		for row := range chains {
			for col, sum := range t.sums[row] {
				chains[row][first+col] = T(sum)
			}
		}
	}
	for row := range rows {
		block.storeRow(i+row, j, chains[row][:cols])
	}
	return true
}
