package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// laguerreKernel goes on until no lane moves. One that has stopped keeps its x, and so
// finds the same result again.
func laguerreKernel(t cellTarget) {
	b, pool := t.loadBatch(), t.Vectors()
	x, n, one := pool.Take(), pool.Take(), pool.TakeBroadcast(t.Number(1))
	t.Zero(x, n)
	b.eachDiagonal(func(k reg.Register, diagonal Mem) {
		pool, coupling := pool, cellAt(b.array("coupling"), k)
		bound, next := pool.Take(), pool.Take()
		t.Load(bound, coupling)
		t.Load(next, coupling.Offset(t.cell))
		t.Abs(bound, bound)
		t.Abs(next, next)
		t.Add(bound, bound, next)
		t.Add(bound, bound, diagonal)
		t.Max(x, x, bound)
		t.Add(n, n, one)
	})

	sum1, sum2, leastPivot, fall := pool.Take(), pool.Take(), pool.Take(), pool.Take()
	again := NewLabel("laguerre")
	Place(again)
	b.sumInverses(sum1, sum2, leastPivot, x, one, pool)

	e := t.NewExpression()
	zero, s1, s2, order := e.Literal(0), e.Held(sum1), e.Held(sum2), e.Held(n)
	most := e.IfGreater(e.Held(leastPivot), zero, e.Div(s1, s2), zero)
	most = e.IfGreater(most, zero, most, zero)
	spread := e.Max(zero, e.NegFMA(s1, s1, e.Mul(order, s2)))
	step := e.Div(order, e.Add(e.Sqrt(e.Mul(spread, e.Sub(order, e.Held(one)))), s1))
	least := e.Mul(e.Abs(e.Held(x)), e.Constant(t.Named("lanesym.precision")))
	step = e.IfGreater(e.Min(step, e.Sub(most, step)), least, step, zero)
	e.Output(func(_ int, v []Vec) {
		t.Store(b.one("Largest"), v[0])
		t.Move(fall, v[1])
	}, e.Sub(e.Held(x), most), e.Sub(zero, step))
	e.Emit(1, pool)

	t.Add(x, x, fall)
	moving := t.AnySign(fall)
	TESTQ(moving, moving)
	JNE(again)
}

// sumInverses leaves leastPivot positive only where all pivots are. A NaN lasts to the final pivot.
func (b laneBatch) sumInverses(sum1, sum2, leastPivot, x, one Vec, pool Pool) {
	inverse, term1, term2 := pool.Take(), pool.Take(), pool.Take()
	square, carried, pivot := pool.Take(), pool.Take(), pool.Take()
	b.Zero(sum1, sum2, inverse, term1, term2)
	b.Move(leastPivot, one)
	b.eachDiagonal(func(k reg.Register, diagonal Mem) {
		b.Load(square, cellAt(b.array("coupling"), k))
		b.Mul(square, square, square)
		b.Sub(pivot, x, diagonal)
		b.SubProduct(pivot, square, inverse)
		b.Mul(carried, square, inverse)
		b.Div(inverse, one, pivot)
		b.Min(leastPivot, leastPivot, pivot)

		b.AddProduct(term2, term1, term1)
		b.Mul(term2, term2, carried)
		b.Mul(term2, term2, inverse)
		b.MulAdd(term1, carried, one)
		b.Mul(term1, term1, inverse)
		b.AddProduct(term2, term1, term1)
		b.Add(sum1, sum1, term1)
		b.Add(sum2, sum2, term2)
	})
}
