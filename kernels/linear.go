package kernels

import (
	"math"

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
	linear(&y, &x, &w, bias, false, opts)
}

// LinearReLU sets y = relu(x·wᵀ + bias) in one pass, with the arguments of
// [Linear]. relu(z) is 0 if z < 0, else z, so NaN stays NaN.
//
//go:noinline
func LinearReLU[T Float](y, x, w Matrix[T], bias []T, opts ...Option) {
	linear(&y, &x, &w, bias, true, opts)
}

// linear's callers are kept from being inlined, which would copy each matrix twice.
func linear[T Float](y, x, w *Matrix[T], bias []T, relu bool, opts []Option) {
	path, threads := option.Resolve(opts)
	usual := isUsualLayer(y, x, w, bias)
	switch m, n, k := y.Rows, y.Cols, x.Cols; {
	case !usual:
		checkedLinear(y, x, w, bias, relu, path, threads)
	case !gemm.IsSmall[T](m, n, k):
		anyLinear(y, x, w, bias, relu, path, threads)
	case k <= asm.ShallowTerms && gemm.SuitsOneCall[T](path, m, n, k):
		asm.ShallowLayer(path, y.unchecked(), x.unchecked(), w.unchecked(), gemm.BiasOrZeros(bias), floor[T](relu))
	case !gemm.RunSmall(path, y.unchecked(), x.unchecked(), w.unchecked(), nil, gemm.BiasOrZeros(bias), floor[T](relu)):
		anyLinear(y, x, w, bias, relu, path, threads)
	}
}

// isUsualLayer is a function of its own so that its values stay in registers.
func isUsualLayer[T Float](y, x, w *Matrix[T], bias []T) bool {
	m, n, k := y.Rows, y.Cols, x.Cols
	if !y.is(m, n) || !x.is(m, k) || !w.is(n, k) || bias != nil && len(bias) != n {
		return false
	}
	return layout.Apart(y.Data, x.Data) && layout.Apart(y.Data, w.Data) && layout.Apart(y.Data, bias)
}

func checkedLinear[T Float](y, x, w *Matrix[T], bias []T, relu bool, path asm.Path, threads int) {
	c, m, n, k := caller("Linear"), x.Rows, w.Rows, x.Cols
	if relu {
		c = "LinearReLU"
	}
	check(c, 1, expect("y", y, m, n), expect("x", x, m, k), expect("w", w, n, k), vector(c, "bias", bias, n))
	anyLinear(y, x, w, bias, relu, path, threads)
}

func anyLinear[T Float](y, x, w *Matrix[T], bias []T, relu bool, path asm.Path, threads int) {
	var p gemm.Product[T]
	setOutput(&p, y, x.Cols)
	setView(&p.A, x, NoTrans)
	setView(&p.B, w, Trans)
	p.Bias, p.Clamp = bias, relu
	p.Run(path, threads)
}

var minusInfinity = math.Inf(-1)

// floor is the clamp that makes a layer's activation ReLU, or the identity.
func floor[T Float](relu bool) T {
	if relu {
		return 0
	}
	return T(minusInfinity)
}

func (m *Matrix[T]) unchecked() *asm.Matrix[T] { return (*asm.Matrix[T])(m) }
