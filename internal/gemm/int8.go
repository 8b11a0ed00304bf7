package gemm

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/internal/scratch"
)

// An outlier is a weight that stays a float32, since it would coarsen the rest of its run.
type outlier struct {
	output, input int
	weight        float32
}

// PackInt8 copies w, with each run of each row quantized.
func PackInt8(path asm.Path, w asm.Matrix[float32]) Packed[float32] {
	if w.Rows == 0 || w.Cols == 0 {
		return Pack(path, w)
	}
	p := emptyPanels(path, int8s, w.Rows, ceilDiv(w.Cols, 4))
	p.form |= inInt8
	overreach := asm.LineWidth[float32]()
	p.scales = make([]float32, ceilDiv(p.k, Chain)*p.columns+overreach)
	words, row := make([]uint32, p.k), make([]float32, w.Cols)
	for j := range w.Rows {
		copy(row, w.Data[j*w.Stride:])
		for k := 0; k < p.k; k += Chain {
			run := row[4*k : min(4*(k+Chain), len(row))]
			p.takeOutliers(run, j, 4*k)
			p.scales[k/Chain*p.columns+j] = matmul.QuantizeWeights(words[k:], run)
		}
		p.setColumn(j, words)
	}
	return p
}

func (p *Packed[T]) setColumn(j int, words []uint32) {
	panels := unsafe.Slice((*uint32)(unsafe.Pointer(&p.panels[0])), len(p.panels))
	for first := 0; first < len(words); first += Chain {
		chain := words[first:min(first+Chain, len(words))]
		column := panels[first*p.columns+(j-j%p.width)*len(chain)+j%p.width:]
		for k, word := range chain {
			column[k*p.width] = word
		}
	}
}

// takeOutliers moves those of a run, which starts at the given input, to the layer's list.
// They are above 6 times its root mean square, which Gaussian weights all but never are.
func (p *Packed[T]) takeOutliers(run []float32, output, input int) {
	squares := 0.0
	for _, w := range run {
		squares += float64(w) * float64(w)
	}
	bound := 36 * squares / float64(len(run))
	for k, w := range run {
		if float64(w)*float64(w) > bound {
			p.outliers = append(p.outliers, outlier{output, input + k, w})
			run[k] = 0
		}
	}
}

// outliersOf is those of the outputs from j0 to j1.
func (p *Packed[T]) outliersOf(j0, j1 int) []outlier {
	byOutput := func(o outlier, j int) int { return cmp.Compare(o.output, j) }
	first, _ := slices.BinarySearchFunc(p.outliers, j0, byOutput)
	end, _ := slices.BinarySearchFunc(p.outliers, j1, byOutput)
	return p.outliers[first:end]
}

// startWithOutliers sets a region of C to the bias plus the outliers' terms.
func startWithOutliers(p *Product[float32], r region, outliers []outlier) {
	for i := r.i0; i < r.i1; i++ {
		x, y := p.A.Data[i*p.A.RowStride:], p.C[i*p.CStride:]
		if p.Bias == nil {
			clear(y[r.j0:r.j1])
		} else {
			copy(y[r.j0:r.j1], p.Bias[r.j0:])
		}
		for _, o := range outliers {
			y[o.output] += scalar.Rounded(x[o.input] * o.weight)
		}
	}
}

func int8Kernel(path asm.Path) matmul.Int8Kernel {
	return matmul.Int8Kernel{Path: path, Dot: asm.Paths[path].ByteDot && asm.HasByteDot()}
}

// runQuantized quantizes a region's rows of A, as many at a time as repay reading B, and
// multiplies the words.
func (p *Product[T]) runQuantized(path asm.Path, r region) {
	const batch = 10 * blockRows
	layer := (*Product[float32])(unsafe.Pointer(p))
	chains := ceilDiv(p.packed.k, Chain)
	runs := min(batch, r.rows()) * chains
	memory, loan := scratch.Borrow[float32](runs * matmul.Int8RunBytes / 4)
	words := *layer
	words.K, words.runs = p.packed.k, unsafe.Slice((*matmul.Int8Run)(unsafe.Pointer(&memory[0])), runs)
	outliers := p.packed.outliersOf(r.j0, r.j1)
	for i := r.i0; i < r.i1; i += batch {
		words.M, words.C = min(batch, r.i1-i), layer.C[i*p.CStride:]
		for chain := range chains {
			k := chain * matmul.Int8Terms
			x := asm.Matrix[float32]{
				Rows: words.M, Cols: min(matmul.Int8Terms, p.K-k),
				Data: layer.A.Data[i*p.A.RowStride+k:], Stride: p.A.RowStride,
			}
			int8Kernel(path).Quantize(words.runs[chain*words.M:], x)
		}
		if len(outliers) > 0 {
			startWithOutliers(layer, region{i, i + words.M, r.j0, r.j1}, outliers)
			words.Beta = 1
		}
		words.runBlocked(path, blocked, region{0, words.M, r.j0, r.j1})
	}
	loan.Return()
}
