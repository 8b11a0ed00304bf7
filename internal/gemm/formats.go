package gemm

import (
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
)

// A format is how packed weights are stored. The small ones put several terms of a column
// into each float32 of the panels, which is then called a word, and take the blocked route.
type format uint8

const (
	floats format = iota
	bfloat16s
	// To the blocked route, an int8 product is one of words: a term is four of the
	// layer's, and so a chain is 4·Chain of those.
	int8s
)

// termsPerRow is how many of the route's terms a row of a panel holds.
func (f format) termsPerRow() int {
	if f == bfloat16s {
		return 2
	}
	return 1
}

// int8Columns is what int8 weights have beside their panels.
type int8Columns struct {
	scales []float32
	starts []int32 // of each chain and column: see [matmul.Int8Scales]
	dot    bool    // the CPU has VNNI or SDOT
}

// PackBFloat16 copies w, rounded.
func PackBFloat16(path asm.Path, w asm.Matrix[float32]) Packed[float32] {
	if w.Rows == 0 || w.Cols == 0 {
		return Pack(path, w)
	}
	p := emptyPanels(path, bfloat16s, w.Rows, w.Cols)
	words := make([]uint32, ceilDiv(w.Cols, 2))
	for j := range w.Rows {
		clear(words)
		for k, weight := range w.Data[j*w.Stride:][:w.Cols] {
			words[k/2] |= uint32(matmul.RoundToBFloat16(weight)) << (k % 2 * 16)
		}
		p.setColumn(j, words)
	}
	return p
}

// PackInt8 copies w, with each row quantized.
func PackInt8(path asm.Path, w asm.Matrix[float32]) Packed[float32] {
	if w.Rows == 0 || w.Cols == 0 {
		return Pack(path, w)
	}
	p := emptyPanels(path, int8s, w.Rows, ceilDiv(w.Cols, 4))
	p.form |= inInt8
	overreach := asm.LineWidth[float32]()
	p.int8 = &int8Columns{
		scales: make([]float32, p.columns+overreach),
		starts: make([]int32, ceilDiv(p.k, Chain)*p.columns+overreach),
		dot:    asm.HasByteDot(),
	}
	words := make([]float32, p.k)
	for j := range w.Rows {
		matmul.Int8Kernel{Path: asm.Generic}.Quantize(words, 0, p.int8.scales[j:], w.RowRange(j, j+1))
		for k, word := range asWords[[4]int8](words) {
			sum := int32(word[0]) + int32(word[1]) + int32(word[2]) + int32(word[3])
			p.int8.starts[k/Chain*p.columns+j] -= matmul.Int8Offset * sum
		}
		p.setColumn(j, asWords[uint32](words))
	}
	return p
}

func asWords[Word uint32 | [4]int8, T asm.Float](s []T) []Word {
	return unsafe.Slice((*Word)(unsafe.Pointer(&s[0])), len(s))
}

func emptyPanels(path asm.Path, f format, outputs, terms int) Packed[float32] {
	p := Packed[float32]{path: path, form: bByRows, format: f, k: terms, width: panelWidth[float32](path, outputs)}
	line := asm.LineWidth[float32]()
	if outputs < line {
		p.width = outputs // as in fillNarrowPanel
	}
	p.columns = roundUp(outputs, p.width)
	p.panels = asm.Aligned[float32](ceilDiv(terms, f.termsPerRow())*p.columns + line)
	return p
}

func (p *Packed[T]) setColumn(j int, words []uint32) {
	panels, height := asWords[uint32](p.panels), Chain/p.format.termsPerRow()
	for first := 0; first < len(words); first += height {
		chain := words[first:min(first+height, len(words))]
		column := panels[first*p.columns+(j-j%p.width)*len(chain)+j%p.width:]
		for k, word := range chain {
			column[k*p.width] = word
		}
	}
}

// multiply runs the kernel of B's format on a block whose C starts at (i, j), for the
// chains from term k.
func (p *Product[T]) multiply(path asm.Path, b *matmul.Block[T], i, j, k int) {
	if p.packed == nil || p.packed.format == floats {
		matmul.Multiply(path, b)
		return
	}
	single := (*matmul.Block[float32])(unsafe.Pointer(b))
	if p.packed.format == bfloat16s {
		matmul.MultiplyBFloat16(path, single)
		return
	}
	columns := p.packed.int8
	scales := matmul.Int8Scales{Rows: asm.Advance(p.rowScales, i), Cols: &columns.scales[j], Starts: &columns.starts[k/Chain*p.packed.columns+j]}
	columns.kernel(path).Multiply(single, &scales)
}

func (c *int8Columns) kernel(path asm.Path) matmul.Int8Kernel {
	return matmul.Int8Kernel{Path: path, Dot: c.dot && asm.Paths[path].ByteDot}
}

// runQuantized quantizes a region's rows of A, as many at a time as repay reading B, and
// multiplies the words.
func (p *Product[T]) runQuantized(path asm.Path, r region) {
	const batch = 10 * blockRows
	layer := (*Product[float32])(unsafe.Pointer(p))
	kernel, line := p.packed.int8.kernel(path), asm.LineWidth[float32]()
	// An odd number of lines spreads the rows over the cache's sets.
	stride := (ceilDiv(p.packed.k*kernel.WordsOfA(), line) | 1) * line
	height := min(batch, r.rows())

	a, scales, loan := scratchSpace[float32](height*stride, height)
	words := *layer
	words.K, words.rowScales = p.packed.k, scales
	words.A = View[float32]{Data: unsafe.Slice(a, height*stride), RowStride: stride, ColStride: kernel.WordsOfA()}
	x := layer.A.stored(p.M, p.K)
	for i := r.i0; i < r.i1; i += batch {
		words.M, words.C = min(batch, r.i1-i), layer.C[i*p.CStride:]
		kernel.Quantize(words.A.Data, stride, unsafe.Slice(scales, words.M), x.RowRange(i, i+words.M))
		words.runBlocked(path, blocked, region{0, words.M, r.j0, r.j1})
	}
	loan.Return()
}
