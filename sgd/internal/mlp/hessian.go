package mlp

import (
	"context"
	"slices"

	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/machine"
)

// A Curvature multiplies the Hessian of a block's loss by a direction v, exactly:
// it differentiates both passes along v (Pearlmutter's method). A tangent is such
// a derivative.
type Curvature[T kernels.Float] struct {
	*Pass[T]
	valueTangents, deltaTangents []kernels.Matrix[T]
	// bends has the tangent of each unit's input times σ″/σ′, unless that is 0.
	bends []kernels.Matrix[T]
	spare kernels.Matrix[T] // like the outputs
}

// NewCurvature takes the arguments of [NewPass].
func NewCurvature[T kernels.Float](net *Layout, loss Loss, examples int, m machine.Machine) *Curvature[T] {
	c := &Curvature[T]{Pass: NewPass[T](net, loss, examples, m)}
	c.valueTangents, c.deltaTangents = c.newValuesAndDeltas(c.newMatrix(net.Outputs()))
	c.spare = c.newMatrix(net.Outputs())
	if c.sigma.Curvature != nil {
		c.bends = c.newHidden()
	}
	return c
}

// Multiply sets dst to the Hessian of the examples' mean loss at w, times v.
func (c *Curvature[T]) Multiply(ctx context.Context, dst, w, v []T, examples Examples[T]) {
	if c.net.Frozen != nil {
		v = slices.Clone(v)
		ClearFrozen(c.net, v)
		defer ClearFrozen(c.net, dst)
	}
	clear(dst)
	share := T(c.Top.Loss.Gain / float64(examples.X.Rows))
	for i := 0; i < examples.X.Rows && ctx.Err() == nil; i += BlockSize {
		block := examples.Block(i)
		c.Forward(ctx, w, block.X)
		c.forwardTangents(ctx, w, v)
		c.scoreTangents(block.Y)
		c.backward(ctx, w)
		c.backwardTangents(ctx, w, v)
		for l, delta := range c.deltas {
			product := c.sumOverExamples(dst, l, c.deltaTangents[l], transposed(c.input(l)), share, false)
			c.multiply(ctx, &product)
			if l > 0 {
				product = c.sumOverExamples(dst, l, delta, transposed(view(c.valueTangents[l-1])), share, false)
				c.multiply(ctx, &product)
			}
		}
	}
}

// addProduct sets dst to keep·dst + a·b, for so many terms.
func (c *Curvature[T]) addProduct(ctx context.Context, dst kernels.Matrix[T], keep T, a, b gemm.View[T], terms int) {
	c.multiply(ctx, &gemm.Product[T]{
		M: dst.Rows, N: c.n, K: terms, A: a, B: b, C: dst.Data, CStride: dst.Stride, Epilogue: gemm.Epilogue[T]{Alpha: 1, Beta: keep},
	})
}

func (c *Curvature[T]) forwardTangents(ctx context.Context, w, v []T) {
	for l, out := range c.valueTangents {
		terms := c.net.Layers[l].Cols
		c.addProduct(ctx, out, 0, c.weights(v, l), c.input(l), terms)
		if l > 0 {
			c.addProduct(ctx, out, 1, c.weights(w, l), view(c.valueTangents[l-1]), terms)
		}
		if l == len(c.valueTangents)-1 {
			return
		}
		if c.bends != nil {
			copy(c.bends[l].Data, out.Data)
			c.through(c.sigma.Curvature, c.bends[l], l)
		}
		c.through(c.sigma.Slope, out, l)
	}
}

func (c *Curvature[T]) backwardTangents(ctx context.Context, w, v []T) {
	for l := len(c.deltas) - 2; l >= 0; l-- {
		out, terms := c.deltaTangents[l], c.deltas[l+1].Rows
		c.addProduct(ctx, out, 0, transposed(c.weights(w, l+1)), view(c.deltaTangents[l+1]), terms)
		c.addProduct(ctx, out, 1, transposed(c.weights(v, l+1)), view(c.deltas[l+1]), terms)
		c.through(c.sigma.Slope, out, l)
		for j := 0; j < out.Rows && c.bends != nil; j++ {
			tangents, bend := c.row(out, j), c.row(c.bends[l], j)
			vecmath.Map(c.Path, vecmath.Mul, bend, bend, c.row(c.deltas[l], j), nil)
			vecmath.Map(c.Path, vecmath.Add, tangents, tangents, bend, nil)
		}
	}
}

// scoreTangents is [Block.Score], and also turns the tangents of the outputs
// into those of the slopes.
func (c *Curvature[T]) scoreTangents(y kernels.Matrix[T]) {
	tangents := c.valueTangents[len(c.valueTangents)-1]
	tangents.Cols, c.spare.Cols, c.Top.Y = c.n, c.n, y
	c.Top.scoring.Curvature(&c.Top, tangents, c.spare)
}
