package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// An epilogue takes a finished tile from its registers to C, as matmul.Epilogue says.
type epilogue struct {
	tile
	settings Struct
	// sums has room for the tallest tile; the tile says how many rows exist.
	sums [][]Vec
}

func newEpilogue(at tile, sums [][]Vec) epilogue {
	return epilogue{at, at.block.Inner("Epilogue"), sums}
}

// emit has the pool's registers to spare.
func (e epilogue) emit(pool Pool) {
	t, width := e.t, len(e.sums[0])
	unusual := GP64()
	MOVBQZX(e.settings.At("Scaled"), unusual)
	ORQ(e.settings.At("Gate"), unusual)
	ORQ(e.settings.At("AddendStride"), unusual)
	Either(JNZ, func() {
		if t.IsAVX512() {
			t.Ragged(e.cols, width, pool, e.stepByStep)
		} else {
			t.WholeOrRagged(e.cols, width, pool, e.stepByStep)
		}
	}, func() {
		t.WholeOrRagged(e.cols, width, pool, func(last Mask, pool Pool) {
			bias := t.Index(Word(e.settings.At("Addend")), Word(e.col))
			c, stride := e.corner(e.block, "C")
			storeLayer(t, e.sums, Word(e.rows), last, pool, bias, e.settings.At("Floor"), c, stride)
		})
	})
}

// storeLayer is the usual epilogue in one pass: it stores max(floor, sum + bias), and
// moves c past the rows. A floor of 0 makes that ReLU, and one of -Inf the identity.
func storeLayer(t Target, sums [][]Vec, rows reg.Register, last Mask, pool Pool, biasAt, floorAt Mem, c, stride reg.Register) {
	width := len(sums[0])
	floor, bias := pool.TakeBroadcast(floorAt), pool.TakeN(width)
	for j, sum := range sums[0] {
		bias[j] = asWideAs(t, bias[j], sum)
		last.OfVector(j, width).Load(bias[j], biasAt.Offset(j*t.VectorBytes))
	}
	UpTo(rows, len(sums), func(i int) {
		for j, sum := range sums[i] {
			t.Add(sum, sum, bias[j])
			t.AtLeast(sum, asWideAs(t, floor, sum), sum)
		}
		for j, sum := range sums[i] {
			last.OfVector(j, width).Store(Mem{Base: c, Disp: j * t.VectorBytes}, sum)
		}
		ADDQ(stride, c)
	})
}

// stepByStep is any epilogue.
func (e epilogue) stepByStep(last Mask, pool Pool) {
	e.addAddend(last, pool)
	floor := pool.TakeBroadcast(e.settings.At("Floor"))
	UpTo(Word(e.rows), len(e.sums), func(i int) {
		for _, sum := range e.sums[i] {
			e.t.AtLeast(sum, floor, sum)
		}
	})
	IfNonzero(e.settings.At("Gate"), func() { e.gate(last, pool) })
	e.eachVector(e.block, "C", last, func(sum Vec, at Mem, m Mask) { m.Store(at, sum) })
}

// addAddend is sum = alpha·sum + beta·addend. With both factors 1 that is an addition,
// which leaves the FMA units to the next tile.
func (e epilogue) addAddend(last Mask, pool Pool) {
	t, addend := e.t, pool.Take()
	IfElse(e.settings.At("Scaled"), func() {
		alpha, beta := pool.TakeBroadcast(e.settings.At("Alpha")), pool.TakeBroadcast(e.settings.At("Beta"))
		e.eachVector(e.settings, "Addend", last, func(sum Vec, at Mem, m Mask) {
			t.Mul(addend, beta, m.Operand(at, addend))
			t.MulAdd(sum, alpha, addend)
		})
	}, func() {
		e.eachVector(e.settings, "Addend", last, func(sum Vec, at Mem, m Mask) { m.Add(sum, at, addend) })
	})
}

// gate zeroes the sums whose unit was off in the forward pass.
func (e epilogue) gate(last Mask, pool Pool) {
	t, gate, zero := e.t, pool.Take(), pool.Take()
	t.Zero(zero)
	gateBy := func(keep func(x, gate, zero Vec)) func() {
		return func() {
			e.eachVector(e.settings, "Gate", last, func(sum Vec, at Mem, m Mask) {
				m.Load(gate, at)
				keep(sum, gate, zero)
			})
		}
	}
	IfElse(e.settings.At("GateBySign"), gateBy(t.KeepWhereSignClear), gateBy(t.KeepWherePositive))
}

// eachVector pairs every sum with its place in a matrix shaped as C.
func (e epilogue) eachVector(s Struct, matrix string, last Mask, body func(sum Vec, at Mem, m Mask)) {
	row, stride := e.corner(s, matrix)
	UpTo(Word(e.rows), len(e.sums), func(i int) {
		if i > 0 {
			ADDQ(stride, row)
		}
		for j, sum := range e.sums[i] {
			body(sum, Mem{Base: row, Disp: j * e.t.VectorBytes}, last.OfVector(j, len(e.sums[i])))
		}
	})
}
