package gemm

import "github.com/basin/basin/asm"

// runBlocked keeps a block of B in L2 while the rows of A pass by it.
func (p *Product[T]) runBlocked(path asm.Path, r region) {
	var pl plan[T]
	p.makePlan(&pl, path, r)
	for j := r.j0; j < r.j1; j += pl.cols {
		for k := 0; k < p.K; k += Chain {
			p.runBlock(&pl, region{r.i0, r.i1, j, min(j+pl.cols, r.j1)}, k)
		}
	}
	if pl.scratch != nil {
		pl.scratch.release()
	}
}

// runBlock adds the chains from term k to a region that is one block of B wide.
func (p *Product[T]) runBlock(pl *plan[T], r region, k int) {
	var b asm.Block[T]
	depth := min(Chain, p.K-k)
	switch {
	case p.Packed != nil:
		p.Packed.locate(&b, k, r.j0)
	case pl.bBuffer != nil:
		setPanels(&b, pl.bBuffer, panelWidth[T](pl.path, r.cols()), depth)
	case pl.transposing:
		b.BWidth = r.cols()
	default:
		b.B, b.BWidth, b.BStep = p.B.at(k, r.j0), r.cols(), p.B.RowStride
	}

	switch {
	case pl.transposing:
		first := region{r.i0, min(r.i0+asm.FewRows[T](pl.path), r.i1), r.j0, r.j1}
		p.describe(&b, first, k)
		if pl.aBuffer != nil {
			packA(pl.path, &b, pl.aBuffer)
		}
		b.W, b.WRow, b.Far = p.B.at(k, r.j0), p.B.ColStride, isFar[T](p.K, p.N)
		asm.MultiplyFewRows(pl.path, &b)
		r.i0 = first.i1
	case pl.bBuffer != nil:
		pack(pl.path, &b, &p.B, k, depth, r.j0, r.cols())
	}
	p.multiplyRows(pl, &b, r, k)
}

// multiplyRows takes the region's rows past a block whose B is in place.
func (p *Product[T]) multiplyRows(pl *plan[T], b *asm.Block[T], r region, k int) {
	b.Far = p.K-k >= Chain/2 && (isFar[T](p.M, p.N) || isFar[T](p.M, p.K))
	for i := r.i0; i < r.i1; i += pl.rows {
		next := min(i+pl.rows, r.i1)
		p.describe(b, region{i, next, r.j0, r.j1}, k)
		b.Next = nil
		switch {
		case b.AStep != 1 && pl.aBuffer != nil:
			packA(pl.path, b, pl.aBuffer)
		case b.AStep == 1 && next < r.i1 && pl.rows == blockRows:
			b.Next, b.NextRow = p.A.at(next, k), p.A.RowStride
		}
		asm.Multiply(pl.path, b)
	}
}
