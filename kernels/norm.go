package kernels

import (
	"fmt"
	"math"

	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/option"
)

// LayerNorm sets each row of y to (x - mean)/√(variance + eps)·gain + bias, where the mean
// and the variance are those of x's row, and the variance divides by the row's length.
// gain and bias have an element for each column, or are nil. y may be x.
//
// Every finite row is normalized, whatever its size and its mean. A row becomes all NaN
// if it has a NaN or an infinity, or if it is constant and eps is 0.
func LayerNorm[T Float](y, x Matrix[T], gain, bias []T, eps T, opts ...Option) {
	normalize("LayerNorm", &vecmath.Norm[T]{Centred: true, Gain: gain, Epsilon: eps}, &y, &x, bias, opts)
}

// RMSNorm sets each row of y to x/√(mean(x²) + eps)·gain, with the arguments of [LayerNorm].
// A row becomes all NaN if it has a NaN or an infinity, or if it and eps are 0.
func RMSNorm[T Float](y, x Matrix[T], gain []T, eps T, opts ...Option) {
	normalize("RMSNorm", &vecmath.Norm[T]{Gain: gain, Epsilon: eps}, &y, &x, nil, opts)
}

func normalize[T Float](c caller, n *vecmath.Norm[T], y, x *Matrix[T], bias []T, opts []Option) {
	checkMatrix(c, "y", y, "x", x)
	checkColumns(c, "y", y, "gain", n.Gain)
	checkColumns(c, "y", y, "bias", bias)
	checkNotNegative(c, "eps", float64(n.Epsilon))
	if x.empty() {
		return
	}
	path, limit := option.Resolve(opts)
	if threads := threadsFor(limit, x.Rows*x.Cols); threads > 1 {
		n, y, x := *n, *y, *x
		spread(threads, x.Rows, x.Cols, func(i, j int) { n.Forward(path, y.rows(i, j), x.rows(i, j), bias) })
		return
	}
	n.Forward(path, y.unchecked(), x.unchecked(), bias)
}

// LayerNormGrad sets the gradients of the x, gain and bias of [LayerNorm], from the gradient
// dy at its output. dgain and dbias may be nil. dx may be dy or x.
func LayerNormGrad[T Float](dx Matrix[T], dgain, dbias []T, dy, x Matrix[T], gain []T, eps T, opts ...Option) {
	normGrad("LayerNormGrad", &vecmath.Norm[T]{Centred: true, Gain: gain, Epsilon: eps}, &dx, dgain, dbias, &dy, &x, opts)
}

// RMSNormGrad sets the gradients of the x and gain of [RMSNorm], from the gradient dy at its
// output. dgain may be nil. dx may be dy or x.
func RMSNormGrad[T Float](dx Matrix[T], dgain []T, dy, x Matrix[T], gain []T, eps T, opts ...Option) {
	normGrad("RMSNormGrad", &vecmath.Norm[T]{Gain: gain, Epsilon: eps}, &dx, dgain, nil, &dy, &x, opts)
}

func normGrad[T Float](c caller, n *vecmath.Norm[T], dx *Matrix[T], dgain, dbias []T, dy, x *Matrix[T], opts []Option) {
	checkMatrix(c, "dx", dx, "x", x)
	check(c, 0, expect("dy", dy, x.Rows, x.Cols))
	checkMatrix(c, "dx", dx, "dy", dy)
	checkColumns(c, "dx", dx, "gain", n.Gain)
	rows, cols := x.Rows, x.Cols
	check(c, 2, vector(c, "dgain", dgain, cols), vector(c, "dbias", dbias, cols),
		expect("dx", dx, rows, cols), expect("dy", dy, rows, cols), expect("x", x, rows, cols), vector(c, "gain", n.Gain, cols))
	checkNotNegative(c, "eps", float64(n.Epsilon))
	if x.empty() {
		clear(dgain)
		clear(dbias)
		return
	}
	path, _ := option.Resolve(opts)
	n.Backward(path, dx.unchecked(), dgain, dbias, dy.unchecked(), x.unchecked())
}

func checkNotNegative(c caller, name string, x float64) {
	if !(x >= 0 && x <= math.MaxFloat64) {
		c.fail(fmt.Sprintf("%s is %g, but must be finite and at least 0", name, x))
	}
}
