package mlp

import (
	"context"
	"math"

	"github.com/basin/basin/asm/scalar"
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
	// bends has, for tanh, each unit's value times the tangent of its input.
	bends []kernels.Matrix[T]
}

// NewCurvature takes the arguments of [NewPass].
func NewCurvature[T kernels.Float](net *Layout, loss Loss, examples int, m machine.Machine) *Curvature[T] {
	c := &Curvature[T]{Pass: NewPass[T](net, loss, examples, m)}
	c.valueTangents, c.deltaTangents = c.newValuesAndDeltas()
	if net.Tanh {
		for _, layer := range net.Hidden() {
			c.bends = append(c.bends, c.newMatrix(layer.Rows))
		}
	}
	return c
}

// Multiply sets dst to the Hessian of the examples' mean loss at w, times v.
func (c *Curvature[T]) Multiply(ctx context.Context, dst, w, v []T, examples Examples[T]) {
	clear(dst)
	share := T(c.loss.Gain / float64(examples.X.Rows))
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

func (c *Curvature[T]) row(m kernels.Matrix[T], j int) []T { return m.Row(j)[:c.n] }

// throughActivation multiplies x by the slope of the activation whose values are given.
func (c *Curvature[T]) throughActivation(x, values []T) {
	if c.net.Tanh {
		vecmath.Map(c.Path, vecmath.TanhSlope, x, x, values, nil)
		return
	}
	for i, value := range values {
		if !scalar.GateOpen(value, true) {
			x[i] = 0
		}
	}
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
		for j := range out.Rows {
			tangents, values := c.row(out, j), c.row(c.values[l], j)
			if c.net.Tanh {
				vecmath.Map(c.Path, vecmath.Mul, c.row(c.bends[l], j), tangents, values, nil)
			}
			c.throughActivation(tangents, values)
		}
	}
}

func (c *Curvature[T]) backwardTangents(ctx context.Context, w, v []T) {
	for l := len(c.deltas) - 2; l >= 0; l-- {
		out, terms := c.deltaTangents[l], c.deltas[l+1].Rows
		c.addProduct(ctx, out, 0, transposed(c.weights(w, l+1)), view(c.deltaTangents[l+1]), terms)
		c.addProduct(ctx, out, 1, transposed(c.weights(v, l+1)), view(c.deltas[l+1]), terms)
		for j := range out.Rows {
			tangents := c.row(out, j)
			c.throughActivation(tangents, c.row(c.values[l], j))
			if c.net.Tanh { // whose second derivative is -2·value·slope
				bend := c.row(c.bends[l], j)
				vecmath.Map(c.Path, vecmath.Mul, bend, bend, c.row(c.deltas[l], j), nil)
				vecmath.Map(c.Path, vecmath.MulAdd, tangents, bend, []T{-2}, tangents)
			}
		}
	}
}

// scoreTangents is [Pass.Score], and also turns the tangents t of the outputs
// into those of the slopes.
func (c *Curvature[T]) scoreTangents(y kernels.Matrix[T]) {
	out, tangents, dot := c.Top(), c.valueTangents[len(c.valueTangents)-1], c.row(c.spare, 2)
	apply := func(op vecmath.Op, dst, a, b, addend []T) { vecmath.Map(c.Path, op, dst, a, b, addend) }
	dotWithTangents := func() {
		clear(dot)
		for j := range out.Rows {
			apply(vecmath.MulAdd, dot, out.Row(j), c.row(tangents, j), dot)
		}
	}
	switch {
	case c.loss.classes: // p·(t - ⟨p, t⟩), for the probabilities p
		c.softmax()
		dotWithTangents()
		for j := range out.Rows {
			t := c.row(tangents, j)
			apply(vecmath.Sub, t, t, dot, nil)
			apply(vecmath.Mul, t, t, out.Row(j), nil)
		}
		c.subtractClasses(y)
	case c.loss.Decay != 0: // bell·t + slope·2·ln 2·Decay·⟨r, t⟩
		bell := c.residuals(y)
		dotWithTangents()
		apply(vecmath.Mul, dot, dot, []T{T(2 * math.Ln2 * c.loss.Decay)}, nil)
		c.ScaleSlopes(bell)
		for j := range out.Rows {
			t := c.row(tangents, j)
			apply(vecmath.Mul, t, t, bell, nil)
			apply(vecmath.MulAdd, t, out.Row(j), dot, t)
		}
	default:
		c.residuals(y)
	}
}
