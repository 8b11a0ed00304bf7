package gemm

import (
	"math/bits"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
)

const (
	// sparseRows bounds the time of one call of the kernel.
	sparseRows = 512
	// densest is the share of nonzero terms, in per cent, above which the dense
	// kernels are faster.
	densest = 60
)

func sparseWidth[T asm.Float]() int { return matmul.SparseRowBytes / asm.SizeOf[T]() }

// runSparse leaves to runBlocked the rows that turn out to be dense, and the
// columns after the last whole panel.
func (p *Product[T]) runSparse(path asm.Path) {
	width := sparseWidth[T]()
	words, panel, loan := scratchSpace[T](sparseRows*8/asm.SizeOf[T](), matmul.SparseDepth*width)
	masks := (*[sparseRows]uint64)(unsafe.Pointer(words))
	for first := 0; first < p.M; first += sparseRows {
		block := matmul.SparseBlock[T]{
			Rows: min(sparseRows, p.M-first), Depth: p.K, A: p.A.at(first, 0), AStride: p.A.RowStride,
			Masks: &masks[0], Panel: panel, CStride: p.CStride, Alpha: p.Alpha,
		}
		matmul.MarkNonzeros(path, &block)
		j := 0
		if 100*countBits(masks[:block.Rows]) <= densest*block.Rows*p.K {
			for ; j+width <= p.N; j += width {
				matmul.CopyRows(path, panel, width, p.B.at(0, j), p.B.RowStride, p.K, width)
				block.C = &p.C[first*p.CStride+j]
				matmul.MultiplySparse(path, &block)
			}
		}
		if j < p.N {
			p.runBlocked(path, blocked, region{first, first + block.Rows, j, p.N})
		}
	}
	loan.Return()
}

func countBits(masks []uint64) (n int) {
	for _, mask := range masks {
		n += bits.OnesCount64(mask)
	}
	return n
}
