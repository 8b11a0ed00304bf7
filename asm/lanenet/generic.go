package lanenet

import (
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// genericRow is a row of a tile in the portable code.
func genericRow[T asm.Float](rows *T, i int) []T {
	size := asm.Lanes[T](asm.Generic) * TileSize(asm.Generic)
	return unsafe.Slice(asm.Advance(rows, i*size), size)
}

func genericVector[T asm.Float](vectors *T, i int) []T {
	return unsafe.Slice(asm.Advance(vectors, i*asm.Lanes[T](asm.Generic)), asm.Lanes[T](asm.Generic))
}

func (n *Net[T]) backpropagateGeneric(tiles, exampleWeights *T, count int) {
	if n.rule.Fresh {
		clear(n.chains)
	}
	n.extendGeneric(tiles, exampleWeights, count)
	if n.rule.Final {
		for i, chain := range n.chains {
			n.chains[i] = scalar.FMA(n.rule.Share, chain, 0)
		}
	}
}

func (n *Net[T]) extendGeneric(tiles, exampleWeights *T, count int) {
	rows := n.first.Inputs + 1
	for i := range count {
		tile := &genericRow(tiles, i*rows)[0]
		layer := n.first
		for ; layer.Above != nil; layer = layer.Above {
			layer.forward(tile)
			n.rule.activate(layer)
		}
		layer.forward(tile)
		delta := genericRow(layer.Out, 0)
		for e, y := range genericRow(tile, rows-1) {
			delta[e] = n.rule.slope(delta[e] - y)
			if exampleWeights != nil {
				delta[e] *= genericRow(exampleWeights, i)[e]
			}
		}
		if n.rule.Factored {
			n.first.sumGated(tile, delta)
			continue
		}
		layer.accumulate(tile)
		for layer = layer.Below; layer != nil; layer = layer.Below {
			layer.backward(n.rule.Tanh)
			layer.accumulate(tile)
		}
	}
}

func (l *layer[T]) input(tile *T, k int) []T {
	if l.In == nil {
		return genericRow(tile, k)
	}
	return genericRow(l.In, k)
}

// addLaneProducts adds to a row the product of another and one vector.
func addLaneProducts[T asm.Float](sums, vector, row []T) {
	for e, x := range row {
		sums[e] = scalar.FMA(vector[e&(len(vector)-1)], x, sums[e])
	}
}

func (l *layer[T]) forward(tile *T) {
	for j := range l.Units {
		z := genericRow(l.Out, j)
		clear(z)
		for k := range l.Inputs {
			addLaneProducts(z, genericVector(l.Weights, j*l.Inputs+k), l.input(tile, k))
		}
	}
}

func (r *netRule[T]) activate(l *layer[T]) {
	for j := range l.Units {
		row := genericRow(l.Out, j)
		for e, z := range row {
			if r.Tanh {
				row[e] = scalar.Tanh(z)
			} else {
				row[e] = scalar.AtLeast(r.Floor, z)
			}
		}
	}
}

func (r *netRule[T]) slope(residual T) T {
	if !r.Bounded {
		return residual
	}
	return residual * scalar.ExpScaled(scalar.AtMost(r.Limit, residual*residual), r.Decay)
}

func (l *layer[T]) backward(tanh bool) {
	var sums [32]T
	for k := range l.Units {
		row := genericRow(l.Out, k)
		clear(sums[:])
		for j := range l.Above.Units {
			addLaneProducts(sums[:], genericVector(l.Above.Weights, j*l.Above.Inputs+k), genericRow(l.Above.Out, j))
		}
		for e, value := range row {
			switch {
			case tanh:
				row[e] = scalar.TanhSlope(sums[e], value)
			case scalar.GateOpen(value, true):
				row[e] = sums[e]
			default:
				row[e] = 0
			}
		}
	}
}

func (l *layer[T]) accumulate(tile *T) {
	for j := range l.Units {
		delta := genericRow(l.Out, j)
		for k := range l.Inputs {
			chain := genericVector(l.Chains, j*l.Inputs+k)
			for e, x := range l.input(tile, k) {
				lane := e & (len(chain) - 1)
				chain[lane] = scalar.FMA(delta[e], x, chain[lane])
			}
		}
	}
}
