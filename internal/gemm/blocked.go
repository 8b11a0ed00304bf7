package gemm

import "github.com/basin/basin/asm"

var (
	BlockRows        = 48
	BlockBytes       = asm.L2Bytes() / 2
	FarBytes         = asm.L2Bytes() / 2
	FarThin, FarTile = true, true
)

// widestBlock bounds a row of a block, in bytes.
const widestBlock = 8 << 10

// A blocking is how runBlocked goes through a region.
type blocking[T asm.Float] struct {
	path asm.Path
	// rows is the height of one call, and cols the width of a block of B.
	rows, cols int
	// The buffers are nil for what is read in place.
	aBuffer, bBuffer *T
	// fromW says that the first rows transpose B as they use it.
	fromW bool
}

// runBlocked keeps a block of B in L2 while the rows of A pass by it.
func (p *Product[T]) runBlocked(path asm.Path, r region) {
	depth, size := min(p.K, Chain), asm.SizeOf[T]()
	plan := blocking[T]{path: path, rows: BlockRows, cols: r.cols()}
	if plan.cols*size > widestBlock || plan.cols*depth*size > BlockBytes {
		most := min(widestBlock, BlockBytes/depth) / size
		plan.cols = roundUp(ceilDiv(plan.cols, ceilDiv(plan.cols, most)), asm.PanelWidth[T](asm.AVX512))
	}
	plan.fromW = p.Packed == nil && p.termsAdjoin() && p.B.ColStride != 1
	packB := p.Packed == nil && !p.readsBInPlace(path, r)
	if plan.fromW {
		packB = r.rows() > asm.FewRows(path)
	}
	// A transposed A spreads a tile over a cache line for each term.
	packA := p.A.ColStride*size > 256 && plan.cols > asm.PanelWidth[T](path)
	if !packA && plan.cols <= asm.PanelWidth[T](path) {
		plan.rows *= 8
	}

	var s *scratch
	if packA || packB {
		s = takeScratch()
		aBuffer, bBuffer := scratchSpace[T](s, BlockRows*aBufferRow[T](), roundUp(plan.cols, asm.PanelWidth[T](asm.AVX512))*depth)
		if packA {
			plan.aBuffer = aBuffer
		}
		if packB {
			plan.bBuffer = bBuffer
		}
	}
	for j := r.j0; j < r.j1; j += plan.cols {
		for k := 0; k < p.K; k += Chain {
			p.runBlock(&plan, region{r.i0, r.i1, j, min(j+plan.cols, r.j1)}, k)
		}
	}
	if s != nil {
		s.release()
	}
}

// readsBInPlace reports whether a copy of B would not pay: it is read once, or
// is compact already. Whole vectors must not reach past its rows.
func (p *Product[T]) readsBInPlace(path asm.Path, r region) bool {
	const oneTile, compact = 6, 32 << 10
	return p.B.ColStride == 1 && r.cols()&(asm.Lanes[T](path)-1) == 0 &&
		(r.rows() <= oneTile || p.B.RowStride*min(p.K, Chain)*asm.SizeOf[T]() <= compact)
}

// runBlock adds one chain to a region that is one block of B wide.
func (p *Product[T]) runBlock(plan *blocking[T], r region, k int) {
	var b asm.Block[T]
	depth := min(Chain, p.K-k)
	switch {
	case p.Packed != nil:
		p.Packed.locate(&b, k, r.j0)
	case plan.bBuffer != nil:
		setPanels(&b, plan.bBuffer, panelWidth[T](plan.path, r.cols()), depth)
	case plan.fromW:
		b.BWidth = r.cols()
	default:
		b.B, b.BWidth, b.BStep = p.B.at(k, r.j0), r.cols(), p.B.RowStride
	}

	switch {
	case plan.fromW:
		first := region{r.i0, min(r.i0+asm.FewRows(plan.path), r.i1), r.j0, r.j1}
		p.describe(&b, first, k)
		b.W, b.WRow, b.Far = p.B.at(k, r.j0), p.B.ColStride, FarThin && isFar[T](p.K, p.N)
		asm.MultiplyFewRows(plan.path, &b)
		r.i0 = first.i1
	case plan.bBuffer != nil:
		pack(plan.path, &b, &p.B, k, depth, r.j0, r.cols())
	}

	b.Far = FarTile && depth >= Chain/4 && isFar[T](p.M, p.N)
	for i := r.i0; i < r.i1; i += plan.rows {
		p.describe(&b, region{i, min(i+plan.rows, r.i1), r.j0, r.j1}, k)
		if plan.aBuffer != nil {
			packA(plan.path, &b, plan.aBuffer)
		}
		asm.Multiply(plan.path, &b)
	}
}
