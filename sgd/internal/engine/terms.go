package engine

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/mlp"
)

// SumTerms adds up the loss's terms over the problem's shared examples, in their order, for a network
// in each column of w. It returns nil unless those are lanes, and the lane kernel serves them.
func (p *Problem[T]) SumTerms(path asm.Path, data *mlp.Examples[T], w kernels.Matrix[T]) []float64 {
	width := asm.Lanes[T](path)
	isGroup := w.Stride == width && len(w.Data) >= w.Rows*width
	if !isGroup || path == asm.Generic || p.Loss.Classes || !p.fitsLaneKernel(path) || !p.groupFitsMemory(path) {
		return nil
	}
	spec, e := p.laneSpec(), lanes[T]{Problem: p, path: path}
	spec.Shared, spec.Factored = true, false
	e.shareTiles(data)
	net, size := lanenet.New(path, spec, w.Data, w.Data), e.tiles.exampleSize()
	terms := asm.Matrix[T]{Cols: width, Stride: width, Data: asm.Aligned[T](mlp.BlockSize * width)}
	sums := make([]float64, max(width, 8)) // as ColumnPowers needs
	for i := 0; i < p.N; i += mlp.BlockSize {
		terms.Rows = min(mlp.BlockSize, p.N-i)
		net.Terms(terms.Data, e.tiles.data[i*size:], terms.Rows)
		matvec.ColumnPowers(path, sums, terms, 1) // no term is negative
	}
	return sums
}
