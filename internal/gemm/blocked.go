package gemm

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/internal/scratch"
)

// runBlocked keeps a block of B in L2 while the rows of A pass by it.
func (p *Product[T]) runBlocked(path asm.Path, d driver, r region) {
	var bl blocking[T]
	p.chooseBlocking(&bl, path, d, r)
	for j := r.j0; j < r.j1; j += bl.cols {
		for k := 0; k < p.K; k += Chain {
			p.runBlock(&bl, region{r.i0, r.i1, j, min(j+bl.cols, r.j1)}, k)
		}
	}
	if bl.scratch != nil {
		bl.scratch.Return()
	}
}

// runBlock adds the chains from term k to a region that is one block of B wide.
func (p *Product[T]) runBlock(bl *blocking[T], r region, k int) {
	var b matmul.Block[T]
	depth := min(Chain, p.K-k)
	switch {
	case p.packed != nil:
		p.packed.locate(&b, k, r.j0)
	case bl.packedB != nil:
		setPanels(&b, bl.packedB, panelWidth[T](bl.path, r.cols()), depth)
	case bl.driver == transposing:
		b.PanelWidth = r.cols()
	default:
		width := matmul.PanelWidth[T](bl.path)
		b.B, b.PanelWidth, b.BStride, b.PanelStride = p.B.at(k, r.j0), width, p.B.RowStride, width
		b.TailTerms = p.overhangingTerms(bl.path, r, k, depth)
	}

	switch {
	case bl.driver == transposing:
		first := region{r.i0, min(r.i0+asm.Paths[bl.path].FewRows, r.i1), r.j0, r.j1}
		p.describe(&b, first, k)
		if bl.packedA != nil {
			packA(bl.path, &b, bl.packedA)
		}
		b.W, b.WStride, b.Prefetch = p.B.at(k, r.j0), p.B.ColStride, exceedsL2[T](p.K, p.N)
		matmul.MultiplyFewRows(bl.path, &b)
		p.afterBlock(bl.path, &b, k)
		r.i0 = first.i1
	case bl.packedB != nil:
		packB(bl.path, &b, &p.B, k, depth, r.j0, r.cols())
	}
	if r.rows() > 0 {
		p.multiplyRows(bl, &b, r, k)
	}
}

// overhangingTerms is how many of a chain's rows of a row-major B, read in whole vectors, go past
// B's end. What lies there may be unmapped, or subnormal and so very slow.
func (p *Product[T]) overhangingTerms(path asm.Path, r region, k, depth int) (terms int) {
	past := r.j1 + -r.cols()&(asm.Lanes[T](path)-1) - p.N - (p.K-k-depth)*p.B.RowStride
	for ; past > 0 && terms < depth; past -= p.B.RowStride {
		terms++
	}
	return terms
}

// multiplyRows takes the region's rows past a block whose B is in place.
func (p *Product[T]) multiplyRows(bl *blocking[T], b *matmul.Block[T], r region, k int) {
	b.Prefetch = p.K-k >= Chain/2 && (exceedsL2[T](p.M, p.N) || exceedsL2[T](p.M, p.K))
	for i := r.i0; i < r.i1; i += bl.rows {
		next := min(i+bl.rows, r.i1)
		p.describe(b, region{i, next, r.j0, r.j1}, k)
		b.NextA, b.NextPanelStep = nil, 0
		// The first rows to meet a block of packed weights find it far away.
		if i == r.i0 && p.packed != nil && b.ATermStride == 1 && exceedsL2[T](p.K, p.N) {
			b.NextPanelStep = matmul.NextPanelStep(bl.path, b.Rows)
		}
		switch {
		case b.ATermStride != 1 && bl.packedA != nil:
			packA(bl.path, b, bl.packedA)
		case b.ATermStride == 1 && next < r.i1 && bl.rows == blockRows:
			b.NextA, b.NextAStride = p.A.at(next, k), p.A.RowStride
		}
		p.multiply(bl.path, b, i, r.j0, k)
		p.afterBlock(bl.path, b, k)
	}
}

func (p *Product[T]) runFewCols(path asm.Path, r region) {
	var b matmul.Block[T]
	b.Prefetch = exceedsL2[T](r.rows(), p.K)
	var spread *T
	if p.packed == nil && crowdsL1[T](p.B.ColStride, r.cols()) && repaysSpreading[T](r.rows(), r.cols(), p.K) {
		buffer, loan := scratch.Borrow[T](r.cols() * spreadStride[T]())
		defer loan.Return()
		spread = &buffer[0]
	}
	const rowsPerCall = 256
	for i := r.i0; i < r.i1; i += rowsPerCall {
		for k := 0; k < p.K; k += Chain {
			p.describe(&b, region{i, min(i+rowsPerCall, r.i1), r.j0, r.j1}, k)
			if p.packed != nil {
				p.packed.locateEdge(&b, k, r.j0)
			} else {
				b.W, b.WStride = p.B.at(k, r.j0), p.B.ColStride
			}
			if spread != nil {
				spreadW(path, &b, spread)
			}
			matmul.MultiplyFewCols(path, &b)
			p.afterBlock(path, &b, k)
		}
	}
}
