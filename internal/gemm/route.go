package gemm

import "github.com/basin/basin/asm"

func (p *Product[T]) runRegion(path asm.Path, r region) {
	if edge := narrowEdge[T](path, r.rows(), r.cols(), min(p.K, Chain)); edge > 0 && p.termsAdjoin() {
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

// narrowEdge is how many of a product's last columns are better done with
// vectors that run down the rows, because they would fill so little of one that
// runs along them.
func narrowEdge[T asm.Float](path asm.Path, rows, cols, depth int) int {
	lanes := asm.Lanes[T](path)
	edge := cols & (lanes - 1)
	if edge == 0 || path == asm.Generic {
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
	covered := (rows + lanes - 1) &^ (lanes - 1)
	if path == asm.AVX512 && edge < lanes/2 {
		covered = (rows + lanes/2 - 1) &^ (lanes/2 - 1) // the last tile may be half as wide
	}
	down := covered * (max(edge+1, transposing)*depth + turning*lanes)
	if edge < cols {
		along -= calling
	}
	if down < along*lanes {
		return edge
	}
	return 0
}

func (p *Product[T]) runFewCols(path asm.Path, r region) {
	var b asm.Block[T]
	b.Far = isFar[T](r.rows(), p.K)
	const rowsPerCall = 256
	for i := r.i0; i < r.i1; i += rowsPerCall {
		for k := 0; k < p.K; k += Chain {
			p.describe(&b, region{i, min(i+rowsPerCall, r.i1), r.j0, r.j1}, k)
			if p.Packed != nil {
				p.Packed.locateEdge(&b, k, r.j0)
			} else {
				b.W, b.WRow = p.B.at(k, r.j0), p.B.ColStride
			}
			asm.MultiplyFewCols(path, &b)
		}
	}
}
