package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "lanenet", Name: "lanenet", Kernels: []Kernel{
		{Name: "backpropagate", Params: laneParams, Body: backpropagateKernel},
	}})
}

const laneParams = "first *layer[T], rule *netRule[T], tiles, exampleWeights *T, count int"

// A laneWalk takes a tile of examples up and down the list of layers, as
// lanenet.Net describes. It works on two units at a time, with a register for
// each unit and example; widths and depth are counts of its loops.
type laneWalk struct {
	Target
	tile   reg.Register // the examples
	cursor reg.Register // points to layer
	layer  Struct
	rule   Struct
}

func newLaneWalk(t Target) laneWalk {
	w := laneWalk{
		Target: t,
		tile:   LoadArg("tiles"), cursor: LoadArg("first"), rule: StructArg("rule"),
	}
	w.layer = w.layerAt(w.cursor)
	return w
}

func backpropagateKernel(t Target) {
	w := newLaneWalk(t)
	Repeat(LoadArg("count"), func() {
		w.walk("Above", w.forward, func() {})
		w.output()
		w.walk("Below", func() {}, w.backward)
		w.nextTile(w.tile)
	})
}

// nextTile moves a pointer on by a tile. The cursor must be at the first layer.
func (w laneWalk) nextTile(at reg.Register) {
	ADDQ(w.rowBytes(w.layer.At("Inputs")), at)
	ADDQ(U32(w.row()), at)
}

func (w laneWalk) layerAt(pointer reg.Register) Struct {
	return StructLike("first", pointer)
}

// walk follows a link to the end of the list, with code before and after each move.
func (w laneWalk) walk(link string, before, after func()) {
	top := NewLabel(link)
	IfNonzero(w.layer.At(link), func() {
		Place(top)
		before()
		MOVQ(w.layer.At(link), w.cursor)
		after()
		CMPQ(w.layer.At(link), U8(0))
		JNE(top)
	})
}

// row is the size in bytes of one input's or unit's vectors in a tile.
func (w laneWalk) row() int { return w.LaneTile * w.VectorBytes }

func (w laneWalk) rowBytes(rows Op) reg.Register       { return Scaled(rows, w.row()) }
func (w laneWalk) vectorBytes(vectors Op) reg.Register { return Scaled(vectors, w.VectorBytes) }

// cell is the address of example e in row i.
func (w laneWalk) cell(rows reg.Register, i, e int) Mem {
	return Mem{Base: rows, Disp: i*w.row() + e*w.VectorBytes}
}

// input is the layer's input rows: the tile itself for the first layer.
func (w laneWalk) input() reg.Register {
	in := Word(w.layer.At("In"))
	TESTQ(in, in)
	CMOVQEQ(w.tile, in)
	return in
}

// A unitBlock is a register for each example of one or two units, and the
// registers that are left.
type unitBlock struct {
	units [][]Vec
	pool  Pool
}

func (w laneWalk) block(units int, pool Pool) unitBlock {
	rows := pool.TakeRows(units, w.LaneTile)
	return unitBlock{rows, pool}
}

func (b unitBlock) each(do func(v Vec, unit, example int)) {
	for u, unit := range b.units {
		for e, v := range unit {
			do(v, u, e)
		}
	}
}

// eachBlock emits a loop over the layer's pairs of units, and the odd one out.
func (w laneWalk) eachBlock(pool Pool, body func(b unitBlock)) {
	left := Word(w.layer.At("Units"))
	InSteps(left, 2, func() { body(w.block(2, pool)) })
	IfNonzero(left, func() { body(w.block(1, pool)) })
}

// combine sets unit u of the block to the sum over i < terms of weight(u, i)
// times row i. weight addresses it from a pointer that moves by step with i.
func (w laneWalk) combine(b unitBlock, terms, rows, weights, step Op, weight func(at reg.Register, u int) Mem) {
	factors, x := b.pool.TakeN(len(b.units)), b.pool.TakeN(w.LoadsAtOnce())
	b.each(func(v Vec, _, _ int) { w.Zero(v) })
	row, at := Word(rows), Word(weights)
	Repeat(Word(terms), func() {
		for u, factor := range factors {
			w.Load(factor, weight(at, u))
		}
		for e := range w.LaneTile {
			if e%len(x) == 0 {
				w.LoadAll(x, w.cell(row, 0, e))
			}
			for u, factor := range factors {
				w.AddProduct(b.units[u][e], factor, x[e%len(x)])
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
	in, out, weights := w.input(), Word(w.layer.At("Out")), Word(w.layer.At("Weights"))
	stride := w.vectorBytes(w.layer.At("Inputs"))
	w.eachBlock(w.Vectors(), func(b unitBlock) {
		w.combine(b, w.layer.At("Inputs"), in, weights, U8(w.VectorBytes), unitRow(stride))
		w.activate(b)
		b.each(func(v Vec, u, e int) { w.Store(w.cell(out, u, e), v) })
		ADDQ(U32(2*w.row()), out)
		LEAQ(Mem{Base: weights, Index: stride, Scale: 2}, weights)
	})
}

func (w laneWalk) activate(b unitBlock) {
	CMPB(w.rule.At("Tanh"), U8(0))
	Either(JEQ, func() {
		pool := b.pool
		floor := pool.Take()
		w.Broadcast(floor, w.rule.At("Floor"))
		b.each(func(v Vec, _, _ int) { w.AtLeast(v, floor, v) })
	}, func() { tanh(w.Target, slices.Concat(b.units...), w.LaneTile/2, b.pool) })
}

// output computes the last layer, the loss's slope and that layer's chains.
func (w laneWalk) output() {
	b, in, out := w.block(1, w.Vectors()), w.input(), Word(w.layer.At("Out"))
	w.combine(b, w.layer.At("Inputs"), in, w.layer.At("Weights"), U8(w.VectorBytes), unitRow(nil))

	w.slopes(b, out)
	w.accumulate(b, in, w.layer.At("Chains"), nil)
}

// slopes turns the tile's outputs into their deltas, and stores them at out too.
func (w laneWalk) slopes(b unitBlock, out reg.Register) {
	y := w.rowBytes(w.layerAt(LoadArg("first")).At("Inputs"))
	ADDQ(w.tile, y)
	b.each(func(r Vec, _, e int) { w.Sub(r, r, w.cell(y, 0, e)) })
	If(w.rule.At("Bounded"), func() {
		for r := range slices.Chunk(b.units[0], w.LaneTile/2) {
			w.boundedSlope(r, b.pool)
		}
	})
	exampleWeights := LoadArg("exampleWeights")
	IfNonzero(exampleWeights, func() {
		b.each(func(delta Vec, _, e int) { w.Mul(delta, delta, w.cell(exampleWeights, 0, e)) })
		ADDQ(U32(w.row()), Arg("exampleWeights"))
	})
	b.each(func(delta Vec, _, e int) { w.Store(w.cell(out, 0, e), delta) })
}

// boundedSlope turns residuals r into r·2^(Decay·r²).
func (w laneWalk) boundedSlope(r []Vec, pool Pool) {
	square, power, whole := pool.TakeN(len(r)), pool.TakeN(len(r)), pool.TakeN(len(r))
	c, spare := pool.Take(), pool.Take()
	w.Broadcast(c, w.rule.At("Decay"))
	w.Broadcast(spare, w.rule.At("Limit"))
	for e := range r {
		w.Mul(square[e], r[e], r[e])
		w.Min(square[e], spare, square[e])
	}
	expScaled(w.Target, power, square, whole, c, spare)
	for e := range r {
		w.Mul(r[e], r[e], power[e])
	}
}

// backward computes a hidden layer's deltas and chains.
func (w laneWalk) backward() {
	out, chains := Word(w.layer.At("Out")), Word(w.layer.At("Chains"))
	column := Word(w.layerAt(Word(w.layer.At("Above"))).At("Weights"))
	w.eachBlock(w.Vectors(), func(b unitBlock) {
		above := w.layerAt(Word(w.layer.At("Above")))
		w.combine(b, above.At("Units"), above.At("Out"), column, w.vectorBytes(above.At("Inputs")),
			func(at reg.Register, u int) Mem { return Mem{Base: at, Disp: u * w.VectorBytes} })
		w.deactivate(b, out)
		IfNonzero(w.layer.At("Below"), func() {
			b.each(func(delta Vec, u, e int) { w.Store(w.cell(out, u, e), delta) })
		})
		stride := w.vectorBytes(w.layer.At("Inputs"))
		w.accumulate(b, w.input(), chains, stride)
		ADDQ(U32(2*w.row()), out)
		ADDQ(U32(2*w.VectorBytes), column)
		LEAQ(Mem{Base: chains, Index: stride, Scale: 2}, chains)
	})
}

// deactivate multiplies the deltas by the slope of the activations at values.
func (w laneWalk) deactivate(b unitBlock, values reg.Register) {
	value, spare := b.pool.Take(), b.pool.Take()
	through := func(slope func(delta Vec)) {
		b.each(func(delta Vec, u, e int) {
			w.Load(value, w.cell(values, u, e))
			slope(delta)
		})
	}
	IfElse(w.rule.At("Tanh"), func() {
		one := b.pool.TakeBroadcast(w.Number(1))
		through(func(delta Vec) { tanhSlope(w.Target, delta, value, one, spare) })
	}, func() {
		w.Zero(spare)
		through(func(delta Vec) { w.KeepWhereSignClear(delta, value, spare) })
	})
}
