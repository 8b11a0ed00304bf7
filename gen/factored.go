package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("factored",
		kernel{name: "factored", params: laneParams, body: factoredKernel},
		kernel{name: "unfactor", params: "h, w, topGrad, top *T, inputs, units int", body: unfactorKernel},
	)
}

// A factoredWalk is the lane kernel of the networks that asm.Factored accepts.
// It first takes every tile up, keeping only the output's deltas and which units
// were on. Then blocks of chains stay in registers while the examples pass by.
// Stores are what this saves: on Zen 4 each takes the time of two FMAs.
type factoredWalk struct{ laneWalk }

func factoredKernel(t target) {
	w := factoredWalk{newLaneWalk(t)}
	gates, deltas := word(w.rule.at("Gates")), word(w.top().at("Out"))
	repeat(Load(Param("count"), GP64()), func() {
		w.slopes(w.outputs(gates), deltas)
		ADDQ(U32(w.row()), deltas)
		w.nextTile(w.tile)
	})
	w.sumGated()
}

func (w factoredWalk) top() record { return w.layerAt(word(w.layer.at("Above"))) }

// gateSize is the bytes that note where one unit is on for one example.
func (w factoredWalk) gateSize() int {
	if w.is512() {
		return 2
	}
	return w.bytes
}

// gate addresses unit u's note for example e of a tile.
func (w factoredWalk) gate(gates reg.Register, u, e int) Mem {
	return Mem{Base: gates, Disp: (u*w.examples + e) * w.gateSize()}
}

var gateMasks = []reg.Register{reg.K1, reg.K2, reg.K3, reg.K4}

// outputs computes a tile's outputs, and appends its gates.
func (w factoredWalk) outputs(gates reg.Register) unitBlock {
	out := w.block(1, w.vectors())
	out.each(func(v vec, _, _ int) { w.zero(v) })
	weights, top := word(w.layer.at("Weights")), word(w.top().at("Weights"))
	stride := w.vectorBytes(w.layer.at("Inputs"))
	w.eachBlock(out.pool, func(b unitBlock) {
		w.combine(b, w.layer.at("Inputs"), w.tile, weights, U8(w.bytes), unitRow(stride))
		factor, constant := b.pool.take(), b.pool.take()
		w.broadcast(constant, w.rule.at("Floor"))
		if !w.is512() {
			w.broadcast(constant, w.rule.at("One"))
		}
		for u, unit := range b.units {
			w.load(factor, Mem{Base: top, Disp: u * w.bytes})
			for e, z := range unit {
				w.addIfOn(out.units[0][e], factor, z, constant, w.gate(gates, u, e), gateMasks[e%len(gateMasks)], b.pool)
			}
		}
		ADDQ(U32(w.gate(gates, len(b.units), 0).Disp), gates)
		ADDQ(U32(2*w.bytes), top)
		LEAQ(Mem{Base: weights, Index: stride, Scale: 2}, weights)
	})
	return out
}

// addIfOn is sum += factor·relu(z), and notes at gate whether z's sign is clear.
// It clobbers z. AVX-512 wants a constant of -0, and AVX2 one of 1.
func (w factoredWalk) addIfOn(sum, factor, z, constant vec, gate Mem, k reg.Register, pool vectorPool) {
	if w.is512() {
		byElement(w.target, VPTESTNMD, VPTESTNMQ)(constant, z, k)
		KMOVW(k, gate)
		byElement(w.target, VFMADD231PS, VFMADD231PD)(z, factor, k, sum)
		return
	}
	on := pool.take()
	w.zero(on)
	byElement(w.target, VBLENDVPS, VBLENDVPD)(z, on, constant, on)
	w.store(gate, on)
	w.zero(on)
	w.atLeast(z, on, z)
	w.addProduct(sum, factor, z)
}

// sumGated extends every chain, in blocks of as many as the registers hold.
func (w factoredWalk) sumGated() {
	gates, chains, unitsLeft := word(w.rule.at("Gates")), word(w.layer.at("Chains")), word(w.layer.at("Units"))
	for units := w.registers / 8; units > 0; units /= 2 {
		inSteps(unitsLeft, units, func() {
			rows, inputsLeft := Load(Param("tiles"), GP64()), word(w.layer.at("Inputs"))
			for _, inputs := range []int{4, 2, 1} {
				inSteps(inputsLeft, inputs, func() {
					w.sumBlock(units, inputs, chains, rows, gates)
					ADDQ(U32(inputs*w.bytes), chains)
					ADDQ(U32(inputs*w.row()), rows)
				})
			}
			for range units - 1 {
				ADDQ(w.vectorBytes(w.layer.at("Inputs")), chains)
			}
			ADDQ(U32(w.gate(gates, units, 0).Disp), gates)
		})
	}
}

// sumBlock takes a block of chains through all the tiles.
func (w factoredWalk) sumBlock(units, inputs int, chains, firstRows, firstGates reg.Register) {
	pool := w.vectors()
	sums := pool.takeRows(units, inputs)
	eachChain := func(do func(sum vec, at Mem)) {
		at, stride := word(chains), w.vectorBytes(w.layer.at("Inputs"))
		for _, unit := range sums {
			for k, sum := range unit {
				do(sum, Mem{Base: at, Disp: k * w.bytes})
			}
			ADDQ(stride, at)
		}
	}
	eachChain(w.load)
	rows, gates, deltas := word(firstRows), word(firstGates), word(w.top().at("Out"))
	one := pool.take()
	w.broadcast(one, w.rule.at("One"))
	repeat(Load(Param("count"), GP64()), func() {
		for e := range w.examples {
			w.addExample(sums, pool, one, rows, gates, deltas, e)
		}
		w.nextTile(rows)
		ADDQ(scaled(w.layer.at("Units"), w.examples*w.gateSize()), gates)
		ADDQ(U32(w.row()), deltas)
	})
	eachChain(func(sum vec, at Mem) { w.store(at, sum) })
}

// addExample adds delta·x[k] to the sums of the units that are on. AMD has pipes
// for additions beside those for FMAs; doing some of the additions as FMAs by 1,
// which changes no bit, keeps both kinds busy.
func (w factoredWalk) addExample(sums [][]vec, pool vectorPool, one vec, rows, gates, deltas reg.Register, e int) {
	units, inputs := len(sums), len(sums[0])
	delta, term := pool.take(), pool.take()
	w.load(delta, w.cell(deltas, 0, e))
	on := make([]vec, units)
	for u := range on {
		if w.is512() {
			KMOVW(w.gate(gates, u, e), gateMasks[u])
		} else {
			on[u] = pool.take()
			w.load(on[u], w.gate(gates, u, e))
		}
	}
	for k := range inputs {
		w.mul(term, delta, w.cell(rows, k, e))
		for u := range units {
			switch sum := sums[u][k]; {
			case !w.is512():
				w.addProduct(sum, on[u], term)
			case u == 0 && k < (units-1)*inputs/3:
				byElement(w.target, VFMADD231PS, VFMADD231PD)(one, term, gateMasks[u], sum)
			default:
				byElement(w.target, VADDPS, VADDPD)(term, sum, gateMasks[u], sum)
			}
		}
	}
}

// unfactorKernel is asm.Unfactor on whole vectors.
func unfactorKernel(t target) {
	pool := t.vectors()
	factor, sum, x, product := pool.take(), pool.take(), pool.take(), pool.take()
	h, w := Load(Param("h"), GP64()), Load(Param("w"), GP64())
	topGrad, top := Load(Param("topGrad"), GP64()), Load(Param("top"), GP64())
	repeat(Load(Param("units"), GP64()), func() {
		t.load(factor, Mem{Base: top})
		t.zero(sum)
		repeat(Load(Param("inputs"), GP64()), func() {
			t.load(x, Mem{Base: h})
			t.mul(product, x, Mem{Base: w})
			t.add(sum, sum, product)
			t.mul(x, x, factor)
			t.store(Mem{Base: h}, x)
			ADDQ(U8(t.bytes), h)
			ADDQ(U8(t.bytes), w)
		})
		t.sub(product, sum, sum) // NaN unless finite
		t.add(sum, sum, product)
		t.store(Mem{Base: topGrad}, sum)
		ADDQ(U8(t.bytes), topGrad)
		ADDQ(U8(t.bytes), top)
	})
}
