package matmul

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
)

// roundToBFloat16 is the upper half of x's bits, rounded to nearest with ties to even.
// NaN stays NaN.
func roundToBFloat16(x float32) uint16 {
	bits := math.Float32bits(x)
	const infinity = 0x7f800000
	if bits<<1 > infinity<<1 {
		const quiet = 0x40
		return uint16(bits>>16) | quiet
	}
	return uint16((bits + 0x7fff + bits>>16&1) >> 16)
}

// PairRows makes so many rows of the words that [MultiplyBFloat16] reads, from twice as many of src.
func PairRows(p asm.Path, dst *float32, dstStride int, src *float32, srcStride, rows, cols int) {
	if p != asm.Generic {
		pairRowsSIMD(p, dst, dstStride, src, srcStride, rows, cols)
		return
	}
	for i := range rows {
		words := unsafe.Slice((*uint32)(unsafe.Pointer(asm.Advance(dst, i*dstStride))), cols)
		pair := unsafe.Slice(asm.Advance(src, 2*i*srcStride), srcStride+cols)
		for j := range words {
			words[j] = uint32(roundToBFloat16(pair[j])) | uint32(roundToBFloat16(pair[srcStride+j]))<<16
		}
	}
}

// MultiplyBFloat16 is [Multiply] for a B whose elements are words of two bfloat16s: row r
// has term 2r in the lower halves, and term 2r+1 in the upper. Depth is at most 256, the
// terms of A adjoin, and the epilogue is neither scaled nor gated.
func MultiplyBFloat16(p asm.Path, block *Block[float32]) {
	if p != asm.Generic {
		multiplyBFloat16SIMD(p, block)
		return
	}
	var panel [256][wordTileCols]float32
	for j := 0; j < block.Cols; j += wordTileCols {
		part := *block
		part.Cols = min(wordTileCols, block.Cols-j)
		part.B, part.PanelWidth, part.BStride = &panel[0][0], wordTileCols, wordTileCols
		part.C, part.Epilogue.Addend = asm.Advance(block.C, j), asm.Advance(block.Epilogue.Addend, j)
		for k := range block.Depth {
			for c, word := range wordsOfB(block, k/2, j, part.Cols) {
				panel[k][c] = math.Float32frombits(word >> (k % 2 * 16) << 16)
			}
		}
		multiplyGeneric(&part)
	}
}

// wordTileCols is how many columns the portable kernels take at once. It divides every panel.
const wordTileCols = 16

// wordsOfB is cols words of a row of B, from column j on.
func wordsOfB(block *Block[float32], row, j, cols int) []uint32 {
	at := j/block.PanelWidth*block.PanelStride + j%block.PanelWidth + row*block.BStride
	return unsafe.Slice((*uint32)(unsafe.Pointer(asm.Advance(block.B, at))), cols)
}
