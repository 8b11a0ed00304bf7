package matmul

import "github.com/basin/basin/asm"

const (
	// SparseDepth is the most terms in a sum of a [SparseBlock]: one for each bit of a mask.
	SparseDepth = 64
	// SparseRowBytes is the length of a row of its panel.
	SparseRowBytes = 384
)

// A SparseBlock is C = Alpha·A·B for one panel of B's columns, with a mask for
// each row of A that says which of its terms count.
type SparseBlock[T asm.Float] struct {
	Rows, Depth int // of A; both at least 1
	A           *T
	AStride     int
	Masks       *uint64
	Panel       *T // Depth rows of SparseRowBytes
	C           *T
	CStride     int
	Alpha       T
}

// MarkNonzeros sets bit k of each row's mask where A[row, k] is not zero. It is optional.
func MarkNonzeros[T asm.Float](p asm.Path, b *SparseBlock[T]) { markNonzerosSIMD(p, b) }

// MultiplySparse sets each element of C to FMA(Alpha, chain, +0), where chain
// is the FMA chain from +0 over the marked terms, in their order. It is optional.
func MultiplySparse[T asm.Float](p asm.Path, b *SparseBlock[T]) { multiplySparseSIMD(p, b) }
