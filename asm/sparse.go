package asm

import (
	"math/bits"
	"unsafe"
)

const (
	// SparseDepth is the most terms in a sum of a [SparseBlock]: one for each bit of a mask.
	SparseDepth = 64
	// SparseRowBytes is the length of a row of its panel.
	SparseRowBytes = 384
)

// A SparseBlock is C = Alpha·A·B for one panel of B's columns, with a mask for
// each row of A that says which of its terms count.
type SparseBlock[T Float] struct {
	Rows, Depth int // of A; both at least 1
	A           *T
	AStride     int
	Masks       *uint64
	Panel       *T // Depth rows of SparseRowBytes
	C           *T
	CStride     int
	Alpha       T
}

// MarkNonzeros sets bit k of each row's mask where A[row, k] is not zero.
func MarkNonzeros[T Float](p Path, b *SparseBlock[T]) {
	if p != Generic {
		markNonzerosSIMD(p, b)
		return
	}
	masks := unsafe.Slice(b.Masks, b.Rows)
	clear(masks)
	for i := range masks {
		for k, a := range unsafe.Slice(Advance(b.A, i*b.AStride), b.Depth) {
			if a != 0 {
				masks[i] |= 1 << k
			}
		}
	}
}

// MultiplySparse sets each element of C to FMA(Alpha, chain, +0), where chain
// is the FMA chain from +0 over the marked terms, in their order.
func MultiplySparse[T Float](p Path, b *SparseBlock[T]) {
	if p != Generic {
		multiplySparseSIMD(p, b)
		return
	}
	width := SparseRowBytes / SizeOf[T]()
	for i, mask := range unsafe.Slice(b.Masks, b.Rows) {
		chains := unsafe.Slice(Advance(b.C, i*b.CStride), width)
		clear(chains)
		for ; mask != 0; mask &= mask - 1 {
			k := bits.TrailingZeros64(mask)
			a := *Advance(b.A, i*b.AStride+k)
			for j, x := range unsafe.Slice(Advance(b.Panel, k*width), width) {
				chains[j] = FMA(a, x, chains[j])
			}
		}
		for j, chain := range chains {
			chains[j] = FMA(b.Alpha, chain, 0)
		}
	}
}
