package gemm

import "github.com/basin/basin/asm"

// lineWidth is how many elements a cache line holds, and the widest vector.
func lineWidth[T asm.Float]() int { return asm.Lanes[T](asm.AVX512) }

// panelWidth is the path's own, or less for a narrow B.
func panelWidth[T asm.Float](path asm.Path, cols int) int {
	return min(asm.PanelWidth[T](path), roundUp(cols, lineWidth[T]()))
}

// setPanels lays a block's B out in panels that follow each other from first.
func setPanels[T asm.Float](b *asm.Block[T], first *T, width, depth int) {
	b.B, b.BWidth, b.BStep, b.BPanel = first, width, width, width*depth
}

// pack fills the block's panels from src, with rows k to k+depth and columns j
// to j+cols.
func pack[T asm.Float](path asm.Path, b *asm.Block[T], src *View[T], k, depth, j, cols int) {
	lanes := asm.Lanes[T](path)
	for done, at := 0, 0; done < cols; done, at = done+b.BWidth, at+b.BPanel {
		width := min(b.BWidth, cols-done)
		if src.ColStride == 1 {
			asm.CopyRows(path, asm.Advance(b.B, at), b.BStep, src.at(k, j+done), src.RowStride, depth, width)
			continue
		}
		for c := 0; c < width; c += lanes {
			asm.Transpose(path, asm.Advance(b.B, at+c), b.BStep, src.at(k, j+done+c), src.ColStride, min(lanes, width-c), depth)
		}
	}
}

// aBufferRow is padded so that the rows fall into different cache sets.
func aBufferRow[T asm.Float]() int { return Chain + lineWidth[T]() }

// packA moves the block's A to rows in buffer.
func packA[T asm.Float](path asm.Path, b *asm.Block[T], buffer *T) {
	if b.AStep == 1 {
		asm.CopyRows(path, buffer, aBufferRow[T](), b.A, b.ARow, b.Rows, b.Depth)
	} else {
		lanes := asm.Lanes[T](path)
		for k := 0; k < b.Depth; k += lanes {
			asm.Transpose(path, asm.Advance(buffer, k), aBufferRow[T](), asm.Advance(b.A, k*b.AStep), b.AStep, min(lanes, b.Depth-k), b.Rows)
		}
	}
	b.A, b.ARow, b.AStep = buffer, aBufferRow[T](), 1
}

// Packed is a whole B in panels, chain after chain. It suits the path that packed
// it best, and serves all.
type Packed[T asm.Float] struct {
	data       []T
	width      int // of a panel
	k, columns int // columns is rounded up to whole panels

	// edge holds the columns from edgeStart on again, for [Product.runFewCols].
	edge      View[T]
	edgeStart int
}

// Pack copies the k×n matrix src, whose RowStride is 1.
func Pack[T asm.Float](path asm.Path, src View[T], k, n int) *Packed[T] {
	if k == 0 || n == 0 {
		return &Packed[T]{}
	}
	p := &Packed[T]{k: k, width: panelWidth[T](path, n), edgeStart: n - n%lineWidth[T]()}
	p.columns = roundUp(n, p.width)
	p.data = asm.Aligned[T](k * p.columns)
	for first := 0; first < k; first += Chain {
		var b asm.Block[T]
		p.locate(&b, first, 0)
		pack(path, &b, &src, first, min(Chain, k-first), 0, n)
	}

	// An odd number of lines spreads the columns over the cache's sets.
	stride := (ceilDiv(k, lineWidth[T]()) | 1) * lineWidth[T]()
	p.edge = View[T]{Data: make([]T, (n-p.edgeStart)*stride), RowStride: 1, ColStride: stride}
	for j := p.edgeStart; j < n; j++ {
		copy(p.edge.Data[(j-p.edgeStart)*stride:], src.Data[j*src.ColStride:][:k])
	}
	return p
}

// Panels is B for [asm.PackedLayer], if that has one chain.
func (p *Packed[T]) Panels() (first *T, width int) { return &p.data[0], p.width }

// locate points the block at the chain that begins at term k, from column j on,
// where a panel starts.
func (p *Packed[T]) locate(b *asm.Block[T], k, j int) {
	depth := min(Chain, p.k-k)
	setPanels(b, &p.data[k*p.columns+j*depth], p.width, depth)
}

// locateEdge points the block's W at term k of column j, one of the last.
func (p *Packed[T]) locateEdge(b *asm.Block[T], k, j int) {
	b.W, b.WRow = p.edge.at(k, j-p.edgeStart), p.edge.ColStride
}
