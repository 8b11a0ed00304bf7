package sgd

import (
	"context"
	"fmt"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/machine"
	"github.com/basin/basin/sgd/internal/mlp"
)

// Predict has f(x) for each row of x: the logits, under [CrossEntropy].
func Predict[T kernels.Float](n Network, w []T, x kernels.Matrix[T], opts ...kernels.Option) kernels.Matrix[T] {
	checkCall(n, w, x)
	return predict(context.Background(), n, w, x, opts)
}

func predict[T kernels.Float](ctx context.Context, n Network, w []T, x kernels.Matrix[T], opts []kernels.Option) kernels.Matrix[T] {
	y := kernels.NewMatrix[T](x.Rows, n.outputs())
	forEachBlock(ctx, n, w, x, opts, func(pass *mlp.Pass[T], first int) {
		for j := range y.Cols {
			for i, f := range pass.Top.Out.Row(j) {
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
	ctx, jacobian := context.Background(), kernels.NewMatrix[T](x.Rows, len(w))
	forEachBlock(ctx, n, w, x, opts, func(pass *mlp.Pass[T], first int) {
		slopes := pass.Top.Out.Row(0)
		for i := range slopes {
			slopes[i] = 1
		}
		pass.ExampleGradients(ctx, jacobian.Slice(first, x.Rows, 0, len(w)), w, 1)
	})
	return jacobian
}

func checkCall[T kernels.Float](n Network, w []T, x kernels.Matrix[T]) {
	must(n.checkWeights("w", len(w)))
	must(checkInputs(n, "x", x))
}

// forEachBlock calls visit after the forward pass of each block of x.
func forEachBlock[T kernels.Float](ctx context.Context, n Network, w []T, x kernels.Matrix[T], opts []kernels.Option, visit func(pass *mlp.Pass[T], first int)) {
	pass := mlp.NewPass[T](n.layout(), n.loss(0), x.Rows, machine.Of(opts))
	for i := 0; i < x.Rows && ctx.Err() == nil; i += mlp.BlockSize {
		pass.Forward(ctx, w, x.Slice(i, min(i+mlp.BlockSize, x.Rows), 0, x.Cols))
		visit(pass, i)
	}
}
