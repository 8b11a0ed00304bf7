package kernels

import (
	"fmt"
	"math"

	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/option"
)

// Softmax sets each row of y to e^x divided by the row's sum of these. y may be x.
//
// -Inf masks an element, which becomes 0, and a row that is wholly masked becomes all
// zeros. A row with a NaN or +Inf becomes all NaN. No finite row overflows.
func Softmax[T Float](y, x Matrix[T], opts ...Option) {
	checkMatrix("Softmax", "y", &y, "x", &x)
	if !x.empty() {
		path, _ := option.Resolve(opts)
		vecmath.Softmax(path, y.unchecked(), x.unchecked())
	}
}

// SoftmaxGrad sets each row of dx to y·(dy - Σ y·dy): the gradient at the input of
// [Softmax], from its output y and the gradient dy at that. dx may be dy or y.
func SoftmaxGrad[T Float](dx, dy, y Matrix[T], opts ...Option) {
	checkMatrix("SoftmaxGrad", "dx", &dx, "dy", &dy)
	checkMatrix("SoftmaxGrad", "dx", &dx, "y", &y)
	if !y.empty() {
		path, _ := option.Resolve(opts)
		vecmath.SoftmaxGrad(path, dx.unchecked(), dy.unchecked(), y.unchecked())
	}
}

// CrossEntropy is the mean over the rows i of -ln softmax(x[i])[labels[i]]. x holds
// logits, and each label is the number of a column. A row with a negative label is padding: it
// is not read, and does not count in the mean.
//
// It is +Inf if a label's own logit is masked by -Inf, and NaN if no row counts, or one
// that does has a NaN or +Inf.
func CrossEntropy[T Float](x Matrix[T], labels []int, opts ...Option) T {
	check("CrossEntropy", 0, expect("x", &x, x.Rows, x.Cols))
	return crossEntropy("CrossEntropy", nil, &x, labels, opts)
}

// CrossEntropyGrad returns [CrossEntropy], and sets dx to its gradient: softmax(x), less 1
// at each label, divided by the number of rows that count. The other rows get 0. dx may be x.
func CrossEntropyGrad[T Float](dx, x Matrix[T], labels []int, opts ...Option) T {
	checkMatrix("CrossEntropyGrad", "dx", &dx, "x", &x)
	return crossEntropy("CrossEntropyGrad", &dx, &x, labels, opts)
}

func crossEntropy[T Float](c caller, dx, x *Matrix[T], labels []int, opts []Option) T {
	if len(labels) != x.Rows {
		failLength(c, "labels", len(labels), x.Rows)
	}
	for i, label := range labels {
		if label >= x.Cols {
			c.fail(fmt.Sprintf("labels[%d] is %d, but x has %d columns", i, label, x.Cols))
		}
	}
	if x.empty() {
		return T(math.NaN())
	}
	path, _ := option.Resolve(opts)
	return vecmath.CrossEntropy(path, dx.unchecked(), x.unchecked(), labels)
}
