package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// accumulators are the chains of a tile of C, in registers. Their methods take
// them from there to memory: fold, clamp, gate and store.
type accumulators struct {
	t     target
	panel record
	row   reg.Register // the tile's first row in the panel
	sums  [][]vec
	// rows, if set, holds how many of the tile's rows exist.
	rows reg.Register
}

func newAccumulators(t target, panel record, row reg.Register, height, width int, pool *vectorPool) accumulators {
	tile := accumulators{t: t, panel: panel, row: row}
	for range height {
		sums := pool.takeN(width)
		for _, sum := range sums {
			t.zero(sum)
		}
		tile.sums = append(tile.sums, sums)
	}
	return tile
}

// eachRow emits body for the rows that exist.
func (a accumulators) eachRow(body func(i int, sums []vec)) {
	end := newLabel("rows_done")
	for i, sums := range a.sums {
		if i > 0 && a.rows != nil {
			CMPQ(a.rows, U8(i))
			JEQ(end)
		}
		body(i, sums)
	}
	place(end)
}

// eachVector pairs every sum with its place in one of the panel's matrices.
// Only the last vector of a row can be partial.
func (a accumulators) eachVector(base, stride string, last span, body func(sum vec, at Mem, s span)) {
	at, step := a.t.rowAddress(a.panel, base, stride, a.row), a.t.byteStride(a.panel.at(stride))
	a.eachRow(func(i int, sums []vec) {
		if i > 0 {
			ADDQ(step, at)
		}
		for j, sum := range sums {
			s := a.t.whole()
			if j == len(sums)-1 {
				s = last
			}
			body(sum, Mem{Base: at, Disp: j * a.t.bytes}, s)
		}
	})
}

// prefetchDepth is the shortest chain that lasts long enough to hide a fetch.
const prefetchDepth = 64

// prefetchOutput starts C's lines on their way while the chains run.
func (a accumulators) prefetchOutput() {
	CMPQ(a.panel.at("Depth"), U8(prefetchDepth))
	unless(JLT, func() {
		a.eachVector("C", "CRow", a.t.whole(), func(_ vec, at Mem, _ span) {
			if at.Disp%stripBytes == 0 {
				PREFETCHT0(at)
			}
		})
	})
}

// finish completes the tile with the pool's registers to spare.
func (a accumulators) finish(pool vectorPool) {
	t := a.t
	lastLanes := word(a.panel.at("Cols"))
	SUBQ(U8((len(a.sums[0])-1)*t.lanes()), lastLanes)
	last := t.firstLanes(lastLanes, reg.K1, &pool)

	a.fold(last, pool)
	a.clamp(pool)
	a.gate(last, pool)

	store := func(last span) func() {
		return func() { a.eachVector("C", "CRow", last, func(sum vec, at Mem, s span) { s.store(at, sum) }) }
	}
	if t.is512() {
		store(last)()
		return
	}
	// AVX2's masked store is slow on AMD.
	CMPQ(lastLanes, U8(t.lanes()))
	either(JEQ, store(t.whole()), store(last))
}

// fold is sum = alpha·sum + beta·start. With both factors 1 that is an addition,
// which leaves the FMA units to the next tile.
func (a accumulators) fold(last span, pool vectorPool) {
	t := a.t
	start, alpha, beta := pool.take(), pool.take(), pool.take()
	CMPB(a.panel.at("Scaled"), U8(0))
	either(JNE, func() {
		t.broadcast(alpha, a.panel.at("Alpha"))
		t.broadcast(beta, a.panel.at("Beta"))
		a.eachVector("Start", "StartRow", last, func(sum vec, at Mem, s span) {
			t.mul(start, beta, s.operand(at, start))
			t.mulAdd(sum, alpha, start)
		})
	}, func() {
		a.eachVector("Start", "StartRow", last, func(sum vec, at Mem, s span) {
			t.add(sum, sum, s.operand(at, start))
		})
	})
}

// clamp is the activation: a floor of 0 makes it ReLU, and -Inf the identity.
func (a accumulators) clamp(pool vectorPool) {
	floor := pool.take()
	a.t.broadcast(floor, a.panel.at("Floor"))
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
	CMPQ(a.panel.at("Gate"), U8(0))
	unless(JEQ, func() {
		t.zero(zero)
		gateBy := func(keep func(x, gate, zero vec)) func() {
			return func() {
				a.eachVector("Gate", "GateRow", last, func(sum vec, at Mem, s span) {
					s.load(gate, at)
					keep(sum, gate, zero)
				})
			}
		}
		CMPB(a.panel.at("GateBySign"), U8(0))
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
