package engine

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/sgd/internal/mlp"
)

// TermSums returns what adds up the loss's terms over the examples, in their order, for a network in
// each lane of w. data has the shared examples, or each lane's. It is nil if the lane kernel does not serve.
func (p *Problem[T]) TermSums(path asm.Path, data []mlp.Examples[T]) func(w []T) []float64 {
	if path == asm.Generic || p.Loss.Classes || !p.fitsLaneKernel(path) || !p.groupFitsMemory(path) {
		return nil
	}
	spec, e := p.laneSpec(), lanes[T]{Problem: p, path: path, width: asm.Lanes[T](path)}
	spec.Shared, spec.Factored = p.Shared, false
	if p.Shared {
		e.shareTiles(&data[0])
	} else {
		e.ownTiles(p.N)
		e.tiles.load(0, p.N, data)
	}
	return func(w []T) []float64 {
		net := lanenet.New(path, spec, w, w)
		terms := asm.Matrix[T]{Cols: e.width, Stride: e.width, Data: asm.Aligned[T](mlp.BlockSize * e.width)}
		sums := make([]float64, max(e.width, 8)) // as ColumnPowers needs
		for i := 0; i < p.N; i += mlp.BlockSize {
			terms.Rows = min(mlp.BlockSize, p.N-i)
			net.Terms(terms.Data, e.tiles.data[i*e.tiles.exampleSize():], terms.Rows)
			matvec.ColumnPowers(path, sums, terms, 1) // no term is negative
		}
		return sums
	}
}
