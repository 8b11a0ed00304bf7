package kernels

import (
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/option"
)

// Softmax sets each row of y to e^x divided by the row's sum of these. y may be x.
//
// -Inf masks an element, which becomes 0, and a row that is wholly masked becomes all
// zeros. A row with a NaN or +Inf becomes all NaN. No finite row overflows.
func Softmax[T Float](y, x Matrix[T], opts ...Option) {
	checkMatrix("Softmax", "y", &y, "x", &x)
	if x.empty() {
		return
	}
	path, limit := option.Resolve(opts)
	if threads := threadsFor(limit, x.Rows*x.Cols); threads > 1 {
		y, x := y, x
		spread(threads, x.Rows, x.Cols, func(i, j int) { vecmath.Softmax(path, y.rows(i, j), x.rows(i, j)) })
		return
	}
	vecmath.Softmax(path, y.unchecked(), x.unchecked())
}

// SoftmaxGrad sets each row of dx to y·(dy - Σ y·dy): the gradient at the input of
// [Softmax], from its output y and the gradient dy at that. dx may be dy or y.
func SoftmaxGrad[T Float](dx, dy, y Matrix[T], opts ...Option) {
	checkMatrix("SoftmaxGrad", "dx", &dx, "dy", &dy)
	checkMatrix("SoftmaxGrad", "dx", &dx, "y", &y)
	if y.empty() {
		return
	}
	path, limit := option.Resolve(opts)
	if threads := threadsFor(limit, y.Rows*y.Cols); threads > 1 {
		dx, dy, y := dx, dy, y
		spread(threads, y.Rows, y.Cols, func(i, j int) {
			vecmath.SoftmaxGrad(path, dx.rows(i, j), dy.rows(i, j), y.rows(i, j))
		})
		return
	}
	vecmath.SoftmaxGrad(path, dx.unchecked(), dy.unchecked(), y.unchecked())
}

// CrossEntropy is the mean over the rows i of -ln softmax(x[i])[labels[i]]. x holds
// logits, and each label is the number of a column. A row with a negative label is padding: it
// is not read, and does not count in the mean.
//
// It is +Inf if a label's own logit is masked by -Inf, and NaN if no row counts, or one
// that does has a NaN or +Inf.
func CrossEntropy[T Float](x Matrix[T], labels []int, opts ...Option) T {
	check("CrossEntropy", 0, expect("x", &x, x.Rows, x.Cols))
	return crossEntropy("CrossEntropy", &Matrix[T]{}, &x, labels, opts)
}

// CrossEntropyGrad returns [CrossEntropy], and sets dx to its gradient: softmax(x), less 1
// at each label, divided by the number of rows that count. The other rows get 0. dx may be x.
func CrossEntropyGrad[T Float](dx, x Matrix[T], labels []int, opts ...Option) T {
	checkMatrix("CrossEntropyGrad", "dx", &dx, "x", &x)
	return crossEntropy("CrossEntropyGrad", &dx, &x, labels, opts)
}

// crossEntropy takes a dx without Data if no gradient is wanted.
func crossEntropy[T Float](c caller, dx, x *Matrix[T], labels []int, opts []Option) T {
	if len(labels) != x.Rows {
		failLength(c, "labels", len(labels), x.Rows)
	}
	counted := 0
	for i, label := range labels {
		if label >= x.Cols {
			c.fail(fmt.Sprintf("labels[%d] is %d, but x has %d columns", i, label, x.Cols))
		}
		if label >= 0 {
			counted++
		}
	}
	if x.empty() {
		return T(math.NaN())
	}
	path, limit := option.Resolve(opts)
	if threads := threadsFor(limit, x.Rows*x.Cols); threads > 1 {
		dx, x, labels, counted, losses := *dx, *x, slices.Clone(labels), counted, make([]float64, x.Rows)
		spread(threads, x.Rows, x.Cols, func(i, j int) {
			vecmath.CrossEntropy(path, losses[i:], dx.rows(i, j), x.rows(i, j), labels[i:], counted)
		})
		total := 0.0
		for _, loss := range losses {
			total += loss
		}
		return T(total / float64(counted))
	}
	return T(vecmath.CrossEntropy(path, nil, dx.unchecked(), x.unchecked(), labels, counted) / float64(counted))
}
