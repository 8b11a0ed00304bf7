package gemm

import "github.com/basin/basin/asm"

// pack copies rows k to k+depth and columns j to j+cols of b into dst.
func pack[T asm.Float](path asm.Path, dst strips[T], b *View[T], k, depth, j, cols int) {
	if b.ColStride == 1 {
		asm.PackRows(path, dst.first, dst.strip, b.at(k, j), b.RowStride, depth, cols)
		return
	}
	width, lanes := asm.StripWidth[T](), asm.Lanes[T](path)
	for c := 0; c < cols; c += lanes {
		to := asm.Advance(dst.first, c/width*dst.strip+c%width)
		asm.Transpose(path, to, width, b.at(k, j+c), b.ColStride, min(lanes, cols-c), depth)
	}
}

// Packed is a whole B in strips, chain after chain. It serves every path.
type Packed[T asm.Float] struct {
	data       []T
	k, columns int // columns is rounded up to whole strips
}

// Pack copies the k×n matrix b.
func Pack[T asm.Float](path asm.Path, b View[T], k, n int) *Packed[T] {
	width := asm.StripWidth[T]()
	p := &Packed[T]{k: k, columns: ceilDiv(n, width) * width}
	p.data = aligned[T](k * p.columns)
	colsPerCall := 32 * width
	for first := 0; first < k; first += Chain {
		for j := 0; j < n; j += colsPerCall {
			pack(path, p.block(first, j), &b, first, min(Chain, k-first), j, min(colsPerCall, n-j))
		}
	}
	return p
}

// block is the chain that begins at term k, from column j on.
func (p *Packed[T]) block(k, j int) strips[T] {
	width, depth := asm.StripWidth[T](), min(Chain, p.k-k)
	return strips[T]{&p.data[k*p.columns+j*depth], depth * width, width}
}
