package gemm

import (
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/internal/scratch"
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

// PackBFloat16 copies w, rounded.
func PackBFloat16(path asm.Path, w asm.Matrix[float32]) Packed[float32] {
	if w.Rows == 0 || w.Cols == 0 {
		return Pack(path, w)
	}
	p := emptyPanels(path, bfloat16s, w.Rows, w.Cols)
	asm.NoteMatrixRead(w)
	if w.Rows > 1 {
		fillBFloat16(&p, w)
		return p
	}
	// One row would fill one lane. But its words lie side by side, as those of many rows of two weights do.
	pairs := p
	pairs.k = 2
	fillBFloat16(&pairs, asm.Matrix[float32]{Rows: w.Cols / 2, Cols: 2, Data: w.Data, Stride: 2})
	pairs.k, pairs.panels = 1, p.panels[w.Cols/2:]
	fillBFloat16(&pairs, asm.Matrix[float32]{Rows: w.Cols % 2, Cols: 1, Data: w.Data[w.Cols-1:], Stride: 1})
	return p
}

// fillBFloat16 transposes a part of a panel that fits in L1, and rounds that into its place.
func fillBFloat16(p *Packed[float32], w asm.Matrix[float32]) {
	width := asm.LineWidth[float32]()
	switch {
	case p.k <= 2: // panels of one row lie end to end
		width = min(roundUp(w.Rows+1, width), widestLayer)
	case p.k <= Chain/4:
		width = max(width, p.width)
	}
	exact, loan := scratch.Borrow[float32](width * min(p.k+1, Chain))
	var from, to matmul.Block[float32]
	setPanels(&from, &exact[0], width, Chain)
	for j := 0; j < w.Rows; j += width {
		cols, inPanel := min(width, w.Rows-j), j%p.width
		for k := 0; k < p.k; k += Chain {
			depth := min(Chain, p.k-k)
			packB(p.path, &from, &View[float32]{w.Data, 1, w.Stride}, k, depth, j, cols)
			if depth%2 == 1 {
				clear(exact[depth*width:][:width])
			}
			p.locate(&to, k, j-inPanel)
			matmul.PairRows(p.path, asm.Advance(to.B, inPanel), to.BStride, from.B, width, ceilDiv(depth, 2), cols)
		}
	}
	loan.Return()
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
	chain := k / Chain
	int8Kernel(path).Multiply(single, &p.runs[chain*p.M+i], &p.packed.scales[chain*p.packed.columns+j])
}
