package main

import . "github.com/mmcloughlin/avo/build"

// magnitude sets dst to |x|, by shifting the sign out: that needs no constant.
func (t target) magnitude(dst, x vec) {
	t.shiftLeft(dst, x, 1)
	t.shiftRight(dst, dst, 1)
}

// tanh replaces each x by (1 - e)/(1 + e) with e = exp(-2|x|), and x's sign. It
// takes 3 vectors for each x from the pool, and 2 more.
func (t target) tanh(x []vec, pool vectorPool) {
	constants := t.table("tanh")
	size, e, whole := pool.takeN(len(x)), pool.takeN(len(x)), pool.takeN(len(x))
	c, spare := pool.take(), pool.take()
	t.broadcast(c, constants.at("sign"))
	t.broadcast(spare, constants.at("flat"))
	for i := range x {
		VANDNPS(x[i], c, size[i])
		t.and(x[i], x[i], c)
		t.atMost(size[i], spare, size[i])
	}
	t.broadcast(c, constants.at("decay"))
	t.expScaled(e, size, whole, c, spare)
	t.broadcast(c, constants.at("one"))
	for i := range x {
		t.sub(size[i], c, e[i])
		t.add(e[i], c, e[i])
		t.div(size[i], size[i], e[i])
		t.or(x[i], x[i], size[i])
	}
}

// tanhSlope multiplies delta by 1 - value². It clobbers spare.
func (t target) tanhSlope(delta, value, spare vec) {
	t.broadcast(spare, t.table("tanh").at("one"))
	t.subProduct(spare, value, value)
	t.mul(delta, delta, spare)
}
