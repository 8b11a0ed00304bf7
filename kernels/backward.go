package kernels

import (
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/internal/option"
)

// InputGrad sets dx = dy·w: the gradient at a layer's input, from the gradient
// dy at its x·wᵀ + bias.
func InputGrad[T Float](dx, dy, w Matrix[T], opts ...Option) {
	inputGrad("InputGrad", &dx, &dy, &w, nil, opts)
}

// InputGradReLU is [InputGrad] for a layer whose input x came out of a ReLU. It
// goes back through that too, in the same pass: dx is dy·w where x > 0, and 0
// elsewhere. So dx is the dy of the layer before.
func InputGradReLU[T Float](dx, dy, w, x Matrix[T], opts ...Option) {
	inputGrad("InputGradReLU", &dx, &dy, &w, &x, opts)
}

func inputGrad[T Float](c caller, dx, dy, w, x *Matrix[T], opts []Option) {
	m, n, k := dy.Rows, w.Cols, dy.Cols
	usual := dx.is(m, n) && dy.is(m, k) && w.is(k, n) && layout.Apart(dx.Data, dy.Data) && layout.Apart(dx.Data, w.Data)
	if !usual {
		blameTransposed(c, "w", w, dx.Rows == dy.Rows, dy.Cols, dx.Cols)
		blameTransposed(c, "dy", dy, dx.Cols == w.Cols, dx.Rows, w.Rows)
		check(c, 1, expect("dx", dx, m, n), expect("dy", dy, m, k), expect("w", w, k, n))
	}
	var p gemm.Product[T]
	setOutput(&p, dx, k)
	setView(&p.A, dy, NoTrans)
	setView(&p.B, w, NoTrans)
	if x != nil {
		if usual := x.is(m, n) && layout.Apart(dx.Data, x.Data); !usual {
			check(c, 1, expect("dx", dx, m, n), expect("x", x, m, n))
		}
		p.Gate, p.GateStride = x.Data, x.Stride
	}
	p.Run(option.Resolve(opts))
}

// WeightGrad sets dw = dyᵀ·x and dbias to the sum of dy's rows: the gradients of
// a layer's weights and bias, from its input x and the gradient dy at its
// x·wᵀ + bias. dbias may be nil. To add to dw or to scale it, use [Gemm].
func WeightGrad[T Float](dw Matrix[T], dbias []T, dy, x Matrix[T], opts ...Option) {
	const c caller = "WeightGrad"
	m, n, k := dy.Cols, x.Cols, dy.Rows
	usual := dw.is(m, n) && dy.is(k, m) && x.is(k, n) && (dbias == nil || len(dbias) == m) &&
		layout.Apart(dw.Data, dy.Data) && layout.Apart(dw.Data, x.Data) &&
		layout.Apart(dbias, dw.Data) && layout.Apart(dbias, dy.Data) && layout.Apart(dbias, x.Data)
	if !usual {
		blameTransposed(c, "dy", &dy, dw.Cols == x.Cols, x.Rows, dw.Rows)
		blameTransposed(c, "x", &x, dw.Rows == dy.Cols, dy.Rows, dw.Cols)
		check(c, 2, vector(c, "dbias", dbias, m), expect("dw", &dw, m, n), expect("dy", &dy, k, m), expect("x", &x, k, n))
	}
	path, threads := option.Resolve(opts)
	var p gemm.Product[T]
	setOutput(&p, &dw, k)
	setView(&p.A, &dy, Trans)
	setView(&p.B, &x, NoTrans)
	p.Run(path, threads)

	// The sum of the rows is a row of ones times dy.
	p.M, p.N, p.C, p.A = 1, len(dbias), dbias, gemm.Ones[T]()
	setView(&p.B, &dy, NoTrans)
	p.Run(path, threads)
}
