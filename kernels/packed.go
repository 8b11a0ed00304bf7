package kernels

import (
	"slices"

	"github.com/basin/basin/internal/gemm"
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
	checkMatrix("Pack", "w", &w)
	checkVector("Pack", "bias", bias, w.Rows)
	path, _ := resolve(opts)
	return &Packed[T]{
		inputs: w.Cols, outputs: w.Rows,
		weights: gemm.Pack(path, view(&w, Trans), w.Cols, w.Rows),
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
	yAt, xAt := checkMatrix(c, "y", y), checkMatrix(c, "x", x)
	checkShape(c, "x", x, x.Rows, p.inputs)
	checkShape(c, "y", y, x.Rows, p.outputs)
	c.checkApart("y", yAt, "x", xAt)

	var product gemm.Product[T]
	setLayer(&product, y, x, p.bias, relu)
	product.Packed = p.weights
	product.Run(resolve(opts))
}
