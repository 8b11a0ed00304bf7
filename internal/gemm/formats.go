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

// PackBFloat16 copies w, rounded.
func PackBFloat16(path asm.Path, w asm.Matrix[float32]) Packed[float32] {
	if w.Rows == 0 || w.Cols == 0 {
		return Pack(path, w)
	}
	p := emptyPanels(path, bfloat16s, w.Rows, w.Cols)
	words := make([]uint32, ceilDiv(w.Cols, 2))
	for j := range w.Rows {
		row := w.Data[j*w.Stride:][:w.Cols]
		for k := 1; k < len(row); k += 2 {
			words[k>>1] = uint32(matmul.RoundToBFloat16(row[k-1])) | uint32(matmul.RoundToBFloat16(row[k]))<<16
		}
		if len(row)%2 == 1 {
			words[len(words)-1] = uint32(matmul.RoundToBFloat16(row[len(row)-1]))
		}
		p.setColumn(j, words)
	}
	return p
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
	panels := unsafe.Slice((*uint32)(unsafe.Pointer(&p.panels[0])), len(p.panels))
	height := Chain / p.format.termsPerRow()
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
	chain := k / Chain
	int8Kernel(path).Multiply(single, &p.runs[chain*p.M+i], &p.packed.scales[chain*p.packed.columns+j])
}
