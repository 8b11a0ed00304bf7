package gemm

import (
	"sort"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/internal/parallel"
)

// A route is the way to a product's result. All give the same bits.
type route struct {
	driver driver
	// edge is how many of the last columns go to [matmul.MultiplyFewCols] instead.
	edge    int
	threads int
}

// A driver is a loop around kernels. Only the first two are on every path.
type driver uint8

const (
	epilogueAlone driver = iota // there are no terms
	blocked                     // B is packed a block at a time, or was before
	transposing                 // blocked, but the first rows pack B as they use it
	wholeLayer                  // one call, with none of the blocks' bookkeeping
	quantizing                  // blocked, on rows of A that are turned to int8 first
	sparse                      // the zeros of A are left out
)

// A form is what routing needs to know of a product beside its sizes.
type form uint8

const (
	// A's terms lie side by side, and so do B's, at least in its last columns.
	termsAdjoin form = 1 << iota
	// B is row-major, or in panels.
	bByRows
	// The product comes as a layer's matrices, and any panels are the path's own.
	isLayer
	// Zeros may be skipped, the operands are row-major, and the epilogue only scales.
	maybeSparse
	// B is packed as int8, and its terms are counted in words.
	inInt8
)

func (p *Product[T]) form() form {
	var f form
	if p.A.ColStride == 1 && p.B.RowStride == 1 {
		f |= termsAdjoin
	}
	if p.B.ColStride == 1 {
		f |= bByRows
	}
	if p.SkipZeros && p.A.ColStride == 1 && p.B.ColStride == 1 &&
		p.Beta == 0 && p.Bias == nil && p.Gate == nil && p.Activation == Identity {
		f |= maybeSparse
	}
	return f
}

// chooseRoute is the one place that decides which kernels compute an m×n product
// of k terms, and on how many of at most limit threads.
func chooseRoute[T asm.Float](path asm.Path, limit, m, n, k int, f form) route {
	if m == 0 || n == 0 || k == 0 {
		return route{driver: epilogueAlone}
	}
	offers := &asm.Paths[path]
	small := f&isLayer != 0 && fitsOneCall[T](path, m, n, k, f)
	if small && isTiny(m, k) {
		return route{driver: wholeLayer}
	}
	r := route{driver: blocked, threads: 1}
	if f&termsAdjoin != 0 && offers.FewColsBytes > 0 {
		r.edge = narrowEdge[T](path, m, n, min(k, Chain))
	}
	if small && r.edge == 0 {
		return route{driver: wholeLayer}
	}
	if limit != 1 {
		r.threads = parallel.Threads(limit, worthThreads[T](path, m, n, k))
	}
	switch {
	case f&inInt8 != 0:
		r.driver = quantizing
	case f&maybeSparse != 0 && offers.Sparse && r.threads == 1 && suitsSparse[T](m, n, k):
		r.driver = sparse
	case f&(termsAdjoin|bByRows) == termsAdjoin && offers.FewRows > 0:
		r.driver = transposing
	}
	return r
}

// fitsOneCall reports whether a layer lies in the nearest caches, and has few
// enough terms for the layer kernel.
func fitsOneCall[T asm.Float](path asm.Path, m, n, k int, f form) bool {
	return (k <= matmul.LayerTerms || k <= Chain && f&bByRows != 0) &&
		uint((m-1)|(n-1)|(k-1)) < 1024 && m*(n+15)*k <= 2<<20/asm.SizeOf[T]() && asm.Paths[path].Layer
}

// isTiny reports whether a column's work, in vector FMAs, repays no second kernel. Calling the
// router would add a tenth to such a layer's time, so [Layer] asks this and [fitsOneCall] itself.
func isTiny[I ~int](m, k I) bool { return m*k <= 1500 }

// mostTinyRows answers both for packed weights, once: it is the most rows for which they hold.
func mostTinyRows[T asm.Float](path asm.Path, n, k int) uint {
	const anyRows = 1 << 11
	return uint(sort.Search(anyRows, func(m int) bool { return !isTiny(m+1, k) || !fitsOneCall[T](path, m+1, n, k, bByRows) }))
}

func suitsSparse[T asm.Float](m, n, k int) bool {
	const leastRows = 32 // that repay packing a panel
	return k <= matmul.SparseDepth && n >= sparseWidth[T]() && m >= leastRows
}

func worthThreads[T asm.Float](path asm.Path, m, n, k int) int {
	// Reading an element of B from far away takes as long as several FMAs.
	const leastRows = 3
	work := float64(max(m, leastRows)) * float64(n) * float64(k) * float64(asm.SizeOf[T]())
	return int(min(work/float64(asm.Paths[path].ThreadWork), 1<<16))
}

// narrowEdge is how many of a product's last columns are better done with
// vectors that run down the rows, because they would fill so little of one that
// runs along them.
func narrowEdge[T asm.Float](path asm.Path, rows, cols, depth int) int {
	lanes := asm.Lanes[T](path)
	edge := cols & (lanes - 1)
	if edge == 0 {
		return 0
	}
	// Costs in vector FMAs, which take a cycle or less.
	const (
		transposing = 5   // for each term, unless FMAs hide it
		turning     = 7   // for each row of sums
		calling     = 200 // a second kernel
	)
	rows = min(rows, 1<<10) // more would decide the same, and could overflow
	along := max(rows, transposing-1) * depth
	height := lanes
	if narrowest := asm.Paths[path].FewColsBytes / asm.SizeOf[T](); edge < narrowest {
		height = narrowest // of the last tile
	}
	covered := (rows + height - 1) &^ (height - 1)
	down := covered * (max(edge+1, transposing)*depth + turning*lanes)
	if edge < cols {
		along -= calling
	}
	if down < along*lanes {
		return edge
	}
	return 0
}
