// Package lanenet has the kernels that train small networks side by side, one in
// each lane of a vector.
package lanenet

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// A Net back-propagates through [asm.Lanes] copies of one small network at
// once, each in a vector lane with weights and examples of its own. It has one
// output. For each example a lane computes
//
//	z     = +0, then FMA(w[j,k], input[k], z) for each input k
//	unit  = -0 if z < 0, else z; or tanh(z)
//	r     = the output's z - y
//	delta = r, or r·Bell(r², Decay); then times the example's weight
//
// and, downwards, a unit's delta as the same chain over the units above it: +0
// if the unit's sign bit is set, or times tanh's slope. Each weight's chain
// becomes FMA(delta[j], input[k], chain), example after example.
//
// If the network is factored, the first layer's chains sum its H instead, the
// last layer's are left alone, and [Unfactor] completes the gradient.
type Net[T asm.Float] struct {
	path         asm.Path
	first        *layer[T]
	tilesPerCall int
	rule         netRule[T]
}

// netRule is what the kernel needs beside the layers.
type netRule[T asm.Float] struct {
	Decay, Limit, Floor T
	Bounded, Tanh       bool
	Factored            bool
	// Gates is where a factored network notes which units are on: for each unit
	// and example of a call, a mask with AVX-512 and elsewhere a vector of 0s and 1s.
	Gates *T
}

// A layer points to arrays of vectors. In and Out have a row of [TileSize]
// vectors for each input and unit. Out holds the activations on the way up, and
// is overwritten by the deltas on the way down.
type layer[T asm.Float] struct {
	Inputs, Units   int
	In, Out         *T // the first layer's In is nil: it reads the examples
	Weights, Chains *T
	Above, Below    *layer[T]
}

// TileSize is how many examples are in registers together.
func TileSize(p asm.Path) int { return asm.Paths[p].LaneTile }

// A Shape is a layer's matrix, which starts at weight number Offset. A column
// beyond the rows of the layer below holds biases: its input is 1.
type Shape struct{ Rows, Cols, Offset int }

// A Spec describes a network whose last layer has one row.
type Spec[T asm.Float] struct {
	Layers []Shape
	Tanh   bool
	// Factored asks for the shorter gradient of [Unfactor].
	Factored bool
	// A Decay of 0 stands for the squared loss.
	Decay T
}

// New prepares a network. weights and chains hold a vector for each weight.
func New[T asm.Float](p asm.Path, spec Spec[T], weights, chains []T) *Net[T] {
	const vectorsPerCall = 1 << 17
	lanes, row := asm.Lanes[T](p), asm.Lanes[T](p)*TileSize(p)
	layers := make([]layer[T], len(spec.Layers))
	for l, shape := range spec.Layers {
		out := asm.Aligned[T]((shape.Rows + 1) * row)
		for i := shape.Rows * row; i < len(out); i++ {
			out[i] = 1
		}
		layers[l] = layer[T]{
			Inputs: shape.Cols, Units: shape.Rows,
			Out:     &out[0],
			Weights: &weights[shape.Offset*lanes], Chains: &chains[shape.Offset*lanes],
		}
		if l > 0 {
			layers[l].In, layers[l].Below, layers[l-1].Above = layers[l-1].Out, &layers[l-1], &layers[l]
		}
	}
	n := &Net[T]{
		path: p, first: &layers[0],
		tilesPerCall: max(1, vectorsPerCall/(len(weights)/lanes*TileSize(p))),
		rule: netRule[T]{
			Decay: spec.Decay, Limit: scalar.BellLimit(spec.Decay), Floor: T(math.Copysign(0, -1)),
			Bounded: spec.Decay != 0, Tanh: spec.Tanh,
		},
	}
	if spec.Factored {
		n.prepareFactored()
	}
	return n
}

// Backpropagate extends the chains by whole tiles of examples. A tile is a row
// of [TileSize] vectors for each input, and one for y. exampleWeights is nil, or has a
// vector for each example.
func (n *Net[T]) Backpropagate(tiles, exampleWeights []T) {
	row := asm.Lanes[T](n.path) * TileSize(n.path)
	size := (n.first.Inputs + 1) * row
	for len(tiles) > 0 {
		count := min(len(tiles)/size, n.tilesPerCall)
		var weight *T
		if exampleWeights != nil {
			weight, exampleWeights = &exampleWeights[0], exampleWeights[count*row:]
		}
		switch {
		case n.path == asm.Generic:
			n.backpropagateGeneric(&tiles[0], weight, count)
		case n.rule.Factored:
			factoredSIMD(n.path, n.first, &n.rule, &tiles[0], weight, count)
		default:
			backpropagateSIMD(n.path, n.first, &n.rule, &tiles[0], weight, count)
		}
		tiles = tiles[count*size:]
	}
}

// genericRow is a row of a tile in the portable code.
func genericRow[T asm.Float](rows *T, i int) []T {
	size := asm.Lanes[T](asm.Generic) * TileSize(asm.Generic)
	return unsafe.Slice(asm.Advance(rows, i*size), size)
}

func genericVector[T asm.Float](vectors *T, i int) []T {
	return unsafe.Slice(asm.Advance(vectors, i*asm.Lanes[T](asm.Generic)), asm.Lanes[T](asm.Generic))
}

func (n *Net[T]) backpropagateGeneric(tiles, exampleWeights *T, count int) {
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
