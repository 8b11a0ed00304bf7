package gemm

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
)

// Packed is a layer's weights w in the forms that the kernels read, in at most
// about twice their memory. It suits the path that packed it best, and serves all.
type Packed[T asm.Float] struct {
	path   asm.Path
	form   form
	format format

	// int8 weights have a scale for each chain and column, and outliers in the order of w.
	scales   []float32
	outliers []outlier

	// Bias is the caller's to set. It may be nil.
	Bias []T

	// panels is all of B = wᵀ, chain after chain. It is nil if edge is all of w.
	panels     []T
	width      int // of a panel
	k, columns int // columns is rounded up to whole panels

	// edge is the rows of w from edgeStart on, for the kernel that wants them so.
	edge      asm.Matrix[T]
	edgeStart int
}

// Pack copies w.
func Pack[T asm.Float](path asm.Path, w asm.Matrix[T]) Packed[T] {
	p := Packed[T]{path: path, form: bByRows, k: w.Cols}
	if w.Rows == 0 || w.Cols == 0 {
		return p
	}
	asm.NoteMatrixRead(w)
	if asm.Paths[path].Layer {
		p.form |= isLayer
	}
	// A few long rows would take more than twice their memory in both forms. They keep the
	// panel if they nearly fill a vector, and otherwise the edge, which serves few rows too.
	line := asm.LineWidth[T]()
	oneForm := w.Rows < line && w.Cols > Chain
	if oneForm && 8*(w.Rows+1) >= 7*line {
		p.fillPanels(w)
		return p
	}
	if asm.Paths[path].FewCols {
		if p.copyEdge(w); oneForm {
			return p
		}
	}
	if w.Rows < line {
		p.fillNarrowPanel(w)
	} else {
		p.fillPanels(w)
	}
	return p
}

func (p *Packed[T]) copyEdge(w asm.Matrix[T]) {
	rows, stride := w.Rows%asm.LineWidth[T](), asm.OddLines[T](w.Cols)
	if w.Cols <= Chain {
		stride = w.Cols
	}
	p.form |= termsAdjoin
	p.edge, p.edgeStart = asm.Matrix[T]{Rows: rows, Cols: w.Cols, Data: make([]T, rows*stride), Stride: stride}, w.Rows-rows
	for j := range rows {
		copy(p.edge.Data[j*stride:], w.Data[(p.edgeStart+j)*w.Stride:][:w.Cols])
	}
}

func (p *Packed[T]) fillPanels(w asm.Matrix[T]) {
	p.packInto(asm.Aligned[T](panelsSize[T](p.path, p.k, w.Rows)), &View[T]{w.Data, 1, w.Stride}, w.Rows)
}

// panelsSize is how many elements the panels of a B take.
func panelsSize[T asm.Float](path asm.Path, rows, cols int) int {
	return rows * roundUp(cols, panelWidth[T](path, cols))
}

// packInto makes the panels, in the given memory, of a B with p.k rows.
func (p *Packed[T]) packInto(memory []T, src *View[T], cols int) {
	p.panels, p.width = memory, panelWidth[T](p.path, cols)
	p.columns = roundUp(cols, p.width)
	for k := 0; k < p.k; k += Chain {
		var b matmul.Block[T]
		p.locate(&b, k, 0)
		packB(p.path, &b, src, k, min(Chain, p.k-k), 0, cols)
	}
}

// fillNarrowPanel leaves no gaps. A vector then reaches into the next rows, with
// lanes whose sums are not stored.
func (p *Packed[T]) fillNarrowPanel(w asm.Matrix[T]) {
	p.width, p.columns = w.Rows, w.Rows
	p.panels = make([]T, p.k*p.width+asm.LineWidth[T]())
	for j := range w.Rows {
		for k, weight := range w.Data[j*w.Stride:][:p.k] {
			p.panels[k*p.width+j] = weight
		}
	}
}

// locate points the block at the chain that begins at term k, from column j on,
// where a panel starts.
func (p *Packed[T]) locate(b *matmul.Block[T], k, j int) {
	depth := min(Chain, p.k-k)
	if p.format == bfloat16s {
		k, depth = k/2, (depth+1)/2
	}
	setPanels(b, &p.panels[k*p.columns+j*depth], p.width, depth)
}

// locateEdge points the block's W at term k of column j, one of the last.
func (p *Packed[T]) locateEdge(b *matmul.Block[T], k, j int) {
	b.W, b.WStride = &p.edge.Data[(j-p.edgeStart)*p.edge.Stride+k], p.edge.Stride
}
