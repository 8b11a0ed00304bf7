package kernels

import "github.com/basin/basin/internal/gemm"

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
	yAt, xAt, wAt := checkMatrix(c, "y", y), checkMatrix(c, "x", x), checkMatrix(c, "w", w)
	checkShape(c, "w", w, w.Rows, x.Cols)
	checkShape(c, "y", y, x.Rows, w.Rows)
	biasAt := checkVector(c, "bias", bias, w.Rows)
	c.checkApart("y", yAt, "x", xAt)
	c.checkApart("y", yAt, "w", wAt)
	c.checkApart("y", yAt, "bias", biasAt)

	var p gemm.Product[T]
	setLayer(&p, y, x, bias, relu)
	p.B = view(w, Trans)
	p.Run(resolve(opts))
}

// setLayer describes all of a layer but its weights.
func setLayer[T Float](p *gemm.Product[T], y, x *Matrix[T], bias []T, relu bool) {
	p.M, p.N, p.K = y.Rows, y.Cols, x.Cols
	p.A = view(x, NoTrans)
	p.C, p.CStride = y.Data, y.Stride
	p.Alpha, p.Bias, p.Clamp = 1, bias, relu
}
