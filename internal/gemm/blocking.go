package gemm

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/internal/scratch"
)

// blockBytes is the size of a block of B. Pages fall on L2's sets at random, so
// a larger share of it starts to evict itself.
var blockBytes = asm.L2Bytes() * 3 / 8

const (
	// widestBlock bounds a row of a block, in bytes.
	widestBlock = 8 << 10
	// blockRows is the height of one call of a kernel, BLIS's MC: a multiple of the
	// wide tiles' heights, and about 50 µs of work.
	blockRows = 24
	// tileRows is the height of the widest tile.
	tileRows = 6
	// fewTerms of a transposed A stay in L1 even if they share a set.
	fewTerms = 8
)

// A blocking is how runBlocked cuts a region up for the caches.
type blocking[T asm.Float] struct {
	path   asm.Path
	driver driver
	// rows is the height of one call, and cols the width of a block of B.
	rows, cols int
	// The buffers are nil for what is read in place. They lie in scratch.
	packedA, packedB *T
	scratch          *scratch.Loan
}

func (p *Product[T]) chooseBlocking(bl *blocking[T], path asm.Path, d driver, r region) {
	depth, panel := min(p.K, Chain), matmul.PanelWidth[T](path)
	bl.path, bl.driver, bl.rows, bl.cols = path, d, blockRows, blockCols[T](r.cols(), depth)

	var packA, packB bool
	if d == transposing {
		packA, packB = crowdsL1[T](p.A.RowStride, r.rows()), r.rows() > asm.Paths[path].FewRows
	} else {
		// A wide transposed A has a cache line for each term of a tile.
		packA = p.A.ColStride > max(1, asm.Paths[path].PackAStride/asm.SizeOf[T]()) && bl.cols > panel && depth > fewTerms
		packB = p.packed == nil && !p.readsBInPlace(path, r)
	}
	switch {
	case bl.cols <= panel:
		bl.rows *= 16
	case packA && d != transposing:
		bl.rows *= 2 // whole cache lines of A
	case p.K < Chain/2 && !packA && bl.cols >= 8*widestPanel[T]() && exceedsL2[T](p.M, p.N):
		// The kernel prefetches no C in so few terms, and the CPU follows only a few long rows.
		bl.rows = tileRows
	}
	if !packA && !packB {
		return
	}
	a, b, loan := scratchSpace[T](2*blockRows*spreadStride[T](), roundUp(bl.cols, panel)*depth)
	bl.scratch = loan
	if packA {
		bl.packedA = a
	}
	if packB {
		bl.packedB = b
	}
}

// widestPanel is a width at which every path's panels start.
func widestPanel[T asm.Float]() int { return asm.WidestPanelBytes / asm.SizeOf[T]() }

// blockCols, BLIS's NC, splits the columns evenly.
func blockCols[T asm.Float](cols, depth int) int {
	size := asm.SizeOf[T]()
	if cols*size <= widestBlock && cols*depth*size <= blockBytes {
		return cols
	}
	most := min(widestBlock, blockBytes/depth) / size
	return roundUp(ceilDiv(cols, ceilDiv(cols, most)), widestPanel[T]())
}

// readsBInPlace reports whether packing B would not pay: it is read once, or is
// compact already.
func (p *Product[T]) readsBInPlace(path asm.Path, r region) bool {
	const compact = 32 << 10
	if path == asm.Generic && r.cols()%asm.Lanes[T](path) != 0 {
		return false // only the assembly takes TailTerms
	}
	return p.B.ColStride == 1 && (r.rows() <= tileRows || p.B.RowStride <= compact/asm.SizeOf[T]()/min(p.K, Chain))
}

// page is the span of L1's sets, in bytes.
const page = 4096

// halfTheWays is half of the lines that a set of L1 holds. The other operand needs the rest.
const halfTheWays = 4

// crowdsL1 reports whether so many rows, with this stride, fall into one set of
// L1 that they evict each other.
func crowdsL1[T asm.Float](stride, rows int) bool {
	const near = 8
	bytes := stride * asm.SizeOf[T]()
	return rows > halfTheWays && bytes > near && (bytes+near)%page <= 2*near
}

// repaysSpreading reports whether the kernel for few columns gains by a copy of columns
// that crowd L1. A line of float64 has half the terms, so it is lost half as often.
func repaysSpreading[T asm.Float](rows, cols, depth int) bool {
	leastRows := 7
	if asm.SizeOf[T]() == 8 {
		leastRows = 32
	}
	return rows >= leastRows && cols > halfTheWays && depth >= Chain
}

// exceedsL2 reports whether a matrix is unlikely to be found there.
func exceedsL2[T asm.Float](rows, cols int) bool { return rows*cols >= blockBytes/asm.SizeOf[T]() }
