package kernels

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/internal/option"
)

// Linear sets y = x·wᵀ + bias. x has a row for each example and w a row for each
// output, as in PyTorch; bias has an element for each output, or is nil.
//
//go:noinline
func Linear[T Float](y, x, w Matrix[T], bias []T, opts ...Option) {
	path, threads := prepareLayer("Linear", &y, &x, &w, bias, opts)
	gemm.Layer(path, threads, y.unchecked(), x.unchecked(), w.unchecked(), bias, gemm.Identity)
}

// LinearReLU sets y = relu(x·wᵀ + bias) in one pass, with the arguments of
// [Linear]. relu(z) is 0 if z < 0, else z, so NaN stays NaN.
//
//go:noinline
func LinearReLU[T Float](y, x, w Matrix[T], bias []T, opts ...Option) {
	path, threads := prepareLayer("LinearReLU", &y, &x, &w, bias, opts)
	gemm.Layer(path, threads, y.unchecked(), x.unchecked(), w.unchecked(), bias, gemm.ReLU)
}

// LinearActivate sets y = a(x·wᵀ + bias), with the bits of [Linear] and then [Activate].
// It activates each part of y while that is in the cache.
//
//go:noinline
func LinearActivate[T Float](y, x, w Matrix[T], bias []T, a Activation, opts ...Option) {
	a.check("LinearActivate")
	path, threads := prepareLayer("LinearActivate", &y, &x, &w, bias, opts)
	gemm.Layer(path, threads, y.unchecked(), x.unchecked(), w.unchecked(), bias, activations[a].fused)
}

// prepareLayer checks a call and resolves its options. Its callers are kept from being
// inlined, which would copy each matrix twice.
func prepareLayer[T Float](c caller, y, x, w *Matrix[T], bias []T, opts []Option) (path asm.Path, threads int) {
	m, n, k := y.Rows, y.Cols, x.Cols
	usual := y.is(m, n) && x.is(m, k) && w.is(n, k) && (bias == nil || len(bias) == n) &&
		layout.Apart(y.Data, x.Data) && layout.Apart(y.Data, w.Data) && layout.Apart(y.Data, bias)
	if !usual {
		checkLayer(c, y, x, w, bias)
	}
	return option.Resolve(opts)
}

func checkLayer[T Float](c caller, y, x, w *Matrix[T], bias []T) {
	blameTransposed(c, "w", w, y.Rows == x.Rows, y.Cols, x.Cols)
	blameTransposed(c, "x", x, y.Cols == w.Rows, y.Rows, w.Cols)
	m, n, k := x.Rows, w.Rows, x.Cols
	check(c, 1, expect("y", y, m, n), expect("x", x, m, k), expect("w", w, n, k), vector(c, "bias", bias, n))
}

func (m *Matrix[T]) unchecked() *asm.Matrix[T] { return (*asm.Matrix[T])(m) }
