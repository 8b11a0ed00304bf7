package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("exp", kernel{name: "exp", params: "dst, src *T, n int", body: expKernel})
}

func expKernel(t target) {
	pool := t.vectors()
	x, power, whole, spare := pool.takeN(1), pool.takeN(1), pool.takeN(1), pool.take()
	c, lowest, highest := pool.take(), pool.take(), pool.take()
	t.broadcast(c, t.table("exp").at("log2e"))
	t.broadcast(lowest, t.table("exp").at("lowest"))
	t.broadcast(highest, t.table("exp").at("highest"))
	dst, src := Load(Param("dst"), GP64()), Load(Param("src"), GP64())
	t.eachVector(Load(Param("n"), GP64()), &pool, func(i reg.Register, s span) {
		t.atLeast(x[0], lowest, s.operand(t.index(src, i), x[0]))
		t.atMost(x[0], highest, x[0])
		t.expScaled(power, x, whole, c, spare)
		s.store(t.index(dst, i), power[0])
	})
}

// expScaled sets each power[i] to 2^(c·x[i]), as asm.ExpScaled does. The caller
// keeps c·x within the normal exponents. It clobbers x, whole and spare.
func (t target) expScaled(power, x, whole []vec, c, spare vec) {
	constants := t.table("exp")
	t.broadcast(spare, constants.at("rounder"))
	for i := range x {
		// The sum's low bits are round(c·x) plus the exponent's bias.
		t.move(whole[i], spare)
		t.addProduct(whole[i], x[i], c)
		t.sub(power[i], whole[i], spare)
		t.mulSub(x[i], c, power[i])
		t.shiftLeft(whole[i], whole[i], t.mantissa)
	}
	t.polynomial(power, x, constants.each("poly"), spare)
	for i := range x {
		t.mul(power[i], power[i], whole[i])
	}
}
