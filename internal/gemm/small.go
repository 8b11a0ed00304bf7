package gemm

import "github.com/basin/basin/asm"

// A small layer takes about as long as describing a [Product] does, so it has a
// way of its own to the same kernels.
//
// The helpers on this way are all generic, even where they need not be: Go does
// not inline a plain function into generic code that another module instantiates.

// IsSmall reports whether a product of positive sizes is one chain deep, lies in
// the nearest caches, and is short enough for one call of a kernel.
func IsSmall[T asm.Float](m, n, k int) bool {
	return k <= Chain && m <= 1024 && n <= 1024 && m*(n+15)*k <= 2<<20/asm.SizeOf[T]()
}

// RunSmall computes a small product from the block's W, or from packed if that is
// set. The caller has set the sizes, A and ARow, C and CRow, Floor, and Start to
// the bias or nil. It does nothing, and reports so, if W had better be packed.
func RunSmall[T asm.Float](path asm.Path, b *asm.Block[T], packed *Packed[T]) bool {
	const mostPasses = 3 // of transposing W again, before packing it is cheaper
	cols, edge := b.Cols, 0
	if cols&(asm.Lanes[T](path)-1) != 0 {
		edge = narrowEdge[T](path, b.Rows, cols, b.Depth)
	}
	if b.Start == nil {
		b.Start = zeroStart[T]()
	}
	b.AStep, b.Alpha, b.Beta, b.Cols = 1, 1, 1, cols-edge
	switch {
	case edge == cols:
	case packed != nil:
		setPanels(b, &packed.data[0], packed.width, b.Depth)
		asm.Multiply(path, b)
	case b.Rows <= mostPasses*asm.FewRows[T](path):
		b.BWidth = cols
		asm.MultiplyFewRows(path, b)
	default:
		return false
	}
	if edge == 0 {
		return true
	}

	first := cols - edge
	b.Cols, b.B, b.C, b.Start = edge, nil, asm.Advance(b.C, first), asm.Advance(b.Start, first)
	if packed != nil {
		packed.locateEdge(b, 0, first)
	} else {
		b.W = asm.Advance(b.W, first*b.WRow)
	}
	asm.MultiplyFewCols(path, b)
	return true
}
