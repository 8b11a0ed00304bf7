// Package lanenet has the kernels that train small networks side by side, one in
// each lane of a vector.
package lanenet

import (
	"math"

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
// starts from +0 and becomes FMA(delta[j], input[k], chain), example after example.
//
// If the network is factored, the first layer's chains sum its H instead, the
// last layer's mean nothing, and [Unfactor] completes the gradient.
type Net[T asm.Float] struct {
	path         asm.Path
	first        *layer[T]
	chains       []T
	tilesPerCall int
	rule         netRule[T]
}

// netRule is what the kernel needs beside the layers.
type netRule[T asm.Float] struct {
	Decay, Limit, Floor T
	Bounded, Tanh       bool
	Factored            bool
	// The first call of a block is Fresh: it reads no chain. Its last is Final if there is
	// a Share to multiply by.
	Fresh, Final bool
	Share        T
	// Gates is where a factored network notes which units are on: for each unit
	// and example of a call, a mask with AVX-512 and elsewhere a vector of 0s and 1s.
	Gates *T
	// Terms is where AVX2 keeps delta·x[k] for [GatedInputs] inputs and each example of a call.
	Terms *T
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
	// Share, unless 0, makes each finished chain into FMA(Share, chain, +0).
	Share T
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
		path: p, first: &layers[0], chains: chains,
		tilesPerCall: max(1, vectorsPerCall/(len(weights)/lanes*TileSize(p))),
		rule: netRule[T]{
			Decay: spec.Decay, Limit: scalar.BellLimit(spec.Decay), Floor: T(math.Copysign(0, -1)),
			Bounded: spec.Decay != 0, Tanh: spec.Tanh, Share: spec.Share,
		},
	}
	if spec.Factored {
		n.prepareFactored()
	}
	return n
}

// Backpropagate sets the chains to their sums over one or more whole tiles of examples.
// A tile is a row of [TileSize] vectors for each input, and one for y. exampleWeights
// is nil, or has a vector for each example.
func (n *Net[T]) Backpropagate(tiles, exampleWeights []T) {
	row := asm.Lanes[T](n.path) * TileSize(n.path)
	size := (n.first.Inputs + 1) * row
	n.rule.Fresh = true
	for left := len(tiles) / size; left > 0; n.rule.Fresh = false {
		count := n.nextCall(left)
		left -= count
		n.rule.Final = left == 0 && n.rule.Share != 0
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

// nextCall is how many of the tiles that are left one call takes. Unless it is factored,
// the kernel loads and stores the chains for each tile, so a fresh or final one goes alone.
func (n *Net[T]) nextCall(left int) int {
	switch {
	case n.rule.Factored:
	case n.rule.Fresh:
		return 1
	case n.rule.Share != 0:
		left = max(1, left-1)
	}
	return min(left, n.tilesPerCall)
}
