package sgd

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/kernels"
)

// An Objective is a differentiable function of Dim weights.
type Objective[T kernels.Float] interface {
	Dim() int
	// Evaluate returns the value at w and, unless grad is nil, overwrites grad
	// with the gradient. It must not change w, and is called concurrently.
	Evaluate(w, grad []T) float64
}

// A Risk is the [Objective] that is a network's mean loss over some examples.
// It is safe for concurrent use.
type Risk[T kernels.Float] struct {
	net     Network
	loss    loss
	data    Data[T]
	machine machine
	scratch sync.Pool
}

// NewRisk checks the data, which it does not copy. The options apply to the
// risk's methods; an [Ensemble] runs it with its own.
func NewRisk[T kernels.Float](n Network, d Data[T], opts ...kernels.Option) (*Risk[T], error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	m := resolve(opts)
	if err := d.check(n, m.path); err != nil {
		return nil, err
	}
	n.Widths = slices.Clone(n.Widths)
	return &Risk[T]{net: n, loss: newLoss(n, 0), data: d, machine: m}, nil
}

// Dim is the number of weights.
func (r *Risk[T]) Dim() int { return r.net.Dim() }

// Evaluate returns the mean loss and, unless grad is nil, its gradient: the very
// one that an [Ensemble] steps along. grad must not overlap w.
func (r *Risk[T]) Evaluate(w, grad []T) float64 {
	value, _ := r.EvaluateContext(context.Background(), w, grad)
	return value
}

// EvaluateContext is [Risk.Evaluate] for large risks: if ctx ends, it returns its
// error promptly, and leaves grad unfinished.
func (r *Risk[T]) EvaluateContext(ctx context.Context, w, grad []T) (float64, error) {
	must(r.net.checkWeights("w", len(w)))
	if grad != nil {
		must(r.net.checkWeights("grad", len(grad)))
		if !layout.Apart(grad, w) {
			panic("sgd: grad overlaps w")
		}
	}
	d, n := r.dense(), r.data.X.Rows
	defer r.scratch.Put(d)
	sum := 0.0
	for i := 0; i < n && ctx.Err() == nil; i += blockSize {
		block := r.data.slice(i, min(i+blockSize, n))
		d.forward(ctx, w, block.X)
		d.score(block.Y, &sum)
		if grad != nil {
			d.accumulate(ctx, grad, w, T(r.loss.gain/float64(n)), i == 0, i+blockSize >= n)
		}
	}
	return r.loss.mean(sum, n), context.Cause(ctx)
}

func (r *Risk[T]) dense() *dense[T] {
	if d, ok := r.scratch.Get().(*dense[T]); ok {
		return d
	}
	return newDense[T](r.net, r.loss, r.data.X.Rows, r.machine)
}

// ExampleGradients has the gradient of each example's loss in a row.
func (r *Risk[T]) ExampleGradients(w []T) kernels.Matrix[T] {
	must(r.net.checkWeights("w", len(w)))
	d, n := r.dense(), r.data.X.Rows
	defer r.scratch.Put(d)
	gradients := kernels.NewMatrix[T](n, len(w))
	for i := 0; i < n; i += blockSize {
		block := r.data.slice(i, min(i+blockSize, n))
		d.forward(context.Background(), w, block.X)
		d.score(block.Y, nil)
		d.outerProducts(context.Background(), gradients.Slice(i, n, 0, len(w)), w, T(r.loss.gain))
	}
	return gradients
}

// Predict has f(x) for each row of x: the logits, under [CrossEntropy].
func Predict[T kernels.Float](n Network, w []T, x kernels.Matrix[T], opts ...kernels.Option) kernels.Matrix[T] {
	checkCall(n, w, x)
	return predict(context.Background(), n, w, x, opts)
}

func predict[T kernels.Float](ctx context.Context, n Network, w []T, x kernels.Matrix[T], opts []kernels.Option) kernels.Matrix[T] {
	y := kernels.NewMatrix[T](x.Rows, n.outputs())
	forEachBlock(ctx, n, w, x, opts, func(d *dense[T], first int) {
		for j := range y.Cols {
			for i, f := range d.top().Row(j) {
				y.Data[(first+i)*y.Stride+j] = f
			}
		}
	})
	return y
}

// Jacobian has the gradient of f(x) with respect to w for each row of x. It
// panics unless the network has one output.
func Jacobian[T kernels.Float](n Network, w []T, x kernels.Matrix[T], opts ...kernels.Option) kernels.Matrix[T] {
	checkCall(n, w, x)
	if n.outputs() != 1 {
		panic(fmt.Sprintf("sgd: a Jacobian needs one output, and Widths is %v", n.Widths))
	}
	jacobian := kernels.NewMatrix[T](x.Rows, len(w))
	forEachBlock(context.Background(), n, w, x, opts, func(d *dense[T], first int) {
		slopes := d.top().Row(0)
		for i := range slopes {
			slopes[i] = 1
		}
		d.outerProducts(context.Background(), jacobian.Slice(first, x.Rows, 0, len(w)), w, 1)
	})
	return jacobian
}

func checkCall[T kernels.Float](n Network, w []T, x kernels.Matrix[T]) {
	must(n.checkWeights("w", len(w)))
	must(checkInputs(n, "x", x))
}

// forEachBlock calls visit after the forward pass of each block of x.
func forEachBlock[T kernels.Float](ctx context.Context, n Network, w []T, x kernels.Matrix[T], opts []kernels.Option, visit func(d *dense[T], first int)) {
	d := newDense[T](n, loss{}, x.Rows, resolve(opts))
	for i := 0; i < x.Rows && ctx.Err() == nil; i += blockSize {
		d.forward(ctx, w, x.Slice(i, min(i+blockSize, x.Rows), 0, x.Cols))
		visit(d, i)
	}
}
