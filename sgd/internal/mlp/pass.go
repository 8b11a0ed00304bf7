package mlp

import (
	"context"
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/machine"
)

// A Pass takes a block of examples through one network by matrix products. Its
// methods that take a context leave their results unfinished once it has ended.
//
// Its matrices have a row for each unit and a column for each example. That way
// the vectors run along the examples, so narrow layers fill them, and what the
// products repack is activations, which are fewer than a wide layer's weights.
type Pass[T kernels.Float] struct {
	machine.Machine
	// Top has the last layer's outputs or, once they are scored, the loss's slopes.
	Top   Block[T]
	net   *Layout
	sigma *Function[T]
	width int // the most examples in a block

	x kernels.Matrix[T] // the block's inputs: the caller's, or extended
	// With biases, the inputs are copied to extended, whose last column is 1, and
	// each hidden layer's values are followed by a row of ones.
	extended kernels.Matrix[T]
	n        int // x.Rows
	// values and deltas have a matrix for each layer. The last layer's is Top's.
	values, deltas []kernels.Matrix[T]
	inputs         []kernels.Matrix[T] // of each hidden layer's units, unless the activation is fused
	sloped         kernels.Matrix[T]   // a row for each input, if the network is factored
	// negativeZeros is an addend that changes no sum, not even the sign of a zero.
	negativeZeros []T
}

// NewPass has room for blocks of the given number of examples, or BlockSize.
func NewPass[T kernels.Float](net *Layout, loss Loss, examples int, m machine.Machine) *Pass[T] {
	p := &Pass[T]{Machine: m, net: net, width: min(examples, BlockSize)}
	p.sigma = inPrecision[Function[T]](&net.Activation.Single, &net.Activation.Double)
	p.Top = NewBlock[T](m.Path, loss, net.Outputs(), p.width)
	p.values, p.deltas = p.newValuesAndDeltas(p.Top.Out)
	if net.Activation.Fused == gemm.Identity {
		p.inputs = p.newHidden()
	}
	p.negativeZeros = p.newMatrix(1).Data
	vecmath.Map(m.Path, vecmath.Copy, p.negativeZeros, []T{T(math.Copysign(0, -1))}, nil, nil)
	if net.Bias {
		p.addOnes()
	}
	if net.Factored() {
		p.sloped = p.newMatrix(net.Inputs())
	}
	return p
}

func (p *Pass[T]) addOnes() {
	p.extended = kernels.NewMatrix[T](p.width, p.net.Layers[0].Cols)
	for i := range p.extended.Rows {
		p.extended.Set(i, p.net.Inputs(), 1)
	}
	for _, values := range p.values[:len(p.values)-1] {
		vecmath.Map(p.Path, vecmath.Copy, values.Data[values.Rows*values.Stride:], []T{1}, nil, nil)
	}
}

func (p *Pass[T]) newMatrix(rows int) kernels.Matrix[T] { return newRows[T](rows, p.width) }

// newHidden has a matrix for each hidden layer.
func (p *Pass[T]) newHidden() (matrices []kernels.Matrix[T]) {
	for _, layer := range p.net.Hidden() {
		matrices = append(matrices, p.newMatrix(layer.Rows))
	}
	return matrices
}

func (p *Pass[T]) newValuesAndDeltas(top kernels.Matrix[T]) (values, deltas []kernels.Matrix[T]) {
	layers, rows := p.net.Layers, 0
	for l, layer := range p.net.Hidden() {
		rows += layers[l+1].Cols + layer.Rows
	}
	rest := p.newMatrix(rows)
	both := make([]kernels.Matrix[T], 2*len(layers))
	values, deltas = both[:len(layers)], both[len(layers):]
	for l, layer := range p.net.Hidden() {
		// The layer above may have a further input, for its biases.
		values[l], deltas[l] = takeRows(&rest, layer.Rows, layers[l+1].Cols), takeRows(&rest, layer.Rows, layer.Rows)
	}
	values[len(layers)-1], deltas[len(layers)-1] = top, top
	return values, deltas
}

// row is a unit's examples.
func (p *Pass[T]) row(m kernels.Matrix[T], j int) []T { return m.Data[j*m.Stride:][:p.n] }

// through multiplies each row of x by a derivative of the activation, at a hidden layer's units.
func (p *Pass[T]) through(derivative func(p asm.Path, x, inputs, values []T), x kernels.Matrix[T], layer int) {
	var inputs []T
	for j := range x.Rows {
		if p.inputs != nil {
			inputs = p.row(p.inputs[layer], j)
		}
		derivative(p.Path, p.row(x, j), inputs, p.row(p.values[layer], j))
	}
}

// input is a layer's input, with a row for each unit below it.
func (p *Pass[T]) input(layer int) gemm.View[T] {
	if layer == 0 {
		return transposed(view(p.x))
	}
	return view(p.values[layer-1])
}

func (p *Pass[T]) weights(w []T, layer int) gemm.View[T] { return view(Matrix(p.net.Layers[layer], w)) }

func view[T kernels.Float](m kernels.Matrix[T]) gemm.View[T] {
	return gemm.View[T]{Data: m.Data, RowStride: m.Stride, ColStride: 1}
}

func transposed[T kernels.Float](v gemm.View[T]) gemm.View[T] {
	return gemm.View[T]{Data: v.Data, RowStride: v.ColStride, ColStride: v.RowStride}
}

// rowsPerBand is how many rows of a product take some hundredths of a second.
func (p *Pass[T]) rowsPerBand(product *gemm.Product[T]) int {
	const threadsWorth = 128
	terms := asm.Paths[p.Path].ThreadWork / asm.SizeOf[T]() * threadsWorth
	return max(1, terms/product.N/product.K)
}

// multiply runs a product by bands of rows, so that it can be cancelled.
func (p *Pass[T]) multiply(ctx context.Context, product *gemm.Product[T]) {
	for left, rows := product.M, p.rowsPerBand(product); ctx.Err() == nil; left -= rows {
		product.M = min(rows, left)
		if product.Run(p.Path, p.Threads); left <= rows {
			return
		}
		product.A.Data, product.C = product.A.Data[rows*product.A.RowStride:], product.C[rows*product.CStride:]
		if product.Gate != nil {
			product.Gate = product.Gate[rows*product.GateStride:]
		}
	}
}

// Forward computes every layer's values for at most a block of examples.
func (p *Pass[T]) Forward(ctx context.Context, w []T, x kernels.Matrix[T]) {
	p.x, p.n, p.Top.Out.Cols = x, x.Rows, x.Rows
	if p.net.Bias {
		p.x = p.extended
		for i := range x.Rows {
			copy(p.x.Data[i*p.x.Stride:], x.Data[i*x.Stride:][:x.Cols])
		}
	}
	for l, out := range p.values {
		switch {
		case l == len(p.values)-1:
			p.forwardLayer(ctx, out, w, l, gemm.Identity)
		case p.inputs == nil:
			p.forwardLayer(ctx, out, w, l, p.net.Activation.Fused)
		default:
			p.forwardLayer(ctx, p.inputs[l], w, l, gemm.Identity)
			for j := range out.Rows {
				p.sigma.Value(p.Path, p.row(out, j), p.row(p.inputs[l], j))
			}
		}
	}
}

func (p *Pass[T]) forwardLayer(ctx context.Context, out kernels.Matrix[T], w []T, layer int, activation gemm.Activation) {
	p.multiply(ctx, &gemm.Product[T]{
		M: out.Rows, N: p.n, K: p.net.Layers[layer].Cols, A: p.weights(w, layer), B: p.input(layer),
		C: out.Data, CStride: out.Stride, Epilogue: gemm.Epilogue[T]{Alpha: 1, Bias: p.negativeZeros, Activation: activation},
	})
}
