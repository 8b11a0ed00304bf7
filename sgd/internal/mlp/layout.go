// Package mlp describes a multilayer perceptron: where its weights lie, its loss,
// and its forward and backward passes by matrix products. It checks nothing;
// package sgd does.
package mlp

import (
	"math"

	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/kernels"
)

// BlockSize is how many examples are summed before they are folded into a
// gradient. Trajectories depend on it.
const BlockSize = gemm.Chain

// A Layer is a row-major matrix that starts at Offset among the weights. It has a
// row for each of its units. A bias is the last weight of its row, whose input is 1.
type Layer struct{ Rows, Cols, Offset int }

// End is the index after the layer's last weight.
func (l Layer) End() int { return l.Offset + l.Rows*l.Cols }

// A Layout is the one description of a network that every part reads.
type Layout struct {
	Layers     []Layer
	Dim        int // the number of weights, or MaxInt if they are more
	Activation *Activation
	Bias       bool
	Frozen     []Layer // those whose weights are constants
}

// NewLayout lays out the layers between the widths, one after another.
func NewLayout(widths []int, activation *Activation, bias bool) *Layout {
	l := &Layout{Activation: activation, Bias: bias, Layers: make([]Layer, 0, len(widths))}
	l.Dim = layOut(widths, bias, func(layer Layer) { l.Layers = append(l.Layers, layer) })
	return l
}

// Dim is that of the layout, which it does not make.
func Dim(widths []int, bias bool) int { return layOut(widths, bias, func(Layer) {}) }

func layOut(widths []int, bias bool, place func(Layer)) (dim int) {
	for i := 1; i < len(widths); i++ {
		layer := Layer{Rows: widths[i], Cols: widths[i-1], Offset: dim}
		if bias {
			layer.Cols++
		}
		if layer.Rows > 0 && uint(layer.Cols) > uint((math.MaxInt-dim)/layer.Rows) {
			return math.MaxInt
		}
		place(layer)
		dim = layer.End()
	}
	return dim
}

// FanIn is how many of a layer's columns are not biases.
func (l *Layout) FanIn(layer Layer) int {
	if l.Bias {
		return layer.Cols - 1
	}
	return layer.Cols
}

// Inputs is the width of an example.
func (l *Layout) Inputs() int { return l.FanIn(l.Layers[0]) }

// Outputs is the number of units in the last layer.
func (l *Layout) Outputs() int { return l.Layers[len(l.Layers)-1].Rows }

// Hidden is all layers but the last.
func (l *Layout) Hidden() []Layer { return l.Layers[:len(l.Layers)-1] }

// Factored reports whether the gradient is taken in the shorter way of
// [lanenet.Unfactor]. Trajectories depend on this rule, so it never changes.
func (l *Layout) Factored() bool {
	const widest, mostWeights = 256, 4096
	return len(l.Layers) == 2 && l.Outputs() == 1 && l.isReLU() && !l.Bias &&
		max(l.Layers[0].Cols, l.Layers[0].Rows) <= widest && l.Dim <= mostWeights
}

func (l *Layout) isReLU() bool { return l.Activation.Fused == gemm.SignedReLU }

// ClearFrozen zeroes the frozen layers' part of a gradient or a direction.
func ClearFrozen[T kernels.Float](l *Layout, v []T) {
	for _, layer := range l.Frozen {
		clear(v[layer.Offset:layer.End()])
	}
}

// Matrix views one layer of the weights w.
func Matrix[T kernels.Float](l Layer, w []T) kernels.Matrix[T] {
	return kernels.Matrix[T]{Rows: l.Rows, Cols: l.Cols, Stride: l.Cols, Data: w[l.Offset:l.End():l.End()]}
}
