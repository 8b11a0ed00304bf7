package sgd

import (
	"context"

	"github.com/basin/basin/kernels"
)

// objectiveGradient is the gradienter of the caller's own function.
type objectiveGradient[T kernels.Float] struct {
	objective Objective[T]
	w, grad   []T
}

func (o objectiveGradient[T]) compute(context.Context) { o.objective.Evaluate(o.w, o.grad) }

// denseGradient is the gradienter of one replica of any network.
type denseGradient[T kernels.Float] struct {
	*plan[T]
	dense   *dense[T]
	w, grad []T
	data    Data[T]

	batches  *reader[int] // nil unless the law draws minibatches
	gathered Data[T]      // a block of one
	emphases *reader[T]   // nil unless the noise is matched
}

func newDenseGradient[T kernels.Float](ctx context.Context, p *plan[T], replica int, w, grad []T) (*denseGradient[T], error) {
	data, err := p.examples(ctx, replica)
	if err != nil {
		return nil, err
	}
	g := &denseGradient[T]{
		plan: p, w: w, grad: grad, data: data,
		dense: newDense[T](p.Network, p.loss, p.examplesPerStep(), p.machine),
	}
	if p.law.batch > 0 {
		g.batches = p.batches(replica)
		g.gathered = newData[T](min(p.law.batch, blockSize), data.X.Cols, data.Y.Cols)
	}
	if p.law.matched > 0 {
		g.emphases = p.emphases(replica)
	}
	return g, nil
}

func (g *denseGradient[T]) compute(ctx context.Context) {
	var rows []int
	var emphasis []T
	if g.batches != nil {
		rows = g.batches.next()
	}
	if g.emphases != nil {
		emphasis = g.emphases.next()
	}
	n := g.examplesPerStep()
	for i := 0; i < n && ctx.Err() == nil; i += blockSize {
		end := min(i+blockSize, n)
		var block Data[T]
		if rows != nil {
			block = g.gathered.slice(0, end-i)
			block.gather(g.data, rows[i:end])
		} else {
			block = g.data.slice(i, end)
		}
		g.dense.forward(ctx, g.w, block.X)
		g.dense.score(block.Y, nil)
		if emphasis != nil {
			g.dense.scaleSlopes(emphasis[i:end])
		}
		g.dense.accumulate(ctx, g.grad, g.w, g.share(), i == 0, end == n)
	}
}
