package matmul

import (
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// An Int8Kernel is the way in which integers are multiplied. It decides how A is stored,
// and changes no result.
type Int8Kernel struct {
	Path asm.Path
	// Dot says to use the instruction that adds four products of bytes to a word.
	Dot bool
}

// WordsOfA is how many words of A hold four terms. They are signed bytes, except on x86:
// VNNI wants [Int8Offset] added, and without it they are int16s in the order 0, 2, 1, 3.
func (k Int8Kernel) WordsOfA() int {
	if !k.Dot && (k.Path == asm.AVX2 || k.Path == asm.AVX512) {
		return 2
	}
	return 1
}

// Int8Offset makes the bytes of A unsigned.
const Int8Offset = 128

// Int8Scales turn a block's integer sums into numbers. Cols and Starts are read in whole vectors.
type Int8Scales struct {
	Rows, Cols *float32
	// Starts undoes Int8Offset: it is -Int8Offset times the sum of each column of the block's B.
	Starts *int32
}

// Multiply is the function [Multiply] for a B whose elements are words of four int8s
// from -127 to 127, and an A from [Int8Kernel.Quantize]. Depth counts B's words, and is at
// most 256, so a sum is below 2²⁴ and exact as a float32. The chain is
//
//	sum · (Rows[i] · Cols[j])
//
// and the epilogue is neither scaled nor gated.
func (k Int8Kernel) Multiply(block *Block[float32], scales *Int8Scales) {
	switch {
	case k.Path == asm.Generic:
		multiplyInt8Generic(block, scales)
	case k.Dot:
		multiplyInt8DotSIMD(k.Path, block, scales)
	default:
		multiplyInt8SIMD(k.Path, block, scales)
	}
}

func multiplyInt8Generic(block *Block[float32], scales *Int8Scales) {
	for j := 0; j < block.Cols; j += wordTileCols {
		cols := min(wordTileCols, block.Cols-j)
		b := wordsOfB[[4]int8](block, 0, j, (block.Depth-1)*block.BStride+cols)
		for i, rowScale := range unsafe.Slice(scales.Rows, block.Rows) {
			var sums [wordTileCols]int32
			for k, a := range unsafe.Slice((*[4]int8)(unsafe.Pointer(asm.Advance(block.A, i*block.AStride))), block.Depth) {
				a0, a1, a2, a3 := int32(a[0]), int32(a[1]), int32(a[2]), int32(a[3])
				row := b[k*block.BStride:][:cols]
				for c := range row {
					w := &row[c]
					sums[c] += a0*int32(w[0]) + a1*int32(w[1]) + a2*int32(w[2]) + a3*int32(w[3])
				}
			}
			var chains [wordTileCols]float32
			for c, colScale := range unsafe.Slice(asm.Advance(scales.Cols, j), cols) {
				chains[c] = scalar.Rounded(float32(sums[c]) * (rowScale * colScale))
			}
			block.storeRow(i, j, chains[:cols])
		}
	}
}
