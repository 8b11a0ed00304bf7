package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("normal",
		kernel{name: "normal", params: "dst *T, blocks int, run *philoxRun, add bool, scale T", body: normalKernel},
		kernel{name: "boxMuller", params: "radius, angle *T, n int", body: boxMullerKernel},
	)
}

// normalKernel takes Philox blocks through the Box–Muller transform without
// leaving the registers.
func normalKernel(t target) {
	t.eachBatch(t.boxMullerRegisters(), func(b philoxBatch, dst reg.Register) {
		pairs := b.normalPairs()
		pairs.transform()

		// Back to the order of the blocks.
		var output []vec
		for i, cos := range pairs.radius {
			sin, first, second := pairs.angle[i], pairs.x[i], pairs.y[i]
			if t.single() {
				VSHUFPS(U8(0x88), sin, cos, first)
				VSHUFPS(U8(0xdd), sin, cos, second)
			} else {
				VUNPCKLPD(sin, cos, first)
				VUNPCKHPD(sin, cos, second)
			}
			output = append(output, first, second)
		}

		CMPB(address(Param("add")), U8(0))
		unless(JEQ, func() {
			scale := b.spare[0]
			t.broadcast(scale, address(Param("scale")))
			for i, z := range output {
				t.mulAdd(z, scale, Mem{Base: dst, Disp: i * t.bytes})
			}
		})
		for i, z := range output {
			t.store(Mem{Base: dst, Disp: i * t.bytes}, z)
		}
	})
}

// normalPairs gathers the words that give radii, and those that give angles.
func (b philoxBatch) normalPairs() boxMuller {
	pairs := boxMuller{t: b.t, spare: b.spare}
	if !b.t.single() {
		b.joinWords()
		pairs.z = b.pool.takeN(len(b.groups))
	}
	for _, x := range b.groups {
		radius, angle, free := x[1].vec, x[3].vec, x[0].vec
		if b.t.single() {
			radius, free = free, radius
			VSHUFPS(U8(0x88), x[2].vec, x[0].vec, radius)
			VSHUFPS(U8(0x88), x[3].vec, x[1].vec, angle)
		}
		pairs.radius, pairs.angle = append(pairs.radius, radius), append(pairs.angle, angle)
		pairs.x, pairs.y = append(pairs.x, free), append(pairs.y, x[2].vec)
	}
	return pairs
}

// boxMullerKernel transforms words that the caller chose, in place.
func boxMullerKernel(t target) {
	pool := t.vectors()
	pairs := boxMuller{
		t: t, spare: pool.takeN(philoxSpares),
		radius: pool.takeN(1), angle: pool.takeN(1), x: pool.takeN(1), y: pool.takeN(1), z: pool.takeN(1),
	}
	radius, angle := Load(Param("radius"), GP64()), Load(Param("angle"), GP64())
	t.eachVector(Load(Param("n"), GP64()), &pool, func(i reg.Register, s span) {
		s.load(pairs.radius[0], t.index(radius, i))
		s.load(pairs.angle[0], t.index(angle, i))
		pairs.transform()
		s.store(t.index(radius, i), pairs.radius[0])
		s.store(t.index(angle, i), pairs.angle[0])
	})
}
