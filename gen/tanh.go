package main

import (
	. "github.com/basin/basin/gen/simd"
)

// tanh replaces each x by (1 - e)/(1 + e) with e = exp(-2|x|), and x's sign. It
// takes 3 vectors for each x from the pool, and 2 more.
func tanh(t Target, x []Vec, pool Pool) {
	size, e, whole := pool.TakeN(len(x)), pool.TakeN(len(x)), pool.TakeN(len(x))
	c, spare := pool.TakeBroadcast(t.SignBit()), pool.TakeBroadcast(t.Named("scalar.tanhFlat"))
	for i := range x {
		t.AndNot(size[i], x[i], c)
		t.And(x[i], x[i], c)
		t.Min(size[i], spare, size[i])
	}
	t.Broadcast(c, t.Named("scalar.tanhDecay"))
	expScaled(t, e, size, whole, c, spare)
	t.Broadcast(c, t.Number(1))
	for i := range x {
		t.Sub(size[i], c, e[i])
		t.Add(e[i], c, e[i])
		t.Div(size[i], size[i], e[i])
		t.Or(x[i], x[i], size[i])
	}
}

// tanhSlope multiplies delta by 1 - value². It clobbers spare.
func tanhSlope(t Target, delta, value, spare Vec) {
	t.Broadcast(spare, t.Number(1))
	t.SubProduct(spare, value, value)
	t.Mul(delta, delta, spare)
}
