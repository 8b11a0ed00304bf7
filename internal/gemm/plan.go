package gemm

import "github.com/basin/basin/asm"

// blockBytes is the size of a block of B. Pages fall on L2's sets at random, so
// a larger share of it starts to evict itself.
var blockBytes = asm.L2Bytes() * 3 / 8

const (
	// widestBlock bounds a row of a block, in bytes.
	widestBlock = 8 << 10
	// blockRows is the height of one call of a kernel: a multiple of the wide
	// tiles' heights, and about 50 µs of work.
	blockRows = 24
)

// A plan is how runBlocked goes through a region.
type plan[T asm.Float] struct {
	path asm.Path
	// rows is the height of one call, and cols the width of a block of B.
	rows, cols int
	// transposing says that the first rows transpose B as they use it, and fill
	// bBuffer on the way.
	transposing bool
	// The buffers are nil for what is read in place. They lie in scratch.
	aBuffer, bBuffer *T
	scratch          *scratch
}

func (p *Product[T]) makePlan(pl *plan[T], path asm.Path, r region) {
	depth, panel := min(p.K, Chain), asm.PanelWidth[T](path)
	pl.path, pl.rows, pl.cols = path, blockRows, blockCols[T](r.cols(), depth)
	pl.transposing = p.Packed == nil && p.termsAdjoin() && p.B.ColStride != 1

	var copyA, copyB bool
	if pl.transposing {
		copyA, copyB = crowded[T](p.A.RowStride, r.rows()), r.rows() > asm.FewRows[T](path)
	} else {
		// A wide transposed A has a cache line for each term of a tile.
		copyA = p.A.ColStride > 4*lineWidth[T]() && pl.cols > panel
		copyB = p.Packed == nil && !p.readsBInPlace(path, r)
	}
	switch {
	case pl.cols <= panel:
		pl.rows *= 16
	case copyA && !pl.transposing:
		pl.rows *= 2 // whole cache lines of A
	}
	if !copyA && !copyB {
		return
	}
	pl.scratch = takeScratch()
	a, b := scratchSpace[T](pl.scratch, 2*blockRows*aBufferRow[T](), roundUp(pl.cols, panel)*depth)
	if copyA {
		pl.aBuffer = a
	}
	if copyB {
		pl.bBuffer = b
	}
}

// blockCols splits the columns evenly, where every path's panels start.
func blockCols[T asm.Float](cols, depth int) int {
	size := asm.SizeOf[T]()
	if cols*size <= widestBlock && cols*depth*size <= blockBytes {
		return cols
	}
	most := min(widestBlock, blockBytes/depth) / size
	return roundUp(ceilDiv(cols, ceilDiv(cols, most)), asm.PanelWidth[T](asm.AVX512))
}

// readsBInPlace reports whether a copy of B would not pay: it is read once, or
// is compact already. Whole vectors must not reach past its rows.
func (p *Product[T]) readsBInPlace(path asm.Path, r region) bool {
	const oneTile, compact = 6, 32 << 10
	return p.B.ColStride == 1 && r.cols()&(asm.Lanes[T](path)-1) == 0 &&
		(r.rows() <= oneTile || p.B.RowStride <= compact/asm.SizeOf[T]()/min(p.K, Chain))
}

// crowded reports whether so many rows, with this stride, fall into one set of
// L1 that they evict each other.
func crowded[T asm.Float](stride, rows int) bool {
	const page, near, halfTheWays = 4096, 8, 4
	bytes := stride * asm.SizeOf[T]()
	return rows > halfTheWays && bytes > near && (bytes+near)%page <= 2*near
}

// isFar reports whether a matrix is unlikely to be found in L2.
func isFar[T asm.Float](rows, cols int) bool { return rows*cols >= blockBytes/asm.SizeOf[T]() }
