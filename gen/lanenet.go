package main

import (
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

const laneParams = "first *layer[T], rule *netRule[T], tiles, importances *T, count int"

// A laneWalk takes a tile of examples up and down the list of layers, as
// lanenet.Net describes. It works on a few units at a time, with a register for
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
		CMPQ(w.layer.At("Units"), U8(1))
		Either(JEQ, w.loneOutput, w.severalOutputs)
		w.walk("Below", func() {}, w.backward)
		w.nextTile(w.tile)
	})
}

func (w laneWalk) nextTile(at reg.Register) { ADDQ(w.rule.At("TileBytes"), at) }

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

// withInput emits body for the layer's input rows: the tile itself for the first layer.
func (w laneWalk) withInput(body func(in cells)) {
	in := Word(w.layer.At("In"))
	TESTQ(in, in)
	CMOVQEQ(w.tile, in)
	eitherCells(w.Target, in, w.layer.At("Shared"), body)
}

// A unitBlock is a register for each example of a few units, and the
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

// eachBlock emits a loop over the layer's units, three at a time if the registers hold
// them, and else two. It leaves no unit alone that could have company.
func (w laneWalk) eachBlock(pool Pool, body func(b unitBlock)) {
	left := Word(w.layer.At("Units"))
	const temporaries = 8
	if pool.Left() >= 3*w.LaneTile+temporaries {
		top := NewLabel("threes")
		Place(top)
		CMPQ(left, U8(3))
		Unless(JLT, func() {
			CMPQ(left, U8(4))
			Unless(JEQ, func() {
				body(w.block(3, pool))
				SUBQ(U8(3), left)
				JMP(top)
			})
		})
	}
	InSteps(left, 2, func() { body(w.block(2, pool)) })
	IfNonzero(left, func() { body(w.block(1, pool)) })
}

// pass moves a pointer past the block's units, each of which takes so many bytes.
func (b unitBlock) pass(pointer reg.Register, bytes Op) {
	if n, ok := bytes.(U32); ok {
		ADDQ(n*U32(len(b.units)), pointer)
		return
	}
	for range b.units {
		ADDQ(bytes, pointer)
	}
}

// combine sets unit u of the block to the sum over i < terms of weight(u, i)
// times row i. weight addresses it from a pointer that moves by step with i.
func (w laneWalk) combine(b unitBlock, terms Op, rows cells, weights, step Op, weight func(at reg.Register, u int) Mem) {
	factors, x := b.pool.TakeN(len(b.units)), b.pool.TakeN(w.LoadsAtOnce())
	b.each(func(v Vec, _, _ int) { w.Zero(v) })
	row, at := rows.copied(), Word(weights)
	Repeat(Word(terms), func() {
		for u, factor := range factors {
			w.Load(factor, weight(at, u))
		}
		for e := range w.LaneTile {
			if e%len(x) == 0 {
				row.load(x, 0, e)
			}
			for u, factor := range factors {
				w.AddProduct(b.units[u][e], factor, x[e%len(x)])
			}
		}
		ADDQ(step, at)
		ADDQ(U32(row.rowBytes()), row.base)
	})
}

// unitRow addresses unit u's part of a row-major matrix of vectors.
func unitRow(stride reg.Register) func(at reg.Register, u int) Mem {
	return func(at reg.Register, u int) Mem {
		if u == 0 {
			return Mem{Base: at}
		}
		return Mem{Base: at, Index: stride, Scale: uint8(u)}
	}
}

// sums emits a loop that computes the layer's blocks of z, and stores what finish makes of them.
func (w laneWalk) sums(finish func(b unitBlock)) {
	out, weights := Word(w.layer.At("Out")), Word(w.layer.At("Weights"))
	stride := w.vectorBytes(w.layer.At("Inputs"))
	w.eachBlock(w.Vectors(), func(b unitBlock) {
		w.withInput(func(in cells) {
			w.combine(b, w.layer.At("Inputs"), in, weights, U8(w.VectorBytes), unitRow(stride))
		})
		finish(b)
		b.each(func(v Vec, u, e int) { w.Store(w.cell(out, u, e), v) })
		b.pass(out, U32(w.row()))
		b.pass(weights, stride)
	})
}

// forward computes a hidden layer's activations.
func (w laneWalk) forward() {
	w.sums(func(b unitBlock) { w.eachActivation(func(a laneActivation) { a.value(w, b) }) })
}

// loneOutput computes a last layer of one unit, its deltas and its chains, all in registers.
func (w laneWalk) loneOutput() {
	b := w.block(1, w.Vectors())
	w.withInput(func(in cells) {
		w.combine(b, w.layer.At("Inputs"), in, w.layer.At("Weights"), U8(w.VectorBytes), unitRow(nil))
	})
	out := Word(w.layer.At("Out"))
	w.loneResiduals(b)
	w.loneSlopes(b, out)
	w.withInput(func(in cells) { w.accumulate(b, in, w.layer.At("Chains"), nil) })
}

// severalOutputs is loneOutput for a layer whose units the loss takes together.
func (w laneWalk) severalOutputs() {
	w.sums(func(unitBlock) {})
	w.slopes()
	w.extend(func(b unitBlock, out reg.Register) {
		b.each(func(delta Vec, u, e int) { w.Load(delta, w.cell(out, u, e)) })
	})
}

// backward computes a hidden layer's deltas and chains.
func (w laneWalk) backward() {
	column := Word(w.layerAt(Word(w.layer.At("Above"))).At("Weights"))
	w.extend(func(b unitBlock, out reg.Register) {
		w.hiddenDeltas(b, out, column)
		b.pass(column, U32(w.VectorBytes))
	})
}

// extend emits a loop that extends the layer's chains, by the blocks that deltas fills.
func (w laneWalk) extend(deltas func(b unitBlock, out reg.Register)) {
	out, chains := Word(w.layer.At("Out")), Word(w.layer.At("Chains"))
	w.eachBlock(w.Vectors(), func(b unitBlock) {
		deltas(b, out)
		stride := w.vectorBytes(w.layer.At("Inputs"))
		w.withInput(func(in cells) { w.accumulate(b, in, chains, stride) })
		b.pass(out, U32(w.row()))
		b.pass(chains, stride)
	})
}

// hiddenDeltas computes those of the units whose values are at out, and whose outgoing
// weights are the columns from column on. It leaves them at out too, if a layer needs them.
func (w laneWalk) hiddenDeltas(b unitBlock, out, column reg.Register) {
	above := w.layerAt(Word(w.layer.At("Above")))
	w.combine(b, above.At("Units"), vectorCells(w.Target, Word(above.At("Out"))), column, w.vectorBytes(above.At("Inputs")),
		func(at reg.Register, u int) Mem { return Mem{Base: at, Disp: u * w.VectorBytes} })
	w.eachActivation(func(a laneActivation) {
		pool := b.pool
		value := pool.Take()
		slope := a.slope(w, pool)
		b.each(func(delta Vec, u, e int) {
			w.Load(value, w.cell(out, u, e))
			slope(delta, value)
		})
	})
	IfNonzero(w.layer.At("Below"), func() {
		b.each(func(delta Vec, u, e int) { w.Store(w.cell(out, u, e), delta) })
	})
}

// A constantCase is the code for one constant of package lanenet.
type constantCase struct {
	name string
	emit func()
}

// choose runs the case that the word x holds, if there is one.
func choose(x Mem, cases []constantCase) {
	done := NewLabel("chosen")
	for _, c := range cases {
		CMPQ(x, U8(Integer("lanenet."+c.name)))
		Unless(JNE, func() {
			c.emit()
			JMP(done)
		})
	}
	Place(done)
}
