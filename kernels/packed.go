package kernels

import (
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/internal/option"
)

// Packed is a layer's weights and bias in the order that the kernels read them.
// It never changes, serves every [ISA], and is safe for concurrent use.
type Packed[T Float] struct {
	inputs, outputs int
	weights         *gemm.Packed[T]
	bias            []T
	path            asm.Path // whose panels the weights are in
}

// Pack copies the w and bias of [Linear]. That pays when they are used many
// times, most of all on few rows at a time. The results keep the same bits.
func Pack[T Float](w Matrix[T], bias []T, opts ...Option) *Packed[T] {
	check("Pack", 0, expect("w", &w, w.Rows, w.Cols), vector("Pack", "bias", bias, w.Rows))
	var b gemm.View[T]
	setView(&b, &w, Trans)
	path, _ := option.Resolve(opts)
	return &Packed[T]{
		inputs: w.Cols, outputs: w.Rows,
		weights: gemm.Pack(path, b, w.Cols, w.Rows),
		bias:    slices.Clone(bias),
		path:    path,
	}
}

// Linear sets y = x·wᵀ + bias.
func (p *Packed[T]) Linear(y, x Matrix[T], opts ...Option) {
	p.linear(&y, &x, false, opts)
}

// LinearReLU sets y = relu(x·wᵀ + bias) in one pass.
func (p *Packed[T]) LinearReLU(y, x Matrix[T], opts ...Option) {
	p.linear(&y, &x, true, opts)
}

// linear has the branches of the function [linear].
func (p *Packed[T]) linear(y, x *Matrix[T], relu bool, opts []Option) {
	path, threads := option.Resolve(opts)
	switch m, n, k := x.Rows, p.outputs, p.inputs; {
	case !y.is(m, n) || !x.is(m, k) || !layout.Apart(y.Data, x.Data):
		p.checkedLinear(y, x, relu, path, threads)
	case !gemm.IsSmall[T](m, n, k):
		p.anyLinear(y, x, relu, path, threads)
	case k <= gemm.Chain && path == p.path && gemm.SuitsOneCall[T](path, m, n, k):
		panels, width := p.weights.Panels()
		asm.PackedLayer(path, y.unchecked(), x.unchecked(), panels, width, gemm.BiasOrZeros(p.bias), floor[T](relu))
	default:
		gemm.RunSmall(path, y.unchecked(), x.unchecked(), nil, p.weights, gemm.BiasOrZeros(p.bias), floor[T](relu))
	}
}

func (p *Packed[T]) checkedLinear(y, x *Matrix[T], relu bool, path asm.Path, threads int) {
	c := caller("Packed.Linear")
	if relu {
		c = "Packed.LinearReLU"
	}
	check(c, 1, expect("y", y, x.Rows, p.outputs), expect("x", x, x.Rows, p.inputs))
	p.anyLinear(y, x, relu, path, threads)
}

func (p *Packed[T]) anyLinear(y, x *Matrix[T], relu bool, path asm.Path, threads int) {
	var product gemm.Product[T]
	setOutput(&product, y, p.inputs)
	setView(&product.A, x, NoTrans)
	product.Packed, product.Bias, product.Clamp = p.weights, p.bias, relu
	product.Run(path, threads)
}
