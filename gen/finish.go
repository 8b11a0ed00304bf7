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
	return accumulators{c, pool.takeRows(height, width)}
}

// column is the sums of a tile that is one vector wide.
func (a accumulators) column() []vec { return slices.Concat(a.sums...) }

// eachVector pairs every sum with its place in one of the block's matrices.
func (a accumulators) eachVector(matrix string, last span, body func(sum vec, at Mem, s span)) {
	row, stride := a.corner(matrix)
	upTo(word(a.rows), len(a.sums), func(i int) {
		if i > 0 {
			ADDQ(stride, row)
		}
		for j, sum := range a.sums[i] {
			body(sum, Mem{Base: row, Disp: j * a.t.bytes}, last.ofVector(j, len(a.sums[i])))
		}
	})
}

// finish completes the tile with the pool's registers to spare.
func (a accumulators) finish(pool vectorPool) {
	t, width := a.t, len(a.sums[0])
	unusual := GP64()
	MOVBQZX(a.block.at("Scaled"), unusual)
	ORQ(a.block.at("Gate"), unusual)
	ORQ(a.block.at("StartRow"), unusual)
	either(JNZ,
		func() { byISA(t, t.ragged, t.wholeOrRagged)(a.cols, width, pool, a.finishInPhases) },
		func() { t.wholeOrRagged(a.cols, width, pool, a.finishLayer) })
}

// finishLayer is the usual case in one sweep.
func (a accumulators) finishLayer(last span, pool vectorPool) {
	t := a.t
	bias := t.index(word(a.block.at("Start")), word(a.col))
	activate := t.activation(bias, a.block.at("Floor"), len(a.sums[0]), last, pool)
	a.eachVector("C", last, func(sum vec, at Mem, s span) {
		activate(sum, at.Disp/t.bytes)
		s.store(at, sum)
	})
}

// activation prepares sum = max(floor, sum + bias) for the j'th vector of a row.
// A floor of 0 makes it ReLU, and one of -Inf the identity.
func (t target) activation(biasAt, floorAt Mem, width int, last span, pool vectorPool) func(sum vec, j int) {
	floor, bias := pool.take(), pool.takeN(width)
	t.broadcast(floor, floorAt)
	for j, v := range bias {
		last.ofVector(j, width).load(v, biasAt.Offset(j*t.bytes))
	}
	return func(sum vec, j int) {
		t.add(sum, sum, bias[j])
		t.atLeast(sum, floor, sum)
	}
}

func (a accumulators) finishInPhases(last span, pool vectorPool) {
	a.fold(last, pool)
	a.clamp(pool)
	a.gate(last, pool)
	a.eachVector("C", last, func(sum vec, at Mem, s span) { s.store(at, sum) })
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
		a.eachVector("Start", last, func(sum vec, at Mem, s span) {
			t.mul(start, beta, s.operand(at, start))
			t.mulAdd(sum, alpha, start)
		})
	}, func() {
		a.eachVector("Start", last, func(sum vec, at Mem, s span) {
			s.add(sum, at, start)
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
				a.eachVector("Gate", last, func(sum vec, at Mem, s span) {
					s.load(gate, at)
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
