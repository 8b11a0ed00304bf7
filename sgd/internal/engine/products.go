package engine

import (
	"context"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/machine"
	"github.com/basin/basin/sgd/internal/mlp"
)

// products is the engine of kind [Products].
type products[T kernels.Float] struct {
	*Problem[T]
	replica  Replica[T]
	pass     *mlp.Pass[T]
	w, grad  []T
	gathered mlp.Examples[T] // a block of a minibatch
}

func newProducts[T kernels.Float](p *Problem[T], m machine.Machine, r Replica[T], w, grad []T) *products[T] {
	return &products[T]{
		Problem: p, replica: r, w: w, grad: grad, pass: mlp.NewPass[T](p.Net, p.Loss, p.perStep(), m),
		gathered: mlp.NewExamples[T](min(p.Batch, mlp.BlockSize), r.X.Cols, r.Y.Cols),
	}
}

func (e *products[T]) Gradient(ctx context.Context) {
	importances := e.replica.Fixed
	if e.replica.Importances != nil {
		importances = e.replica.Importances.Next(e.N)
	}
	n := e.perStep()
	for i := 0; i < n && ctx.Err() == nil; i += mlp.BlockSize {
		end := min(i+mlp.BlockSize, n)
		block := e.block(i, end)
		e.pass.Forward(ctx, e.w, block.X)
		e.pass.Top.Score(block.Y)
		if importances != nil {
			e.pass.Top.Scale(importances[i:end])
		}
		e.pass.Accumulate(ctx, e.grad, e.w, e.share(), i == 0, end == n)
	}
}

// block is the step's examples from i to end-1.
func (e *products[T]) block(i, end int) mlp.Examples[T] {
	if e.replica.Rows == nil {
		return e.replica.Slice(i, end)
	}
	n := end - i
	for done := 0; done < n; {
		rows := e.replica.Rows.Next(n - done)
		e.gathered.Slice(done, n).Gather(e.replica.Examples, rows)
		done += len(rows)
	}
	return e.gathered.Slice(0, n)
}

func (*products[T]) Release() {}
