package stagnation

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/asm/orbit"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// An arithmetic works on the rows of batches, with the same bits on every path.
type arithmetic[T kernels.Float] struct {
	path     asm.Path
	ones     []T // a row of them
	scalar   []T
	operands orbit.Terms[T]
}

func newArithmetic[T kernels.Float](path asm.Path, width int) arithmetic[T] {
	c := arithmetic[T]{path: path, ones: asm.Aligned[T](width), scalar: make([]T, 1)}
	c.fill(c.ones, 1)
	return c
}

// do sets dst to op of a and b.
func (c *arithmetic[T]) do(op vecmath.Op, dst, a, b []T) { vecmath.Map(c.path, op, dst, a, b, nil) }

// with sets x to op of x and a constant.
func (c *arithmetic[T]) with(op vecmath.Op, x []T, k T) { c.do(op, x, x, c.constant(k)) }

// constant is k as an operand, until the next call.
func (c *arithmetic[T]) constant(k T) []T {
	c.scalar[0] = k
	return c.scalar
}

func (c *arithmetic[T]) fill(x []T, k T) { c.do(vecmath.Copy, x, c.constant(k), nil) }

func (c *arithmetic[T]) clamp(x []T, lo, hi T) {
	c.with(vecmath.AtLeast, x, lo)
	c.with(vecmath.AtMost, x, hi)
}

// terms pairs the points' rows a with the centres' rows m, with factors of 1, until the next call.
func (c *arithmetic[T]) terms(points, centres batch[T], a, m span) *orbit.Terms[T] {
	t := &c.operands
	t.Count, t.N, t.SharedM = a.count, points.n, centres.n == 1
	t.F, t.FStep, t.G, t.GStep = &c.ones[0], 0, &c.ones[0], 0
	t.A, t.AStep = c.along(points, a)
	t.M, t.MStep = c.along(centres, m)
	return t
}

// along is some rows of a batch as an operand of orbit.Terms. Inputs and outputs
// have no rows, and get ones.
func (c *arithmetic[T]) along(b batch[T], rows span) (first *T, step int) {
	if rows.first == noUnit {
		return &c.ones[0], 0
	}
	return &b.data[rows.first*b.stride], rows.step * b.stride
}

func (c *arithmetic[T]) widen(dst []float64, src []T) {
	n := len(dst)
	matvec.Convert(c.path, asm.Matrix[float64]{Rows: 1, Cols: n, Stride: n, Data: dst}, 1, asm.Matrix[T]{Rows: 1, Cols: n, Stride: n, Data: src})
}
