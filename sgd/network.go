package sgd

import (
	"fmt"
	"math"

	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// A Network is f(x) = A_L σ(… σ(A_1 x)), with its loss. Its weights are one
// slice: layer after layer, each row-major with a row for each of its outputs.
type Network struct {
	// Widths lists the input's width, the hidden layers' and the output's.
	Widths     []int
	Activation Activation
	Loss       Loss
}

// mostWeights keeps every index within an int on every platform.
const mostWeights = 1 << 30

// Validate reports the first thing that is wrong with the network.
func (n Network) Validate() error {
	if len(n.Widths) < 2 {
		return fmt.Errorf("sgd: Widths is %v; a network needs an input and an output width", n.Widths)
	}
	weights := 0.0
	for l, width := range n.Widths {
		if width < 1 {
			return fmt.Errorf("sgd: Widths is %v; each must be at least 1", n.Widths)
		}
		if l > 0 {
			weights += float64(width) * float64(n.Widths[l-1])
		}
	}
	switch {
	case weights > mostWeights:
		return fmt.Errorf("sgd: Widths %v make %.3g weights; the limit is %d", n.Widths, weights, mostWeights)
	case n.Activation > Tanh:
		return fmt.Errorf("sgd: unknown Activation %d", n.Activation)
	case n.Loss > CrossEntropy:
		return fmt.Errorf("sgd: unknown Loss %d", n.Loss)
	case n.Loss == CrossEntropy && n.outputs() < 2:
		return fmt.Errorf("sgd: Widths is %v; cross-entropy needs an output for each of at least 2 classes", n.Widths)
	}
	return nil
}

// Dim is the number of weights.
func (n Network) Dim() int { return n.offset(n.depth()) }

func (n Network) depth() int   { return len(n.Widths) - 1 }
func (n Network) inputs() int  { return n.Widths[0] }
func (n Network) outputs() int { return n.Widths[n.depth()] }

func (n Network) factored() bool { return lanenet.Factored(n.Widths, n.Activation == Tanh) }

// targets is how many columns Y has.
func (n Network) targets() int {
	if n.Loss == CrossEntropy {
		return 1
	}
	return n.outputs()
}

// offset is the index of a layer's first weight.
func (n Network) offset(layer int) int {
	offset := 0
	for l := range layer {
		offset += n.Widths[l] * n.Widths[l+1]
	}
	return offset
}

func (n Network) checkWeights(name string, length int) error {
	if err := n.Validate(); err != nil {
		return err
	}
	if length != n.Dim() {
		return fmt.Errorf("sgd: %s has length %d; a network of widths %v has %d weights", name, length, n.Widths, n.Dim())
	}
	return nil
}

// must turns an error into the panic that a caller's mistake gets.
func must(err error) {
	if err != nil {
		panic(err.Error())
	}
}

// Layers returns the matrices A_1 to A_L, which share w's memory.
func Layers[T kernels.Float](n Network, w []T) []kernels.Matrix[T] {
	must(n.checkWeights("w", len(w)))
	layers := make([]kernels.Matrix[T], n.depth())
	for l := range layers {
		rows, cols := n.Widths[l+1], n.Widths[l]
		layers[l] = kernels.Matrix[T]{Rows: rows, Cols: cols, Stride: cols, Data: w[: rows*cols : rows*cols]}
		w = w[rows*cols:]
	}
	return layers
}

// RandomWeights draws w from N(0, 1/fan-in): weight d is the stream's normal
// number d, times 1/√fan-in.
func RandomWeights[T kernels.Float](n Network, w []T, s kernels.Stream, opts ...kernels.Option) {
	layers := Layers(n, w)
	kernels.Normal(w, s, 0, opts...)
	for _, a := range layers {
		vecmath.Map(resolve(opts).path, vecmath.Mul, a.Data, a.Data, []T{T(1 / math.Sqrt(float64(a.Cols)))}, nil)
	}
}
