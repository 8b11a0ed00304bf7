package matmul

import (
	"runtime"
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

// weightOffsets has the bits that are flipped in a word of weights. On x86 that adds 128 to
// each, since VNNI takes one operand as unsigned.
func weightOffsets() uint32 {
	if runtime.GOARCH == "amd64" {
		return 0x80808080
	}
	return 0
}

// Multiply is the function [Multiply] for a B of words from [QuantizeWeights], and a run from
// [Int8Kernel.Quantize] for each row of A. Depth counts B's words. The columns' scales are read
// in whole vectors. The chain is
//
//	float32(sum of the integers' products) · (the run's scale · the column's)
//
// and the epilogue is neither scaled nor gated.
func (k Int8Kernel) Multiply(block *Block[float32], runs *Int8Run, scales *float32) {
	block.A, block.AStride = (*float32)(unsafe.Pointer(runs)), Int8RunBytes/4
	switch {
	case k.Path == asm.Generic:
		multiplyInt8Generic(block, unsafe.Slice(runs, block.Rows), unsafe.Slice(scales, block.Cols))
	case k.Dot:
		multiplyInt8DotSIMD(k.Path, block, runs, scales)
	default:
		multiplyInt8SIMD(k.Path, block, runs, scales)
	}
}

func multiplyInt8Generic(block *Block[float32], runs []Int8Run, scales []float32) {
	for j := 0; j < block.Cols; j += wordTileCols {
		cols := min(wordTileCols, block.Cols-j)
		b := wordsOfB(block, 0, j, (block.Depth-1)*block.BStride+cols)
		for i := range runs {
			var sums [wordTileCols]int32
			for k := range block.Depth {
				a := runs[i].int16s()[4*k:][:4]
				a0, a1, a2, a3 := int32(a[0]), int32(a[1]), int32(a[2]), int32(a[3])
				for c, w := range b[k*block.BStride:][:cols] {
					w ^= weightOffsets()
					sums[c] += a0*int32(int8(w)) + a1*int32(int8(w>>8)) + a2*int32(int8(w>>16)) + a3*(int32(w)>>24)
				}
			}
			var chains [wordTileCols]float32
			for c, scale := range scales[j:][:cols] {
				chains[c] = scalar.Rounded(float32(sums[c]) * (runs[i].scale * scale))
			}
			block.storeRow(i, j, chains[:cols])
		}
	}
}
