package main

import (
	. "github.com/mmcloughlin/avo/build"
)

func init() {
	register("peak", kernel{name: "peak", params: "x T, rounds int", body: peakKernel})
}

// peakChains independent sums keep two FMA units with a latency of up to six
// cycles busy. It equals asm's constant of the same name.
const peakChains = 12

func peakKernel(t target) {
	pool := t.vectors()
	sums, x := pool.takeN(peakChains), pool.take()
	t.broadcast(x, address(Param("x")))
	for _, sum := range sums {
		t.zero(sum)
	}
	repeat(Load(Param("rounds"), GP64()), func() {
		for _, sum := range sums {
			t.addProduct(sum, x, x)
		}
	})
}
