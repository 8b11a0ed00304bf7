package kernels

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/internal/option"
)

// Linear sets y = x·wᵀ + bias. x has a row for each example and w a row for each
// output, as in PyTorch; bias has an element for each output, or is nil.
func Linear[T Float](y, x, w Matrix[T], bias []T, opts ...Option) {
	linear("Linear", &y, &x, &w, bias, false, opts)
}

// LinearReLU sets y = relu(x·wᵀ + bias) in one pass, with the arguments of
// [Linear]. relu(z) is 0 if z < 0, else z, so NaN stays NaN.
func LinearReLU[T Float](y, x, w Matrix[T], bias []T, opts ...Option) {
	linear("LinearReLU", &y, &x, &w, bias, true, opts)
}

func linear[T Float](c caller, y, x, w *Matrix[T], bias []T, relu bool, opts []Option) {
	m, n, k := x.Rows, w.Rows, x.Cols
	usual := y.is(m, n) && x.is(m, k) && w.is(n, k) && (bias == nil || len(bias) == n) &&
		layout.Apart(y.Data, x.Data) && layout.Apart(y.Data, w.Data) && layout.Apart(y.Data, bias)
	if !usual {
		check(c, 1, expect("y", y, m, n), expect("x", x, m, k), expect("w", w, n, k), vector(c, "bias", bias, n))
	}
	path, threads := option.Resolve(opts)
	if usual && gemm.IsSmall[T](m, n, k) {
		var b asm.Block[T]
		setLayer(&b, y, x, bias, relu)
		b.W, b.WRow = &w.Data[0], w.Stride
		if gemm.RunSmall(path, &b, nil) {
			return
		}
	}
	var p gemm.Product[T]
	setOutput(&p, y, k)
	setView(&p.A, x, NoTrans)
	setView(&p.B, w, Trans)
	p.Bias, p.Clamp = bias, relu
	p.Run(path, threads)
}

// setLayer describes all of a small layer but its weights.
func setLayer[T Float](b *asm.Block[T], y, x *Matrix[T], bias []T, relu bool) {
	b.Rows, b.Cols, b.Depth = y.Rows, y.Cols, x.Cols
	b.A, b.ARow = unsafe.SliceData(x.Data), x.Stride
	b.C, b.CRow = unsafe.SliceData(y.Data), y.Stride
	b.Start = unsafe.SliceData(bias)
	if !relu {
		b.Floor = T(math.Inf(-1))
	}
}
