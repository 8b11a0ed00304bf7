package gemm

import (
	"math"
	"unsafe"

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

// SuitsOneCall reports whether the layer kernels of package asm are the fastest
// way to a small product: whether its last columns need no kernel of their own.
func SuitsOneCall[T asm.Float](path asm.Path, m, n, k int) bool {
	const starting = 1500 // in vector FMAs: less work than this does not repay the longer way
	return path != asm.Generic && (m*k <= starting || narrowEdge[T](path, m, n, k) == 0)
}

// BiasOrZeros is the first element of a small layer's bias, which may be nil.
func BiasOrZeros[T asm.Float](bias []T) *T {
	if bias == nil {
		return zeroStart[T]()
	}
	return unsafe.SliceData(bias)
}

// RunSmall computes y = max(floor, x·wᵀ + bias) for a small layer, from w or else
// from packed. It does nothing, and reports so, if w had better be packed.
func RunSmall[T asm.Float](path asm.Path, y, x, w *asm.Matrix[T], packed *Packed[T], bias *T, floor T) bool {
	const mostPasses = 3 // of transposing w again, before packing it is cheaper
	rows, cols, terms, edge := y.Rows, y.Cols, x.Cols, 0
	if cols&(asm.Lanes[T](path)-1) != 0 {
		edge = narrowEdge[T](path, rows, cols, min(terms, Chain))
	}
	if packed == nil && edge < cols && (rows > mostPasses*asm.FewRows[T](path) || terms > Chain && crowded[T](x.Stride, rows)) {
		return false
	}
	b := new(asm.Block[T])
	b.Rows, b.A, b.ARow, b.AStep = rows, &x.Data[0], x.Stride, 1
	b.C, b.CRow, b.Start, b.Alpha, b.Beta = &y.Data[0], y.Stride, bias, 1, 1
	if packed == nil {
		b.W, b.WRow = &w.Data[0], w.Stride
	}
	k := 0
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
