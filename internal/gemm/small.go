package gemm

import (
	"math"

	"github.com/basin/basin/asm"
)

// A small layer takes about as long as describing a [Product] does, so it has a
// way of its own to the same kernels.
//
// The helpers on this way are all generic, even where they need not be: Go does
// not inline a plain function into generic code that another module instantiates.

// IsSmall reports whether a product of positive sizes lies in the nearest caches,
// and is short enough for one call of a kernel for each chain.
func IsSmall[T asm.Float](m, n, k int) bool {
	return m <= 1024 && n <= 1024 && k <= 3*Chain && m*(n+15)*k <= 2<<20/asm.SizeOf[T]()
}

// RunSmall computes a small product from the block's W, or from packed if that is
// set. The caller has set the sizes, A and ARow, C and CRow, Floor, and Start to
// the bias or nil. It does nothing, and reports so, if W had better be packed.
func RunSmall[T asm.Float](path asm.Path, b *asm.Block[T], packed *Packed[T]) bool {
	const mostPasses = 3 // of transposing W again, before packing it is cheaper
	cols, terms, edge := b.Cols, b.Depth, 0
	if cols&(asm.Lanes[T](path)-1) != 0 {
		edge = narrowEdge[T](path, b.Rows, cols, min(terms, Chain))
	}
	if packed == nil && edge < cols && (b.Rows > mostPasses*asm.FewRows[T](path) || terms > Chain && crowded[T](b.ARow, b.Rows)) {
		return false
	}
	if b.Start == nil {
		b.Start = zeroStart[T]()
	}
	b.AStep, b.Alpha, b.Beta = 1, 1, 1
	k, floor := 0, b.Floor
	for ; terms-k > Chain; k += Chain {
		a, w, c := b.A, b.W, b.C
		b.Depth, b.Floor = Chain, T(math.Inf(-1))
		runSmallChain(path, b, packed, k, cols, edge)
		b.A, b.C, b.Start, b.StartRow = asm.Advance(a, Chain), c, c, b.CRow
		if packed == nil {
			b.W = asm.Advance(w, Chain)
		}
	}
	b.Depth, b.Floor = terms-k, floor
	runSmallChain(path, b, packed, k, cols, edge)
	return true
}

// runSmallChain leaves the block's C, Start and W at the edge.
func runSmallChain[T asm.Float](path asm.Path, b *asm.Block[T], packed *Packed[T], k, cols, edge int) {
	first := cols - edge
	b.Cols = first
	switch {
	case first == 0:
	case packed != nil:
		packed.locate(b, k, 0)
		asm.Multiply(path, b)
	default:
		b.BWidth = cols
		asm.MultiplyFewRows(path, b)
	}
	if edge == 0 {
		return
	}
	b.Cols, b.B, b.C, b.Start = edge, nil, asm.Advance(b.C, first), asm.Advance(b.Start, first)
	if packed != nil {
		packed.locateEdge(b, k, first)
	} else {
		b.W = asm.Advance(b.W, first*b.WRow)
	}
	asm.MultiplyFewCols(path, b)
}
