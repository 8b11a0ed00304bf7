package sgd

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/machine"
	"github.com/basin/basin/sgd/internal/mlp"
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
	network Network
	net     *mlp.Layout
	loss    mlp.Loss
	data    mlp.Examples[T]
	machine machine.Machine

	passes, curvatures sync.Pool
}

// NewRisk checks the data, which it does not copy. The options apply to the
// risk's methods; an [Ensemble] runs it with its own.
func NewRisk[T kernels.Float](n Network, d Data[T], opts ...kernels.Option) (*Risk[T], error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	m := machine.Of(opts)
	if err := d.check(n, m.Path); err != nil {
		return nil, err
	}
	return &Risk[T]{network: n.clone(), net: n.layout(), loss: n.loss(0), data: d.examples(), machine: m}, nil
}

// Dim is the number of weights.
func (r *Risk[T]) Dim() int { return r.net.Dim }

// Network is the network whose loss this is.
func (r *Risk[T]) Network() Network { return r.network.clone() }

func (r *Risk[T]) checkLength(name string, values []T) error {
	if r == nil || r.net == nil {
		return errors.New("sgd: neither NewRisk nor a Teacher made this Risk")
	}
	if len(values) != r.net.Dim {
		return fmt.Errorf("sgd: %s has length %d; the network has %d weights", name, len(values), r.net.Dim)
	}
	return nil
}

// checkGradient is for a gradient that may be nil.
func (r *Risk[T]) checkGradient(w, grad []T) error {
	if err := r.checkLength("w", w); err != nil || grad == nil {
		return err
	}
	if err := r.checkLength("grad", grad); err != nil {
		return err
	}
	if !layout.Apart(grad, w) {
		return errors.New("sgd: grad overlaps w")
	}
	return nil
}

// Evaluate returns the mean loss and, unless grad is nil, its gradient: the very
// one that an [Ensemble] steps along. grad must not overlap w.
func (r *Risk[T]) Evaluate(w, grad []T) float64 {
	value, err := r.EvaluateContext(context.Background(), w, grad)
	must(err)
	return value
}

// EvaluateContext is [Risk.Evaluate] for large risks: if ctx ends, it returns its
// error promptly, and leaves grad unfinished. A mistake on which Evaluate panics
// is an error too.
func (r *Risk[T]) EvaluateContext(ctx context.Context, w, grad []T) (float64, error) {
	if err := r.checkGradient(w, grad); err != nil {
		return 0, err
	}
	pass, n := r.pass(), r.data.X.Rows
	defer r.passes.Put(pass)
	sum := 0.0
	for i := 0; i < n && ctx.Err() == nil; i += mlp.BlockSize {
		block := r.data.Block(i)
		pass.Forward(ctx, w, block.X)
		for _, term := range pass.Top.ScoreTerms(block.Y) {
			sum += term
		}
		if grad != nil {
			pass.Accumulate(ctx, grad, w, T(r.loss.Gain/float64(n)), i == 0, i+mlp.BlockSize >= n)
		}
	}
	return r.loss.Mean(sum, n), context.Cause(ctx)
}

func (r *Risk[T]) pass() *mlp.Pass[T] {
	if pass, ok := r.passes.Get().(*mlp.Pass[T]); ok {
		return pass
	}
	return mlp.NewPass[T](r.net, r.loss, r.data.X.Rows, r.machine)
}

// ExampleGradients has the gradient of each example's loss in a row.
func (r *Risk[T]) ExampleGradients(w []T) kernels.Matrix[T] {
	must(r.checkLength("w", w))
	pass, n := r.pass(), r.data.X.Rows
	defer r.passes.Put(pass)
	gradients := kernels.NewMatrix[T](n, len(w))
	for i := 0; i < n; i += mlp.BlockSize {
		block := r.data.Block(i)
		pass.Forward(context.Background(), w, block.X)
		pass.Top.Score(block.Y)
		pass.ExampleGradients(context.Background(), gradients.Slice(i, n, 0, len(w)), w, T(r.loss.Gain))
	}
	return gradients
}
