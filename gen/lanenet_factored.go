package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "lanenet", Name: "factored", Kernels: []Kernel{
		{Name: "factored", Params: laneParams, Body: factoredKernel},
		{Name: "unfactor", Params: "h, w, topGrad, top *T, inputs, units int", Body: unfactorKernel},
	}})
}

// A factoredWalk is the lane kernel of the networks that lanenet.Factored accepts.
// It first takes every tile up, keeping only the output's deltas and which units
// were on. Then blocks of chains stay in registers while the examples pass by.
// Stores are what this saves: on Zen 4 each takes the time of two FMAs.
type factoredWalk struct{ laneWalk }

func factoredKernel(t Target) {
	w := factoredWalk{newLaneWalk(t)}
	gates, deltas := Word(w.rule.At("Gates")), Word(w.top().At("Out"))
	Repeat(LoadArg("count"), func() {
		w.slopes(w.outputs(gates), deltas)
		ADDQ(U32(w.row()), deltas)
		w.nextTile(w.tile)
	})
	w.sumGated()
}

func (w factoredWalk) top() Struct { return w.layerAt(Word(w.layer.At("Above"))) }

// gateSize is the bytes that note where one unit is on for one example.
func (w factoredWalk) gateSize() int {
	if w.IsAVX512() {
		return 2
	}
	return w.VectorBytes
}

// gate addresses unit u's note for example e of a tile.
func (w factoredWalk) gate(gates reg.Register, u, e int) Mem {
	return Mem{Base: gates, Disp: (u*w.LaneTile + e) * w.gateSize()}
}

var gateMasks = []reg.Register{reg.K1, reg.K2, reg.K3, reg.K4}

// outputs computes a tile's outputs, and appends its gates.
func (w factoredWalk) outputs(gates reg.Register) unitBlock {
	out := w.block(1, w.Vectors())
	out.each(func(v Vec, _, _ int) { w.Zero(v) })
	weights, top := Word(w.layer.At("Weights")), Word(w.top().At("Weights"))
	stride := w.vectorBytes(w.layer.At("Inputs"))
	w.eachBlock(out.pool, func(b unitBlock) {
		w.combine(b, w.layer.At("Inputs"), w.tile, weights, U8(w.VectorBytes), unitRow(stride))
		for u, unit := range b.units {
			w.addUnit(out.units[0], Mem{Base: top, Disp: u * w.VectorBytes}, unit, w.gate(gates, u, 0), b.pool)
		}
		ADDQ(U32(w.gate(gates, len(b.units), 0).Disp), gates)
		ADDQ(U32(2*w.VectorBytes), top)
		LEAQ(Mem{Base: weights, Index: stride, Scale: 2}, weights)
	})
	return out
}

// addUnit is sum += factor·relu(z) for each example, and notes from gate on whether z's
// sign is clear. It clobbers z.
func (w factoredWalk) addUnit(sums []Vec, factorAt Mem, z []Vec, gate Mem, pool Pool) {
	factor := pool.Take()
	w.Load(factor, factorAt)
	if w.IsAVX512() {
		sign := pool.TakeBroadcast(w.SignBit())
		for e, sum := range sums {
			k := gateMasks[e%len(gateMasks)]
			ByElement(w.Target, VPTESTNMD, VPTESTNMQ)(sign, z[e], k)
			KMOVW(k, gate.Offset(e*w.gateSize()))
			ByElement(w.Target, VFMADD231PS, VFMADD231PD)(z[e], factor, k, sum)
		}
		return
	}
	one, zero := pool.TakeBroadcast(w.Number(1)), pool.Take()
	w.Zero(zero)
	for first := 0; first < len(sums); first += w.LoadsAtOnce() {
		spare := pool
		on := spare.TakeN(w.LoadsAtOnce())
		for i, v := range on {
			e := first + i
			w.WhereSignClear(v, one, z[e], zero)
			w.Max(z[e], zero, z[e])
			w.AddProduct(sums[e], factor, z[e])
		}
		for i, v := range on {
			w.Store(gate.Offset((first+i)*w.gateSize()), v)
		}
	}
}

// sumGated extends every chain, in blocks of as many as the registers hold. All units
// take a few inputs before the next few, so that only those need to stay in L1.
func (w factoredWalk) sumGated() {
	rows, inputsLeft := LoadArg("tiles"), Word(w.layer.At("Inputs"))
	firstChains := Local(Word(w.layer.At("Chains")))
	for _, inputs := range []int{4, 2, 1} {
		InSteps(inputsLeft, inputs, func() {
			gates, chains, unitsLeft := Word(w.rule.At("Gates")), Word(firstChains), Word(w.layer.At("Units"))
			for units := w.LaneTile / 2; units > 0; units /= 2 {
				InSteps(unitsLeft, units, func() {
					w.sumBlock(units, inputs, chains, rows, gates)
					ADDQ(Scaled(w.layer.At("Inputs"), units*w.VectorBytes), chains)
					ADDQ(U32(w.gate(gates, units, 0).Disp), gates)
				})
			}
			ADDQ(U32(inputs*w.VectorBytes), firstChains)
			ADDQ(U32(inputs*w.row()), rows)
		})
	}
}

// sumBlock takes a block of chains through all the tiles.
func (w factoredWalk) sumBlock(units, inputs int, chains, firstRows, firstGates reg.Register) {
	pool := w.Vectors()
	sums := pool.TakeRows(units, inputs)
	eachChain := func(do func(sum Vec, at Mem)) {
		at, stride := Word(chains), w.vectorBytes(w.layer.At("Inputs"))
		for _, unit := range sums {
			for k, sum := range unit {
				do(sum, Mem{Base: at, Disp: k * w.VectorBytes})
			}
			ADDQ(stride, at)
		}
	}
	w.takeUp(eachChain)
	rows, gates, deltas := Word(firstRows), Word(firstGates), Word(w.top().At("Out"))
	one := pool.TakeBroadcast(w.Number(1))
	Repeat(LoadArg("count"), func() {
		for e := 0; e < w.LaneTile; e += w.LoadsAtOnce() {
			if w.IsAVX512() {
				w.addMasked(sums, pool, one, rows, gates, deltas, e)
			} else {
				w.addGated(sums, pool, rows, gates, deltas, e)
			}
		}
		w.nextTile(rows)
		ADDQ(Scaled(w.layer.At("Units"), w.LaneTile*w.gateSize()), gates)
		ADDQ(U32(w.row()), deltas)
	})
	w.putDown(eachChain, pool)
}

// addGated adds delta·x[k], times a gate of 0 or 1, to each unit's sums, for as many
// examples from e on as one load serves.
func (w factoredWalk) addGated(sums [][]Vec, pool Pool, rows, gates, deltas reg.Register, e int) {
	examples := w.LoadsAtOnce()
	delta, term, on := pool.TakeN(examples), pool.TakeN(examples), pool.TakeRows(len(sums), examples)
	w.LoadAll(delta, w.cell(deltas, 0, e))
	for u := range sums {
		w.LoadAll(on[u], w.gate(gates, u, e))
	}
	for k := range sums[0] {
		w.LoadAll(term, w.cell(rows, k, e))
		for i := range examples {
			w.Mul(term[i], term[i], delta[i])
			for u, unit := range sums {
				w.AddProduct(unit[k], on[u][i], term[i])
			}
		}
	}
}

// addMasked is addGated with AVX-512's masks. AMD has pipes for additions beside those
// for FMAs; doing some of the additions as FMAs by 1, which changes no bit, keeps both
// kinds busy.
func (w factoredWalk) addMasked(sums [][]Vec, pool Pool, one Vec, rows, gates, deltas reg.Register, e int) {
	units, inputs := len(sums), len(sums[0])
	delta, term := pool.Take(), pool.Take()
	w.Load(delta, w.cell(deltas, 0, e))
	for u := range units {
		KMOVW(w.gate(gates, u, e), gateMasks[u])
	}
	for k := range inputs {
		w.Mul(term, delta, w.cell(rows, k, e))
		for u, unit := range sums {
			if u == 0 && k < (units-1)*inputs/3 {
				ByElement(w.Target, VFMADD231PS, VFMADD231PD)(one, term, gateMasks[u], unit[k])
			} else {
				ByElement(w.Target, VADDPS, VADDPD)(term, unit[k], gateMasks[u], unit[k])
			}
		}
	}
}

// unfactorKernel is lanenet.Unfactor on whole vectors.
func unfactorKernel(t Target) {
	pool := t.Vectors()
	factor, sum, x, product := pool.Take(), pool.Take(), pool.Take(), pool.Take()
	h, w := LoadArg("h"), LoadArg("w")
	topGrad, top := LoadArg("topGrad"), LoadArg("top")
	Repeat(LoadArg("units"), func() {
		t.Load(factor, Mem{Base: top})
		t.Zero(sum)
		Repeat(LoadArg("inputs"), func() {
			t.Load(x, Mem{Base: h})
			t.Mul(product, x, Mem{Base: w})
			t.Add(sum, sum, product)
			t.Mul(x, x, factor)
			t.Store(Mem{Base: h}, x)
			ADDQ(U8(t.VectorBytes), h)
			ADDQ(U8(t.VectorBytes), w)
		})
		t.Sub(product, sum, sum) // NaN unless finite
		t.Add(sum, sum, product)
		t.Store(Mem{Base: topGrad}, sum)
		ADDQ(U8(t.VectorBytes), topGrad)
		ADDQ(U8(t.VectorBytes), top)
	})
}
