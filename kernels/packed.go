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
	}
}

// Linear sets y = x·wᵀ + bias.
func (p *Packed[T]) Linear(y, x Matrix[T], opts ...Option) {
	p.linear("Packed.Linear", &y, &x, false, opts)
}

// LinearReLU sets y = relu(x·wᵀ + bias) in one pass.
func (p *Packed[T]) LinearReLU(y, x Matrix[T], opts ...Option) {
	p.linear("Packed.LinearReLU", &y, &x, true, opts)
}

func (p *Packed[T]) linear(c caller, y, x *Matrix[T], relu bool, opts []Option) {
	m, n, k := x.Rows, p.outputs, p.inputs
	usual := y.is(m, n) && x.is(m, k) && layout.Apart(y.Data, x.Data)
	if !usual {
		check(c, 1, expect("y", y, m, n), expect("x", x, m, k))
	}
	path, threads := option.Resolve(opts)
	if usual && gemm.IsSmall[T](m, n, k) {
		var b asm.Block[T]
		setLayer(&b, y, x, p.bias, relu)
		gemm.RunSmall(path, &b, p.weights)
		return
	}
	var product gemm.Product[T]
	setOutput(&product, y, k)
	setView(&product.A, x, NoTrans)
	product.Packed, product.Bias, product.Clamp = p.weights, p.bias, relu
	product.Run(path, threads)
}
