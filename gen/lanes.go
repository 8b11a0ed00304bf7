package main

import (
	"math/bits"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("lanes", kernel{name: "backpropagate", params: laneParams, body: backpropagateKernel})
}

const laneParams = "first *laneLayer[T], rule *laneRule[T], tiles, emphasis *T, count int"

// A laneWalk takes a tile of examples up and down the list of layers, as
// asm.LaneNet describes. It works on two units at a time, with a register for
// each unit and example; widths and depth are counts of its loops.
type laneWalk struct {
	target
	examples int          // in a tile
	tile     reg.Register // the examples
	cursor   reg.Register // points to layer
	layer    record
	rule     record
}

func newLaneWalk(t target) laneWalk {
	w := laneWalk{
		target: t, examples: t.registers / 4,
		tile: Load(Param("tiles"), GP64()), cursor: Load(Param("first"), GP64()), rule: argumentRecord("rule"),
	}
	w.layer = w.layerAt(w.cursor)
	return w
}

func backpropagateKernel(t target) {
	w := newLaneWalk(t)
	repeat(Load(Param("count"), GP64()), func() {
		w.walk("Above", w.forward, func() {})
		w.output()
		w.walk("Below", func() {}, w.backward)
		w.nextTile(w.tile)
	})
}

// nextTile moves a pointer on by a tile. The cursor must be at the first layer.
func (w laneWalk) nextTile(at reg.Register) {
	ADDQ(w.rowBytes(w.layer.at("Inputs")), at)
	ADDQ(U32(w.row()), at)
}

func (w laneWalk) layerAt(pointer reg.Register) record {
	return record{current.Params().Lookup("first").Dereference(pointer)}
}

// walk follows a link to the end of the list, with code before and after each move.
func (w laneWalk) walk(link string, before, after func()) {
	top := newLabel(link)
	CMPQ(w.layer.at(link), U8(0))
	unless(JEQ, func() {
		place(top)
		before()
		MOVQ(w.layer.at(link), w.cursor)
		after()
		CMPQ(w.layer.at(link), U8(0))
		JNE(top)
	})
}

// row is the size in bytes of one input's or unit's vectors in a tile.
func (w laneWalk) row() int { return w.examples * w.bytes }

func (w laneWalk) rowBytes(rows Op) reg.Register       { return scaled(rows, w.row()) }
func (w laneWalk) vectorBytes(vectors Op) reg.Register { return scaled(vectors, w.bytes) }

// scaled loads n times a power of two.
func scaled(n Op, factor int) reg.Register {
	r := word(n)
	SHLQ(U8(bits.TrailingZeros(uint(factor))), r)
	return r
}

// cell is the address of example e in row i.
func (w laneWalk) cell(rows reg.Register, i, e int) Mem {
	return Mem{Base: rows, Disp: i*w.row() + e*w.bytes}
}

// input is the layer's input rows: the tile itself for the first layer.
func (w laneWalk) input() reg.Register {
	in := word(w.layer.at("In"))
	TESTQ(in, in)
	CMOVQEQ(w.tile, in)
	return in
}

// A unitBlock is a register for each example of one or two units, and the
// registers that are left.
type unitBlock struct {
	units [][]vec
	pool  vectorPool
}

func (w laneWalk) block(units int, pool vectorPool) unitBlock {
	rows := pool.takeRows(units, w.examples)
	return unitBlock{rows, pool}
}

func (b unitBlock) each(do func(v vec, unit, example int)) {
	for u, unit := range b.units {
		for e, v := range unit {
			do(v, u, e)
		}
	}
}

// eachBlock emits a loop over the layer's pairs of units, and the odd one out.
func (w laneWalk) eachBlock(pool vectorPool, body func(b unitBlock)) {
	left := word(w.layer.at("Units"))
	inSteps(left, 2, func() { body(w.block(2, pool)) })
	TESTQ(left, left)
	unless(JZ, func() { body(w.block(1, pool)) })
}

// combine sets unit u of the block to the sum over i < terms of weight(u, i)
// times row i. weight addresses it from a pointer that moves by step with i.
func (w laneWalk) combine(b unitBlock, terms, rows, weights, step Op, weight func(at reg.Register, u int) Mem) {
	factors, x := b.pool.takeN(len(b.units)), b.pool.take()
	b.each(func(v vec, _, _ int) { w.zero(v) })
	row, at := word(rows), word(weights)
	repeat(word(terms), func() {
		for u, factor := range factors {
			w.load(factor, weight(at, u))
		}
		for e := range w.examples {
			w.load(x, w.cell(row, 0, e))
			for u, factor := range factors {
				w.addProduct(b.units[u][e], factor, x)
			}
		}
		ADDQ(step, at)
		ADDQ(U32(w.row()), row)
	})
}

// unitRow addresses unit u's part of a row-major matrix of vectors.
func unitRow(stride reg.Register) func(at reg.Register, u int) Mem {
	return func(at reg.Register, u int) Mem {
		if u == 0 {
			return Mem{Base: at}
		}
		return Mem{Base: at, Index: stride, Scale: 1}
	}
}

// forward computes a hidden layer's activations.
func (w laneWalk) forward() {
	in, out, weights := w.input(), word(w.layer.at("Out")), word(w.layer.at("Weights"))
	stride := w.vectorBytes(w.layer.at("Inputs"))
	w.eachBlock(w.vectors(), func(b unitBlock) {
		w.combine(b, w.layer.at("Inputs"), in, weights, U8(w.bytes), unitRow(stride))
		w.activate(b)
		b.each(func(v vec, u, e int) { w.store(w.cell(out, u, e), v) })
		ADDQ(U32(2*w.row()), out)
		LEAQ(Mem{Base: weights, Index: stride, Scale: 2}, weights)
	})
}

func (w laneWalk) activate(b unitBlock) {
	CMPB(w.rule.at("Tanh"), U8(0))
	either(JEQ, func() {
		pool := b.pool
		floor := pool.take()
		w.broadcast(floor, w.rule.at("Floor"))
		b.each(func(v vec, _, _ int) { w.atLeast(v, floor, v) })
	}, func() {
		for x := range slices.Chunk(slices.Concat(b.units...), w.examples/2) {
			w.tanh(x, b.pool)
		}
	})
}

// output computes the last layer, the loss's slope and that layer's chains.
func (w laneWalk) output() {
	b, in, out := w.block(1, w.vectors()), w.input(), word(w.layer.at("Out"))
	w.combine(b, w.layer.at("Inputs"), in, w.layer.at("Weights"), U8(w.bytes), unitRow(nil))

	w.slopes(b, out)
	w.accumulate(b, in, w.layer.at("Chains"), nil)
}

// slopes turns the tile's outputs into their deltas, and stores them at out too.
func (w laneWalk) slopes(b unitBlock, out reg.Register) {
	y := w.rowBytes(w.layerAt(Load(Param("first"), GP64())).at("Inputs"))
	ADDQ(w.tile, y)
	b.each(func(r vec, _, e int) { w.sub(r, r, w.cell(y, 0, e)) })
	CMPB(w.rule.at("Bounded"), U8(0))
	unless(JEQ, func() {
		for r := range slices.Chunk(b.units[0], w.examples/2) {
			w.boundedSlope(r, b.pool)
		}
	})
	emphasis := Load(Param("emphasis"), GP64())
	TESTQ(emphasis, emphasis)
	unless(JZ, func() {
		b.each(func(delta vec, _, e int) { w.mul(delta, delta, w.cell(emphasis, 0, e)) })
		ADDQ(U32(w.row()), address(Param("emphasis")))
	})
	b.each(func(delta vec, _, e int) { w.store(w.cell(out, 0, e), delta) })
}

// boundedSlope turns residuals r into r·2^(Decay·r²).
func (w laneWalk) boundedSlope(r []vec, pool vectorPool) {
	square, power, whole := pool.takeN(len(r)), pool.takeN(len(r)), pool.takeN(len(r))
	c, spare := pool.take(), pool.take()
	w.broadcast(c, w.rule.at("Decay"))
	w.broadcast(spare, w.rule.at("Limit"))
	for e := range r {
		w.mul(square[e], r[e], r[e])
		w.atMost(square[e], spare, square[e])
	}
	w.expScaled(power, square, whole, c, spare)
	for e := range r {
		w.mul(r[e], r[e], power[e])
	}
}

// backward computes a hidden layer's deltas and chains.
func (w laneWalk) backward() {
	out, chains := word(w.layer.at("Out")), word(w.layer.at("Chains"))
	column := word(w.layerAt(word(w.layer.at("Above"))).at("Weights"))
	w.eachBlock(w.vectors(), func(b unitBlock) {
		above := w.layerAt(word(w.layer.at("Above")))
		w.combine(b, above.at("Units"), above.at("Out"), column, w.vectorBytes(w.layer.at("Units")),
			func(at reg.Register, u int) Mem { return Mem{Base: at, Disp: u * w.bytes} })
		w.deactivate(b, out)
		CMPQ(w.layer.at("Below"), U8(0))
		unless(JEQ, func() {
			b.each(func(delta vec, u, e int) { w.store(w.cell(out, u, e), delta) })
		})
		stride := w.vectorBytes(w.layer.at("Inputs"))
		w.accumulate(b, w.input(), chains, stride)
		ADDQ(U32(2*w.row()), out)
		ADDQ(U32(2*w.bytes), column)
		LEAQ(Mem{Base: chains, Index: stride, Scale: 2}, chains)
	})
}

// deactivate multiplies the deltas by the slope of the activations at values.
func (w laneWalk) deactivate(b unitBlock, values reg.Register) {
	value, spare := b.pool.take(), b.pool.take()
	through := func(slope func(delta, value, spare vec)) func() {
		return func() {
			b.each(func(delta vec, u, e int) {
				w.load(value, w.cell(values, u, e))
				slope(delta, value, spare)
			})
		}
	}
	w.zero(spare)
	CMPB(w.rule.at("Tanh"), U8(0))
	either(JEQ, through(w.keepWhereSignClear), through(w.tanhSlope))
}

// accumulate extends the chains of the block's units by the tile's examples. A
// chain must take them in order, so several inputs advance together.
func (w laneWalk) accumulate(b unitBlock, in reg.Register, chains Op, stride reg.Register) {
	row, at, left := word(in), word(chains), word(w.layer.at("Inputs"))
	for inputs := w.examples / 2; inputs > 0; inputs /= 2 {
		pool := b.pool
		x := pool.take()
		sums := pool.takeRows(len(b.units), inputs)
		chain := func(u, k int) Mem { return unitRow(stride)(at, u).Offset(k * w.bytes) }
		inSteps(left, inputs, func() {
			unitBlock{units: sums}.each(func(sum vec, u, k int) { w.load(sum, chain(u, k)) })
			for e := range w.examples {
				for k := range inputs {
					w.load(x, w.cell(row, k, e))
					for u, unit := range b.units {
						w.addProduct(sums[u][k], unit[e], x)
					}
				}
			}
			unitBlock{units: sums}.each(func(sum vec, u, k int) { w.store(chain(u, k), sum) })
			ADDQ(U32(inputs*w.row()), row)
			ADDQ(U32(inputs*w.bytes), at)
		})
	}
}
