package gemm

import "github.com/basin/basin/asm"

// smallSide bounds the rows and columns of a product that is one call of a
// kernel, if it is one chain deep and needs no packing.
const smallSide = 128

// runSmall is runRegion without its loops, since for these products the way to
// the kernel takes as long as the kernel. It reports whether it applied.
func (p *Product[T]) runSmall(path asm.Path) bool {
	whole := region{0, p.M, 0, p.N}
	var b asm.Block[T]
	switch edge := p.narrowEdge(path, whole); {
	case edge == p.N:
		p.describe(&b, whole, 0)
		b.W, b.WRow = p.edgeTerms(0, 0)
		asm.MultiplyFewCols(path, &b)
	case edge > 0:
		return false
	case p.Packed != nil:
		p.describe(&b, whole, 0)
		p.Packed.locate(&b, 0, 0)
		asm.Multiply(path, &b)
	case p.termsAdjoin() && p.M <= asm.FewRows(path):
		p.describe(&b, whole, 0)
		b.W, b.WRow, b.BWidth = &p.B.Data[0], p.B.ColStride, p.N
		asm.MultiplyFewRows(path, &b)
	default:
		return false
	}
	return true
}

func (p *Product[T]) runRegion(path asm.Path, r region) {
	if edge := p.narrowEdge(path, r); edge > 0 {
		r.j1 -= edge
		p.runFewCols(path, region{r.i0, r.i1, r.j1, r.j1 + edge})
	}
	if r.cols() > 0 {
		p.runBlocked(path, r)
	}
}

// termsAdjoin reports whether both factors have their terms side by side, as
// the kernels that transpose in registers need.
func (p *Product[T]) termsAdjoin() bool {
	return p.A.ColStride == 1 && (p.Packed != nil || p.B.RowStride == 1)
}

// narrowEdge is how many of the region's last columns are better done with
// vectors that run down the rows, because they would fill so little of one that
// runs along them.
func (p *Product[T]) narrowEdge(path asm.Path, r region) int {
	lanes := asm.Lanes[T](path)
	edge := r.cols() & (lanes - 1)
	if edge == 0 || path == asm.Generic || !p.termsAdjoin() {
		return 0
	}
	// Costs in vector FMAs, which take a cycle or less.
	const (
		transposing = 5   // for each term, unless FMAs hide it
		turning     = 7   // for each row of sums
		calling     = 200 // a second kernel
	)
	depth := min(p.K, Chain)
	along := max(r.rows(), transposing-1) * depth
	down := (r.rows() + lanes - 1) &^ (lanes - 1) * (max(edge+1, transposing)*depth + turning*lanes)
	if edge < r.cols() {
		along -= calling
	}
	if down < along*lanes {
		return edge
	}
	return 0
}

// edgeTerms is the address of b(k,j), and the distance to the next column.
func (p *Product[T]) edgeTerms(k, j int) (*T, int) {
	if p.Packed != nil {
		return p.Packed.edge.at(k, j-p.Packed.edgeStart), p.Packed.edge.ColStride
	}
	return p.B.at(k, j), p.B.ColStride
}

func (p *Product[T]) runFewCols(path asm.Path, r region) {
	var b asm.Block[T]
	b.Far = FarThin && isFar[T](r.rows(), p.K)
	const rowsPerCall = 256
	for i := r.i0; i < r.i1; i += rowsPerCall {
		for k := 0; k < p.K; k += Chain {
			p.describe(&b, region{i, min(i+rowsPerCall, r.i1), r.j0, r.j1}, k)
			b.W, b.WRow = p.edgeTerms(k, r.j0)
			asm.MultiplyFewCols(path, &b)
		}
	}
}

// isFar reports whether a matrix is unlikely to be found in L2.
func isFar[T asm.Float](rows, cols int) bool { return rows*cols >= FarBytes/asm.SizeOf[T]() }
