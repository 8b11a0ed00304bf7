package sgd

import (
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/machine"
	"github.com/basin/basin/sgd/internal/mlp"
)

// A Network is f(x) = A_L σ(… σ(A_1 x)), with its loss. Its weights are one
// slice: layer after layer, each row-major with a row for each of its outputs.
type Network struct {
	// Widths lists the input's width, the hidden layers' and the output's.
	Widths     []int
	Activation Activation
	Loss       Loss
	// Bias gives every unit and output a bias, as one more weight at the end of its row.
	Bias bool
	// Frozen lists the layers, counted from 1, whose weights are constants. They get no step, noise
	// or decay, and their parts of a gradient, a Jacobian and the Hessian are 0. An [Ensemble]'s Box
	// clamps them once, with the rest of the start.
	Frozen []int
}

// mostWeights keeps every index within an int on every platform.
const mostWeights = 1 << 30

// Validate reports the first thing that is wrong with the network.
func (n Network) Validate() error {
	if len(n.Widths) < 2 {
		return fmt.Errorf("sgd: Widths is %v; a network needs an input and an output width", n.Widths)
	}
	if slices.Min(n.Widths) < 1 {
		return fmt.Errorf("sgd: Widths is %v; each must be at least 1", n.Widths)
	}
	switch {
	case n.Dim() > mostWeights:
		return fmt.Errorf("sgd: Widths %v make too many weights; the limit is %d", n.Widths, mostWeights)
	case int(n.Activation) >= len(mlp.Activations):
		return fmt.Errorf("sgd: unknown Activation %d", n.Activation)
	case int(n.Loss) >= len(mlp.Losses):
		return fmt.Errorf("sgd: unknown Loss %d", n.Loss)
	case n.hasClasses() && n.outputs() < 2:
		return fmt.Errorf("sgd: Widths is %v; %v needs an output for each of at least 2 classes", n.Widths, n.Loss)
	case slices.ContainsFunc(n.Frozen, func(layer int) bool { return layer < 1 || layer >= len(n.Widths) }):
		return fmt.Errorf("sgd: Frozen is %v; the layers are numbered from 1 to %d", n.Frozen, len(n.Widths)-1)
	}
	return nil
}

// Dim is the number of weights, or MaxInt if they are more.
func (n Network) Dim() int { return mlp.Dim(n.Widths, n.Bias) }

func (n Network) clone() Network {
	n.Widths, n.Frozen = slices.Clone(n.Widths), slices.Clone(n.Frozen)
	return n
}

func (n Network) layout() *mlp.Layout {
	net := mlp.NewLayout(n.Widths, mlp.Activations[n.Activation], n.Bias)
	for _, layer := range n.Frozen {
		net.Frozen = append(net.Frozen, net.Layers[layer-1])
	}
	return net
}

func (n Network) inputs() int  { return n.Widths[0] }
func (n Network) outputs() int { return n.Widths[len(n.Widths)-1] }

// loss is the Loss, averaged over Gaussian noise of the given size in the labels.
func (n Network) loss(labelNoise float64) mlp.Loss {
	return mlp.Losses[n.Loss].Averaged(n.outputs(), float64(labelNoise*labelNoise))
}

func (n Network) hasClasses() bool { return mlp.Losses[n.Loss].Classes }
func (n Network) hasSigns() bool   { return mlp.Losses[n.Loss].Signs }

// targets is how many columns Y has.
func (n Network) targets() int { return mlp.Losses[n.Loss].Targets(n.outputs()) }

func (n Network) checkWeights(name string, length int) error {
	if err := n.Validate(); err != nil {
		return err
	}
	if length != n.Dim() {
		return fmt.Errorf("sgd: %s has length %d; a network of widths %v has %d weights", name, length, n.Widths, n.Dim())
	}
	return nil
}

// Layers returns the matrices A_1 to A_L, which share w's memory. With
// biases each is [A b], with one more column than it has inputs.
func Layers[T kernels.Float](n Network, w []T) []kernels.Matrix[T] {
	must(n.checkWeights("w", len(w)))
	var layers []kernels.Matrix[T]
	for _, layer := range n.layout().Layers {
		layers = append(layers, mlp.Matrix(layer, w))
	}
	return layers
}

// RandomWeights draws w from N(0, 1/fan-in): weight d is the stream's normal
// number d, times 1/√fan-in. Biases are 0.
func RandomWeights[T kernels.Float](n Network, w []T, s kernels.Stream, opts ...kernels.Option) {
	must(n.checkWeights("w", len(w)))
	drawWeights(n.layout(), w, s, machine.Of(opts))
}

func drawWeights[T kernels.Float](net *mlp.Layout, w []T, s kernels.Stream, m machine.Machine) {
	kernels.Normal(w, s, 0, m.Options()...)
	for _, layer := range net.Layers {
		a, fanIn := mlp.Matrix(layer, w), net.FanIn(layer)
		vecmath.Scale(m.Path, a.Data, T(1/math.Sqrt(float64(fanIn))), a.Data)
		for j := 0; j < a.Rows && net.Bias; j++ {
			a.Set(j, fanIn, 0)
		}
	}
}
