// Package lanenet has the kernels that train small networks side by side, one in
// each lane of a vector.
package lanenet

import (
	"fmt"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// A Net back-propagates through [asm.Lanes] copies of one small network at
// once, each in a vector lane with weights of its own. For each example a lane computes
//
//	z     = +0, then FMA(w[j,k], input[k], z) for each input k
//	unit  = the Activation's value at z
//	delta = the Loss's slope in each output's z; then times the example's importance
//
// and, downwards, a unit's delta as the same chain over the units above it, times
// the activation's slope. Each weight's chain starts from +0 and becomes
// FMA(delta[j], input[k], chain), example after example.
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

// An Activation is one that the kernels have code for. The zero value is none.
type Activation int

// The activations.
const (
	ReLU   Activation = iota + 1 // -0 if z < 0, else z. A delta becomes +0 if that has its sign bit set
	Tanh                         // scalar.Tanh and scalar.TanhSlope
	Linear                       // z
	activationsEnd
)

// A Loss is one that the kernels have code for. The zero value is none.
type Loss int

// The losses, by their slopes. r is the outputs less their targets, and |r|² a chain of FMAs.
const (
	Squared      Loss = iota + 1 // r
	Bounded                      // r·2^(Decay·|r|²)
	CrossEntropy                 // as Softmax has it. The one target is the class, of two or more
	Hinge                        // FMA(m, 0, -y or, if m has its sign bit set, +0), for m = FMA(-y, f, 1)
	lossesEnd
)

// netRule is what the kernel needs beside the layers.
type netRule[T asm.Float] struct {
	Activation, Loss int // avo cannot read their own types
	Decay, Limit     T
	// A tile has TileBytes, and its targets begin after TargetsAt of them. If Shared, a
	// cell of it is one element.
	TileBytes, TargetsAt int
	Shared               bool
	Factored             bool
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
	In, Out         *T   // the first layer's In is nil: it reads the examples
	Shared          bool // as the rule's, in the first layer
	Weights, Chains *T
	Above, Below    *layer[T]
}

// TileSize is how many examples are in registers together.
func TileSize(p asm.Path) int { return asm.Paths[p].LaneTile }

// CellSize is how many elements hold one value of an example for all lanes.
func CellSize[T asm.Float](p asm.Path, shared bool) int {
	if shared && asm.Paths[p].SharedCells {
		return 1
	}
	return asm.Lanes[T](p)
}

// A Shape is a layer's matrix, which starts at weight number Offset. A column
// beyond the rows of the layer below holds biases: its input is 1.
type Shape struct{ Rows, Cols, Offset int }

// A Spec describes a network.
type Spec[T asm.Float] struct {
	Layers     []Shape
	Activation Activation
	Loss       Loss
	Decay      T // of the Bounded loss
	// Targets is how many an example has.
	Targets int
	// Shared says that all lanes have the same examples.
	Shared bool
	// Factored asks for the shorter gradient of [Unfactor].
	Factored bool
	// Share, unless 0, makes each finished chain into FMA(Share, chain, +0).
	Share T
}

// New prepares a network. weights and chains hold a vector for each weight.
func New[T asm.Float](p asm.Path, spec Spec[T], weights, chains []T) *Net[T] {
	if spec.Activation < 1 || spec.Activation >= activationsEnd || spec.Loss < 1 || spec.Loss >= lossesEnd {
		panic(fmt.Sprintf("lanenet: there is no code for activation %d with loss %d", spec.Activation, spec.Loss))
	}
	const vectorsPerCall = 1 << 17
	cell, inputs := CellSize[T](p, spec.Shared), spec.Layers[0].Cols
	rowBytes := TileSize(p) * cell * asm.SizeOf[T]()
	n := &Net[T]{
		path: p, first: linkLayers(p, spec.Layers, weights, chains), chains: chains,
		tilesPerCall: max(1, vectorsPerCall/(len(weights)/asm.Lanes[T](p)*TileSize(p))),
		rule: netRule[T]{
			Activation: int(spec.Activation), Loss: int(spec.Loss),
			Decay: spec.Decay, Limit: scalar.BellLimit(spec.Decay), Share: spec.Share,
			TileBytes: (inputs + spec.Targets) * rowBytes, TargetsAt: inputs * rowBytes, Shared: cell == 1,
		},
	}
	n.first.Shared = n.rule.Shared
	if spec.Factored {
		n.prepareFactored()
	}
	return n
}

func linkLayers[T asm.Float](p asm.Path, shapes []Shape, weights, chains []T) (first *layer[T]) {
	lanes, row := asm.Lanes[T](p), asm.Lanes[T](p)*TileSize(p)
	layers := make([]layer[T], len(shapes))
	for l, shape := range shapes {
		out := asm.Aligned[T]((shape.Rows + 1) * row)
		for i := shape.Rows * row; i < len(out); i++ {
			out[i] = 1
		}
		this := &layers[l]
		this.Inputs, this.Units, this.Out = shape.Cols, shape.Rows, &out[0]
		this.Weights, this.Chains = &weights[shape.Offset*lanes], &chains[shape.Offset*lanes]
		if l > 0 {
			this.In, this.Below, layers[l-1].Above = layers[l-1].Out, &layers[l-1], this
		}
	}
	return &layers[0]
}

// Backpropagate sets the chains to their sums over one or more whole tiles of examples.
// A tile has a row for each input and then for each target, of [TileSize] cells of
// [CellSize]. importances is nil, or has a vector for each example.
func (n *Net[T]) Backpropagate(tiles, importances []T) {
	row, size := asm.Lanes[T](n.path)*TileSize(n.path), n.rule.TileBytes/asm.SizeOf[T]()
	n.rule.Fresh = true
	for left := len(tiles) / size; left > 0; n.rule.Fresh = false {
		count := n.nextCall(left)
		left -= count
		n.rule.Final = left == 0 && n.rule.Share != 0
		var importance *T
		if importances != nil {
			importance, importances = &importances[0], importances[count*row:]
		}
		switch {
		case n.path == asm.Generic:
			n.backpropagateGeneric(&tiles[0], importance, count)
		case n.rule.Factored:
			factoredSIMD(n.path, n.first, &n.rule, &tiles[0], importance, count)
		default:
			backpropagateSIMD(n.path, n.first, &n.rule, &tiles[0], importance, count)
		}
		tiles = tiles[count*size:]
	}
}

// Terms sets a vector for each example of the tiles that hold so many: |r|² under Squared, its bell
// under Bounded, and the loss under Hinge. It leaves the chains alone. It is only a faster way to the
// bits that the matrix products give, so the portable path and CrossEntropy lack it.
func (n *Net[T]) Terms(terms, tiles []T, examples int) {
	count := (examples + TileSize(n.path) - 1) / TileSize(n.path)
	terms, tiles = terms[:count*TileSize(n.path)*asm.Lanes[T](n.path)], tiles[:count*n.rule.TileBytes/asm.SizeOf[T]()]
	termsSIMD(n.path, n.first, &n.rule, &tiles[0], &terms[0], count)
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
