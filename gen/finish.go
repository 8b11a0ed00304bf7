package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// accumulators are the chains of a tile of C, in registers. Their methods take
// them from there to memory: fold, clamp, gate and store.
type accumulators struct {
	cursor
	// sums has room for the tallest tile; the cursor says how many rows exist.
	sums [][]vec
}

func newAccumulators(c cursor, height, width int, pool *vectorPool) accumulators {
	tile := accumulators{cursor: c}
	for range height {
		tile.sums = append(tile.sums, pool.takeN(width))
	}
	return tile
}

// column is the sums of a tile that is one vector wide.
func (a accumulators) column() []vec { return slices.Concat(a.sums...) }

// eachVector pairs every sum with its places in some of the block's matrices.
// Only the last vector of a row can be partial.
func (a accumulators) eachVector(matrices []string, last span, body func(sum vec, at []Mem, s span)) {
	var rows, strides []reg.Register
	for _, name := range matrices {
		row, stride := a.corner(name)
		rows, strides = append(rows, row), append(strides, stride)
	}
	upTo(word(a.rows), len(a.sums), func(i int) {
		sums := a.sums[i]
		for m := range rows {
			if i > 0 {
				ADDQ(strides[m], rows[m])
			}
		}
		for j, sum := range sums {
			s := a.t.whole()
			if j == len(sums)-1 {
				s = last
			}
			var at []Mem
			for _, row := range rows {
				at = append(at, Mem{Base: row, Disp: j * a.t.bytes})
			}
			body(sum, at, s)
		}
	})
}

// prefetchOutput starts C's lines on their way while the chains run.
func (a accumulators) prefetchOutput() {
	CMPB(a.block.at("Far"), U8(0))
	unless(JEQ, func() {
		a.eachVector([]string{"C"}, a.t.whole(), func(_ vec, at []Mem, _ span) {
			if at[0].Disp%lineBytes == 0 {
				PREFETCHT0(at[0])
			}
		})
	})
}

// finish completes the tile with the pool's registers to spare.
func (a accumulators) finish(pool vectorPool) {
	t := a.t
	lastLanes := word(a.cols)
	SUBQ(U8((len(a.sums[0])-1)*t.lanes()), lastLanes)
	last := t.firstLanes(lastLanes, reg.K1, &pool)

	finishWith := func(last span) func() {
		return func() {
			MOVBQZX(a.block.at("Scaled"), lastLanes)
			ORQ(a.block.at("Gate"), lastLanes)
			either(JNZ, func() { a.finishInPhases(last, pool) }, func() { a.finishPlain(last, pool) })
		}
	}
	if t.is512() {
		finishWith(last)()
		return
	}
	// AVX2's masked store is slow on AMD.
	CMPQ(lastLanes, U8(t.lanes()))
	either(JNE, finishWith(last), finishWith(t.whole()))
}

// finishPlain is the usual case in one sweep: c = max(floor, sum + start). The
// floor is the activation: 0 makes it ReLU, and -Inf the identity.
func (a accumulators) finishPlain(last span, pool vectorPool) {
	t := a.t
	floor, spare := pool.take(), pool.take()
	t.broadcast(floor, a.block.at("Floor"))
	a.eachVector([]string{"Start", "C"}, last, func(sum vec, at []Mem, s span) {
		s.add(sum, at[0], spare)
		t.atLeast(sum, floor, sum)
		s.store(at[1], sum)
	})
}

func (a accumulators) finishInPhases(last span, pool vectorPool) {
	a.fold(last, pool)
	a.clamp(pool)
	a.gate(last, pool)
	a.eachVector([]string{"C"}, last, func(sum vec, at []Mem, s span) { s.store(at[0], sum) })
}

// fold is sum = alpha·sum + beta·start. With both factors 1 that is an addition,
// which leaves the FMA units to the next tile.
func (a accumulators) fold(last span, pool vectorPool) {
	t := a.t
	start, alpha, beta := pool.take(), pool.take(), pool.take()
	CMPB(a.block.at("Scaled"), U8(0))
	either(JNE, func() {
		t.broadcast(alpha, a.block.at("Alpha"))
		t.broadcast(beta, a.block.at("Beta"))
		a.eachVector([]string{"Start"}, last, func(sum vec, at []Mem, s span) {
			t.mul(start, beta, s.operand(at[0], start))
			t.mulAdd(sum, alpha, start)
		})
	}, func() {
		a.eachVector([]string{"Start"}, last, func(sum vec, at []Mem, s span) {
			s.add(sum, at[0], start)
		})
	})
}

func (a accumulators) clamp(pool vectorPool) {
	floor := pool.take()
	a.t.broadcast(floor, a.block.at("Floor"))
	for _, sums := range a.sums {
		for _, sum := range sums {
			a.t.atLeast(sum, floor, sum)
		}
	}
}

// gate zeroes the sums whose unit was off in the forward pass.
func (a accumulators) gate(last span, pool vectorPool) {
	t := a.t
	gate, zero := pool.take(), pool.take()
	CMPQ(a.block.at("Gate"), U8(0))
	unless(JEQ, func() {
		t.zero(zero)
		gateBy := func(keep func(x, gate, zero vec)) func() {
			return func() {
				a.eachVector([]string{"Gate"}, last, func(sum vec, at []Mem, s span) {
					s.load(gate, at[0])
					keep(sum, gate, zero)
				})
			}
		}
		CMPB(a.block.at("GateBySign"), U8(0))
		either(JNE, gateBy(t.keepWhereSignClear), gateBy(t.keepWherePositive))
	})
}

// keepWherePositive zeroes x unless gate > 0. It clobbers gate and K2.
func (t target) keepWherePositive(x, gate, zero vec) {
	const greaterThan = U8(0x1e)
	compare := byElement(t, VCMPPS, VCMPPD)
	if t.is512() {
		compare(greaterThan, zero, gate, reg.K2)
		byElement(t, VMOVAPS_Z, VMOVAPD_Z)(x, reg.K2, x)
		return
	}
	compare(greaterThan, zero, gate, gate)
	t.and(x, x, gate)
}

// keepWhereSignClear zeroes x where gate's sign bit is set. It clobbers gate.
func (t target) keepWhereSignClear(x, gate, zero vec) {
	if t.is512() {
		byElement(t, VPSRAD, VPSRAQ)(U8(8*t.size-1), gate, gate)
		VANDNPS(x, gate, x)
		return
	}
	byElement(t, VBLENDVPS, VBLENDVPD)(gate, zero, x, x)
}
