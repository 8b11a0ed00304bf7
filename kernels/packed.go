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
	weights         gemm.Packed[T]
}

// Pack copies the w and bias of [Linear]. That pays when they are used many
// times, most of all on few rows at a time. The results keep the same bits.
func Pack[T Float](w Matrix[T], bias []T, opts ...Option) *Packed[T] {
	return pack("Pack", gemm.Pack[T], w, bias, opts)
}

// PackBFloat16 is [Pack] in half the memory: it rounds each weight to the nearest
// bfloat16, which has 8 significant bits, with ties to even. The results have the bits of
// Pack on the rounded weights. The bias is not rounded.
//
// It is faster than Pack where x has few rows and the weights do not fit in the caches.
func PackBFloat16(w Matrix[float32], bias []float32, opts ...Option) *Packed[float32] {
	return pack("PackBFloat16", gemm.PackBFloat16, w, bias, opts)
}

// PackInt8 is [Pack] in a quarter of the memory, and faster for all but small layers. It rounds w
// to integers, and x in every call, with a scale for every 1024 elements of a row. The integers are
// multiplied and summed exactly. Outliers do not coarsen the rest: those of x take more than 8 bits,
// and those of w stay float32. A row's result has the same bits on every machine and in every
// batch; docs/formats.md defines them, and bounds the error.
//
// A row of zeros gives the bias. A NaN or an infinity in a row of x makes that row of y NaN,
// and one in a row of w that column.
func PackInt8(w Matrix[float32], bias []float32, opts ...Option) *Packed[float32] {
	return pack("PackInt8", gemm.PackInt8, w, bias, opts)
}

func pack[T Float](c caller, format func(asm.Path, asm.Matrix[T]) gemm.Packed[T], w Matrix[T], bias []T, opts []Option) *Packed[T] {
	check(c, 0, expect("w", &w, w.Rows, w.Cols), vector(c, "bias", bias, w.Rows))
	path, _ := option.Resolve(opts)
	p := &Packed[T]{inputs: w.Cols, outputs: w.Rows, weights: format(path, *w.unchecked())}
	p.weights.Bias = slices.Clone(bias)
	return p
}

// Dims is the number of rows and of columns of the packed w.
func (p *Packed[T]) Dims() (outputs, inputs int) { return p.outputs, p.inputs }

// Linear sets y = x·wᵀ + bias.
func (p *Packed[T]) Linear(y, x Matrix[T], opts ...Option) {
	p.linear("Packed.Linear", &y, &x, gemm.Identity, opts)
}

// LinearReLU sets y = relu(x·wᵀ + bias) in one pass.
func (p *Packed[T]) LinearReLU(y, x Matrix[T], opts ...Option) {
	p.linear("Packed.LinearReLU", &y, &x, gemm.ReLU, opts)
}

// LinearActivate sets y = a(x·wᵀ + bias), as the function [LinearActivate] does.
func (p *Packed[T]) LinearActivate(y, x Matrix[T], a Activation, opts ...Option) {
	a.check("Packed.LinearActivate")
	p.linear("Packed.LinearActivate", &y, &x, activations[a].fused, opts)
}

func (p *Packed[T]) linear(c caller, y, x *Matrix[T], a gemm.Activation, opts []Option) {
	if m := x.Rows; !y.is(m, p.outputs) || !x.is(m, p.inputs) || !layout.Apart(y.Data, x.Data) {
		p.check(c, y, x)
	}
	path, threads := option.Resolve(opts)
	p.weights.Layer(path, threads, y.unchecked(), x.unchecked(), a)
}

func (p *Packed[T]) check(c caller, y, x *Matrix[T]) {
	blameTransposed(c, "the packed w", &Matrix[T]{Rows: p.outputs, Cols: p.inputs}, y.Rows == x.Rows, y.Cols, x.Cols)
	blameTransposed(c, "x", x, y.Cols == p.outputs, y.Rows, p.inputs)
	check(c, 1, expect("y", y, x.Rows, p.outputs), expect("x", x, x.Rows, p.inputs))
}
