package gemm

import (
	"math/bits"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/internal/scratch"
)

// bandChains is how many chains the bands of a product of few rows should sum side by side, or 0 if
// one vector of sums for each row is faster. It counts twentieths of a Zen 5's cycles.
func bandChains[T asm.Float](path asm.Path, m, n, k int, f form) (best int) {
	const (
		latency    = 80      // of an FMA
		leastTerms = 12      // that repay starting a band, where the layer kernel could serve
		mostTerms  = 1 << 16 // that keep a call short
	)
	if k < leastTerms && n <= widestLayer || k > mostTerms {
		return 0
	}
	offers, lanes := &asm.Paths[path], asm.Lanes[T](path)
	vectors := offers.BandVectors[m-1]
	// A step is one term of a tile or band. It takes the time of its transposing and its FMAs, or their latency.
	least := turns(n, lanes) * k * crowded(max(latency, 40+10*m), lanes, f)
	for chains := 1; chains <= offers.BandChains(m, lanes) && (chains == 1 || k > Chain); chains *= 2 {
		rows, steps := vectors*lanes>>bits.TrailingZeros(uint(chains)), k
		if chains > 1 {
			steps = turns(k, chains*Chain) * Chain
		}
		step := max(latency, vectors*(20+m*(7+2*chains)))
		cost := turns(n, rows) * steps * crowded(step, rows+m, f)
		halfEmpty := chains == 1 && 2*n <= rows // CPUs with slower shuffles lose by it
		if cost < least && !halfEmpty && n >= offers.BandCell(m, lanes, chains) {
			best, least = chains, cost
		}
	}
	return best
}

// turns is ceilDiv for a power of two, without the time of a division.
func turns[I ~int](n, each I) I { return (n + each - 1) >> bits.TrailingZeros(uint(each)) }

// crowded raises the cost of reading so many rows together by the lines that do not fit their set of L1.
func crowded[I ~int](cost, rows I, f form) I {
	switch {
	case f&crowdedB != 0:
	case f&halfCrowdedB != 0:
		rows /= 2
	default:
		return cost
	}
	return cost + cost*max(0, rows-2*halfTheWays)/24
}

// runBands computes y = activation(alpha·x·wᵀ + bias) in calls that are short, and no wider than a nil
// bias. The last call takes what would be too little for a band.
func runBands[T asm.Float](path asm.Path, chains int, y, x, w *asm.Matrix[T], bias []T, a Activation, alpha T) {
	const mostWeights, widestBand = 1 << 19, 32
	width, weights := widestLayer-widestBand, y.Cols*x.Cols
	if weights > mostWeights {
		width = min(width, roundUp(mostWeights/x.Cols, widestBand))
	}
	// The fewer the rows, the more a needless prefetch costs. It runs straight through any gaps in w.
	prefetch := exceedsL2[T](min(y.Rows, 4), weights/4) && w.Stride-x.Cols <= x.Cols/4
	if followed := asm.Paths[path].FollowedRowBytes; chains == 1 && followed > 0 && x.Cols >= followed/asm.SizeOf[T]() {
		prefetch = false
	}
	var loan *scratch.Loan
	var moved asm.Matrix[T]
	if y.Cols > widestBand/2 && formOfB[T](w.Stride, y.Cols) != 0 {
		loan = moveAside(path, &moved, x, y.Rows, &w.Data[0])
		x = &moved
	}
	var yPart, wPart asm.Matrix[T]
	yPart.Rows, yPart.Stride, wPart.Stride = y.Rows, y.Stride, w.Stride
	for j := 0; j < y.Cols; j += yPart.Cols {
		yPart.Cols = y.Cols - j
		if yPart.Cols >= width+widestBand {
			yPart.Cols = width
		}
		yPart.Data, wPart.Data = y.Data[j:], w.Data[j*w.Stride:]
		matmul.Bands(path, &yPart, x, &wPart, biasAt(bias, j), floorOf[T](a), alpha, chains, prefetch)
		if isCostly(a) {
			activateRows(path, a, &yPart.Data[0], y.Rows, yPart.Cols, y.Stride)
		}
	}
	if loan != nil {
		loan.Return()
	}
}

// moveAside copies x's rows to other sets of L1 than those that the chains of w fill. Large
// arrays all start on a page, so x would share them, and both would be evicted for every strip.
func moveAside[T asm.Float](path asm.Path, dst, x *asm.Matrix[T], rows int, w *T) *scratch.Loan {
	line := asm.LineWidth[T]()
	dst.Cols, dst.Stride = x.Cols, roundUp(x.Cols, Chain)+line
	memory, loan := scratch.Borrow[T](rows*dst.Stride + Chain)
	apart := int(uintptr(unsafe.Pointer(w))-uintptr(unsafe.Pointer(&memory[0]))) / asm.SizeOf[T]()
	dst.Data = memory[(apart+4*line)&(Chain-line):]
	matmul.CopyRows(path, &dst.Data[0], dst.Stride, &x.Data[0], x.Stride, rows, x.Cols)
	return loan
}

func (p *Product[T]) runBands(path asm.Path, chains int, r region) {
	y := asm.Matrix[T]{Rows: r.rows(), Cols: r.cols(), Data: p.C[r.i0*p.CStride+r.j0:], Stride: p.CStride}
	x := asm.Matrix[T]{Cols: p.K, Data: p.A.Data[r.i0*p.A.RowStride:], Stride: p.A.RowStride}
	w := asm.Matrix[T]{Data: p.B.Data[r.j0*p.B.ColStride:], Stride: p.B.ColStride}
	bias := p.Bias
	if bias != nil {
		bias = bias[r.j0:]
	}
	runBands(path, chains, &y, &x, &w, bias, p.Activation, p.Alpha)
}
