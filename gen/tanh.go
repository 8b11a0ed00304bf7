package main

import (
	"slices"

	. "github.com/basin/basin/gen/simd"
)

// tanh replaces each x by (1 - e)/(1 + e) with e = exp(-2|x|), and x's sign. It works
// on so many at a time, and takes 3 vectors for each of those from the pool, and 2 more.
func tanh(t Target, all []Vec, atOnce int, pool Pool) {
	size, e, whole := pool.TakeN(atOnce), pool.TakeN(atOnce), pool.TakeN(atOnce)
	c, spare := pool.Take(), pool.Take()
	for x := range slices.Chunk(all, atOnce) {
		magnitude := t.EveryLane(t.Bits(1<<(8*t.Size-1)-1), spare)
		t.Broadcast(c, t.Named("scalar.tanhFlat"))
		for i := range x {
			t.And(size[i], x[i], magnitude)
			t.Min(size[i], c, size[i])
		}
		t.Broadcast(c, t.Named("scalar.tanhDecay"))
		expScaled(t, e, size, whole, c, spare)
		t.Broadcast(c, t.Number(1))
		sign := t.EveryLane(t.SignBit(), spare)
		for i := range x {
			t.Sub(size[i], c, e[i])
			t.Add(e[i], c, e[i])
			t.Div(size[i], size[i], e[i])
			t.XorMasked(size[i], x[i], sign)
			t.Move(x[i], size[i])
		}
	}
}

// tanhSlope multiplies delta by 1 - value². It clobbers spare.
func tanhSlope(t Target, delta, value, one, spare Vec) {
	t.Move(spare, one)
	t.SubProduct(spare, value, value)
	t.Mul(delta, delta, spare)
}
