package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("update", kernel{
		name:   "update",
		params: "w, grad, noise *T, n int, rate, sigma, lo, hi, limit T",
		result: "int",
		body:   updateKernel,
	})
}

// updateKernel is w = clamp(w - rate·grad + sigma·noise). It returns 0
// unless a result is beyond the limit.
func updateKernel(t target) {
	pool := t.vectors()
	scalar := func(name string) vec {
		v := pool.take()
		t.broadcast(v, address(Param(name)))
		return v
	}
	rate, sigma, lo, hi := scalar("rate"), scalar("sigma"), scalar("lo"), scalar("hi")
	limit, beyond, x, spare := scalar("limit"), pool.take(), pool.take(), pool.take()
	t.zero(beyond)
	w, grad, noise := Load(Param("w"), GP64()), Load(Param("grad"), GP64()), Load(Param("noise"), GP64())
	t.eachVector(Load(Param("n"), GP64()), &pool, func(i reg.Register, s span) {
		s.load(x, t.index(w, i))
		t.subProduct(x, rate, s.operand(t.index(grad, i), spare))
		TESTQ(noise, noise)
		unless(JZ, func() { t.addProduct(x, sigma, s.operand(t.index(noise, i), spare)) })
		t.atLeast(x, lo, x)
		t.atMost(x, hi, x)
		s.store(t.index(w, i), x)
		// Sizes are ordered as their bits are, with NaN above all, so the
		// difference is negative just where the limit is passed.
		t.magnitude(x, x)
		t.subInt(x, limit, x)
		t.or(beyond, beyond, x)
	})
	Store(t.signBits(beyond), ReturnIndex(0))
}

// signBits gathers the sign of each lane in a general register.
func (t target) signBits(v vec) reg.Register {
	bits := GP64()
	if t.is512() {
		byElement(t, VPMOVD2M, VPMOVQ2M)(v, reg.K2)
		KMOVW(reg.K2, bits.As32())
	} else {
		byElement(t, VMOVMSKPS, VMOVMSKPD)(v, bits.As32())
	}
	return bits
}
