package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("update", kernel{
		name:   "update",
		params: "w, grad, noise *T, n int, rate, sigma, lo, hi T",
		body:   updateKernel,
	})
}

// updateKernel is w = clamp(w - rate·grad + sigma·noise).
func updateKernel(t target) {
	pool := t.vectors()
	scalar := func(name string) vec {
		v := pool.take()
		t.broadcast(v, address(Param(name)))
		return v
	}
	rate, sigma, lo, hi := scalar("rate"), scalar("sigma"), scalar("lo"), scalar("hi")
	x, spare := pool.take(), pool.take()
	w, grad, noise := Load(Param("w"), GP64()), Load(Param("grad"), GP64()), Load(Param("noise"), GP64())
	t.eachVector(Load(Param("n"), GP64()), &pool, func(i reg.Register, s span) {
		s.load(x, t.index(w, i))
		t.subProduct(x, rate, s.operand(t.index(grad, i), spare))
		TESTQ(noise, noise)
		unless(JZ, func() { t.addProduct(x, sigma, s.operand(t.index(noise, i), spare)) })
		t.atLeast(x, lo, x)
		t.atMost(x, hi, x)
		s.store(t.index(w, i), x)
	})
}
