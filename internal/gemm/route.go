package gemm

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/internal/parallel"
)

// A route is the way to a product's result. All give the same bits.
type route struct {
	driver driver
	// edge is how many of the last columns go to a kernel for few columns instead.
	edge    int
	threads int
	// chains is how many of them a band sums side by side.
	chains int
}

// A driver is a loop around kernels. Only the first two and quantizing are on every path.
type driver uint8

const (
	epilogueAlone driver = iota // there are no terms
	blocked                     // B is packed a block at a time, or was before
	transposing                 // blocked, but the first rows pack B as they use it
	wholeLayer                  // one call, and one for the edge, with none of the blocks' bookkeeping
	fewRowsLayer                // likewise, for any number of terms of weights that are not packed
	banded                      // few rows, on weights that are not packed
	lanewise                    // few sums, with many chains
	quantizing                  // blocked, on rows of A that are turned to int8 first
	sparse                      // the zeros of A are left out
)

// A form is what routing needs to know of a product beside its sizes.
type form uint16

const (
	// A's terms lie side by side, and so do B's, at least in its last columns.
	termsAdjoin form = 1 << iota
	// B is row-major, or in panels.
	bByRows
	// The product comes as a layer's matrices, and any panels are the path's own, of floats.
	isLayer
	// Zeros may be skipped, the operands are row-major, and the epilogue only scales.
	maybeSparse
	// B is packed as int8, and its terms are counted in words.
	inInt8
	// The rows of A would evict each other from L1, unless they are copied.
	crowdedA
	// So would the columns of B, which are the rows of a layer's weights.
	crowdedB
	// Every second one would.
	halfCrowdedB
	// The epilogue reads C or a gate.
	readsMore
	// B is not packed, and there are no gaps between the terms of either operand.
	gapless
)

// formOfB is what the distance between the columns of B adds to a form.
func formOfB[T asm.Float](stride, cols int) form {
	switch {
	case crowdsL1[T](stride, cols):
		return crowdedB
	case crowdsL1[T](2*stride, cols/2):
		return halfCrowdedB
	}
	return 0
}

func (p *Product[T]) form() form {
	f := formOfB[T](p.B.ColStride, p.N)
	if p.A.ColStride <= p.M && p.B.RowStride <= p.N {
		f |= gapless
	}
	if p.Beta != 0 || p.Gate != nil {
		f |= readsMore
	}
	if p.A.ColStride == 1 && p.B.RowStride == 1 {
		f |= termsAdjoin
	}
	if p.B.ColStride == 1 {
		f |= bByRows
	}
	if p.SkipZeros && p.A.ColStride == 1 && f&(bByRows|readsMore) == bByRows && p.Bias == nil && p.Activation == Identity {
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
	if f&(termsAdjoin|bByRows|readsMore) == termsAdjoin && m <= len(offers.BandVectors) {
		if chains := bandChains[T](path, m, n, k, f); chains > 0 {
			return route{driver: banded, threads: threadsFor[T](path, limit, m, n, k), chains: chains}
		}
	}
	if k > Chain && suitsLanewise[T](path, m, n, k, f) {
		return route{driver: lanewise, threads: 1}
	}
	r := route{driver: blocked, threads: 1}
	if f&termsAdjoin != 0 && offers.FewCols && n&(asm.Lanes[T](path)-1) != 0 {
		r.edge = narrowEdge[T](path, m, n, k, f)
	}
	if f&isLayer != 0 && offers.Layer {
		if r.driver = layerDriver[T](path, m, n, k, r.edge, f); r.driver != blocked {
			return r
		}
	}
	r.threads = threadsFor[T](path, limit, m, n, k)
	r.driver = blockDriver[T](path, r.threads, m, n, k, f)
	return r
}

// blockDriver is the driver of a product that is cut into blocks.
func blockDriver[T asm.Float](path asm.Path, threads, m, n, k int, f form) driver {
	switch offers := &asm.Paths[path]; {
	case f&inInt8 != 0:
		return quantizing
	case f&maybeSparse != 0 && offers.Sparse && threads == 1 && suitsSparse[T](m, n, k):
		return sparse
	case f&(termsAdjoin|bByRows) == termsAdjoin && (m <= offers.FewRows || offers.FewRowsPacks):
		return transposing
	}
	return blocked
}

// layerDriver is blocked unless the layer is small enough to do without blocks.
func layerDriver[T asm.Float](path asm.Path, m, n, k, edge int, f form) driver {
	switch {
	case f&crowdedB != 0 && repaysSpreading[T](m, edge, k):
		return blocked
	case f&bByRows != 0 && repaysPairs[T](path, m, n, k):
		return blocked
	case edge == n && fitsSkinnyCall[T](m, k), fitsOneCall[T](m, n, k, f):
		return wholeLayer
	case f&(bByRows|crowdedA) == 0 && m <= asm.Paths[path].FewRows && n <= widestLayer && fitsSkinnyCall[T](n, k):
		return fewRowsLayer
	}
	return blocked
}

// isTiny reports whether a layer goes to the layer kernel without a route, which would add a
// tenth to its time. It is small, and wastes too few FMAs on empty lanes to repay another kernel.
func isTiny[I ~int](m, n, k I) bool {
	const lanes, mostWasted = 16, 12 << 10
	return uint((m-1)|(n-1)>>2|(k-1)) < matmul.LayerTerms && m*k*(-n&(lanes-1)) <= mostWasted
}

// mayBand reports whether a tiny layer's weights are too many to store their transpose for so few rows.
func mayBand[I ~int](m, n, k I) bool { return 12*m <= k && n > 16 && n*k >= 1<<10 }

// repaysPairs reports whether a packed layer gains more by two panels at a time than blocks cost.
func repaysPairs[T asm.Float](path asm.Path, m, n, k int) bool {
	const leastWeights = 3 << 10
	return n*k >= leastWeights && m <= asm.Paths[path].PairedRows && n >= 2*matmul.PanelWidth[T](path)
}

// fitsOneCall reports whether a layer lies in the nearest caches, and has few
// enough terms for the layer kernel.
func fitsOneCall[T asm.Float](m, n, k int, f form) bool {
	return (k <= matmul.LayerTerms || k <= Chain && f&bByRows != 0) &&
		uint((m-1)|(n-1)) < widestLayer && m*(n+15)*k <= 2<<20/asm.SizeOf[T]()
}

// fitsSkinnyCall reports whether the matrix that a skinny layer's kernel transposes lies in
// L2. That kernel prefetches nothing.
func fitsSkinnyCall[T asm.Float](rows, k int) bool {
	return uint(rows|k) < 1<<15 && (rows+15)*k <= 1<<20/asm.SizeOf[T]()
}

func suitsSparse[T asm.Float](m, n, k int) bool {
	const leastRows = 32 // that repay packing a panel
	return k <= matmul.SparseDepth && n >= sparseWidth[T]() && m >= leastRows
}

func threadsFor[T asm.Float](path asm.Path, limit, m, n, k int) int {
	if limit == 1 {
		return 1
	}
	return parallel.Threads(limit, worthThreads[T](path, m, n, k))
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
func narrowEdge[T asm.Float](path asm.Path, rows, cols, depth int, f form) int {
	// Costs, of which an FMA takes a cycle or less. Half of a vector takes half as long on
	// some CPUs, and as long on others.
	const (
		whole, half = 4, 3 // an FMA
		latency     = 5    // in FMAs, for each term
		turning     = 220  // a tile's sums into rows
		calling     = 200  // the kernel, and four times that as the second
	)
	lanes := asm.Lanes[T](path)
	edge, transposing, halfLanes := cols&(lanes-1), lanes/4, 0
	if asm.Paths[path].HalfVectors {
		halfLanes = lanes / 2
	}
	// A tile of two vectors takes little longer than one of one, which waits for its broadcasts.
	if len(asm.Paths[path].TileRows) == 2 && cols&lanes != 0 && rows > 2*lanes {
		return 0
	}
	rows, depth = min(rows, 1<<10), min(depth, 1<<10) // more would decide the same, and could overflow

	along := rows
	if f&bByRows == 0 {
		along += transposing
	}
	if edge <= halfLanes {
		along *= half
	} else {
		along *= whole
	}
	tiles := turns(rows, lanes)
	column := tiles * whole
	if (rows-1)&(lanes-1) < halfLanes {
		column -= whole - half
	}
	// FMAs hide half of the transposing.
	down := column*max(edge+transposing/2, latency)*depth + tiles*turning + calling
	if edge < cols {
		down += 3 * calling
	}
	if down < along*depth {
		return edge
	}
	return 0
}
