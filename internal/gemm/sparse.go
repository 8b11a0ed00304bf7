package gemm

import (
	"math/bits"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/parallel"
)

const (
	// sparseRows bounds the time of one call of the kernel.
	sparseRows = 512
	// Packing a panel pays off only over many rows.
	leastSparseRows = 32
	// densest is the share of nonzero terms, in per cent, above which the dense
	// kernels are faster.
	densest = 60
)

// Sparse runs products in which A is mostly zeros, as the deltas behind a ReLU
// are. Its zero value is ready, and it keeps its buffers from call to call.
type Sparse[T asm.Float] struct {
	masks []uint64
	panel []T
}

// Run is p.Run for a B that is finite. Zeros of A then change no sum, so that
// leaving them out gives the same bits.
func (s *Sparse[T]) Run(p *Product[T], path asm.Path, threads int) {
	width := asm.SparseRowBytes / asm.SizeOf[T]()
	if !p.suitsSparse(width) || parallel.Threads(threads, p.worthThreads()) > 1 {
		p.Run(path, threads)
		return
	}
	if s.masks == nil {
		s.masks, s.panel = make([]uint64, sparseRows), asm.Aligned[T](asm.SparseDepth*width)
	}
	for first := 0; first < p.M; first += sparseRows {
		block := asm.SparseBlock[T]{
			Rows: min(sparseRows, p.M-first), Depth: p.K, A: p.A.at(first, 0), AStride: p.A.RowStride,
			Masks: &s.masks[0], Panel: &s.panel[0], CStride: p.CStride, Alpha: p.Alpha,
		}
		asm.MarkNonzeros(path, &block)
		j := 0
		if 100*countBits(s.masks[:block.Rows]) <= densest*block.Rows*p.K {
			for ; j+width <= p.N; j += width {
				asm.CopyRows(path, block.Panel, width, p.B.at(0, j), p.B.RowStride, p.K, width)
				block.C = &p.C[first*p.CStride+j]
				asm.MultiplySparse(path, &block)
			}
		}
		if j < p.N {
			p.runRegion(path, region{first, first + block.Rows, j, p.N})
		}
	}
}

func (p *Product[T]) suitsSparse(width int) bool {
	isPlain := p.Beta == 0 && p.Alpha != 0 && p.Bias == nil && !p.Clamp && p.Gate == nil && p.Packed == nil
	return isPlain && p.A.ColStride == 1 && p.B.ColStride == 1 &&
		0 < p.K && p.K <= asm.SparseDepth && p.N >= width && p.M >= leastSparseRows
}

func countBits(masks []uint64) (n int) {
	for _, mask := range masks {
		n += bits.OnesCount64(mask)
	}
	return n
}
