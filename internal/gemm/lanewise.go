package gemm

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/internal/scratch"
)

// suitsLanewise reports whether so few sums are faster with a chain in each lane than with a sum in each.
func suitsLanewise[T asm.Float](path asm.Path, m, n, k int, f form) bool {
	const latency, transposing = 4, 3 // cycles, of an FMA and for a vector
	if !asm.Paths[path].Lanewise || f&gapless == 0 || max(m, n) > matmul.MostLaneChains {
		return false
	}
	// The last pass takes as long as a full one, however few chains are left for it.
	chains, pass := k/Chain, transposing*(m+n)+min(m, n)*max(m, n, latency)
	return turns(chains, asm.Lanes[T](path))*pass < latency*chains
}

// runLanewise takes the whole chains a vector's worth at a time. It leaves the addend, the last terms and the
// rest of the epilogue to other routes.
func (p *Product[T]) runLanewise(path asm.Path) {
	addend := *p
	addend.K, addend.Gate, addend.Activation = 0, nil, Identity
	addend.runEpilogueAlone(path)

	// The kernel overlaps the sums of a row, so the longer side goes across.
	m, n, a, b, c := p.M, p.N, p.A, p.B.transposed(), View[T]{p.C, p.CStride, 1}
	if m > n {
		m, n, a, b, c = n, m, b, a, c.transposed()
	}
	lanes, whole := asm.Lanes[T](path), p.K/Chain*Chain
	memory, loan := scratch.Borrow[T](((m+n)*Chain + n) * lanes)
	sums := memory[(m+n)*Chain*lanes:]
	for k := 0; k < whole; k += lanes * Chain {
		chains := min(lanes, (whole-k)/Chain)
		a := chainsToLanes(path, memory, a, m, k, chains)
		b := chainsToLanes(path, memory[m*Chain*lanes:], b, n, k, chains)
		for i := range m {
			matmul.LaneChains(path, &sums[0], a.at(i, 0), a.ColStride, b.at(0, 0), b.ColStride, b.RowStride, n)
			for j := range n {
				c.fold(i, j, p.Alpha, sums[j*lanes:][:chains])
			}
		}
	}
	loan.Return()

	rest := *p
	rest.K, rest.Beta = p.K-whole, 1
	if rest.K > 0 {
		rest.A.Data, rest.B.Data = p.A.Data[whole*p.A.ColStride:], p.B.Data[whole*p.B.RowStride:]
	}
	rest.Run(path, 1)
}

// chainsToLanes transposes the chains of a view's rows from term k on. Each element of the result is a vector,
// with that term of each chain.
func chainsToLanes[T asm.Float](path asm.Path, dst []T, v View[T], rows, k, chains int) View[T] {
	lanes := asm.Lanes[T](path)
	if v.ColStride != 1 {
		matmul.Transpose(path, &dst[0], lanes, v.at(0, k), Chain*v.ColStride, chains, (Chain-1)*v.ColStride+rows)
		return View[T]{dst, lanes, v.ColStride * lanes}
	}
	for i := range rows {
		matmul.Transpose(path, &dst[i*Chain*lanes], lanes, v.at(i, k), Chain, chains, Chain)
	}
	return View[T]{dst, Chain * lanes, lanes}
}

func (v *View[T]) fold(i, j int, alpha T, chains []T) {
	total := *v.at(i, j)
	for _, chain := range chains {
		if alpha == 1 {
			total += chain // the same bits, sooner
		} else {
			total = scalar.FMA(alpha, chain, total)
		}
	}
	*v.at(i, j) = total
}
