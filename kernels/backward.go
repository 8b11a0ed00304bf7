package kernels

import "github.com/basin/basin/internal/gemm"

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
	dxAt, dyAt, wAt := checkMatrix(c, "dx", dx), checkMatrix(c, "dy", dy), checkMatrix(c, "w", w)
	checkShape(c, "w", w, dy.Cols, w.Cols)
	checkShape(c, "dx", dx, dy.Rows, w.Cols)
	c.checkApart("dx", dxAt, "dy", dyAt)
	c.checkApart("dx", dxAt, "w", wAt)

	p := gemm.Product[T]{
		M: dx.Rows, N: dx.Cols, K: dy.Cols, A: view(dy, NoTrans), B: view(w, NoTrans),
		C: dx.Data, CStride: dx.Stride, Alpha: 1,
	}
	if x != nil {
		xAt := checkMatrix(c, "x", x)
		checkShape(c, "x", x, dx.Rows, dx.Cols)
		c.checkApart("dx", dxAt, "x", xAt)
		p.Gate, p.GateStride = x.Data, x.Stride
	}
	p.Run(resolve(opts))
}

// WeightGrad sets dw = dyᵀ·x and dbias to the sum of dy's rows: the gradients of
// a layer's weights and bias, from its input x and the gradient dy at its
// x·wᵀ + bias. dbias may be nil. To add to dw or to scale it, use [Gemm].
func WeightGrad[T Float](dw Matrix[T], dbias []T, dy, x Matrix[T], opts ...Option) {
	const c caller = "WeightGrad"
	dwAt, dyAt, xAt := checkMatrix(c, "dw", &dw), checkMatrix(c, "dy", &dy), checkMatrix(c, "x", &x)
	checkShape(c, "x", &x, dy.Rows, x.Cols)
	checkShape(c, "dw", &dw, dy.Cols, x.Cols)
	dbiasAt := checkVector(c, "dbias", dbias, dy.Cols)
	c.checkApart("dw", dwAt, "dy", dyAt)
	c.checkApart("dw", dwAt, "x", xAt)
	c.checkApart("dbias", dbiasAt, "dw", dwAt)
	c.checkApart("dbias", dbiasAt, "dy", dyAt)
	c.checkApart("dbias", dbiasAt, "x", xAt)

	path, threads := resolve(opts)
	p := gemm.Product[T]{
		M: dw.Rows, N: dw.Cols, K: dy.Rows, A: view(&dy, Trans), B: view(&x, NoTrans),
		C: dw.Data, CStride: dw.Stride, Alpha: 1,
	}
	p.Run(path, threads)

	// The sum of the rows is a row of ones times dy.
	p.M, p.N, p.A, p.B, p.C = 1, len(dbias), gemm.Ones[T](), view(&dy, NoTrans), dbias
	p.Run(path, threads)
}
