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
	gates := Word(w.rule.At("Gates"))
	// AVX2's tile is too short to hide the loss's latency, which tiles overlap in a loop of their own.
	apart := w.IsAVX2()
	w.eachTile(func(out reg.Register) {
		b := w.outputs(gates)
		w.loneResiduals(b)
		if apart {
			b.each(func(r Vec, _, e int) { w.Store(w.cell(out, 0, e), r) })
		} else {
			w.loneSlopes(b, out)
		}
		w.nextTile(w.tile)
	})
	if apart {
		w.eachTile(func(out reg.Register) {
			b := w.block(1, w.Vectors())
			w.LoadAll(b.units[0], Mem{Base: out})
			w.loneSlopes(b, out)
		})
	}
	eitherCells(t, LoadArg("tiles"), w.rule.At("Shared"), w.sumGated)
}

// eachTile emits a loop over the call's tiles, each with its row of outputs.
func (w factoredWalk) eachTile(body func(out reg.Register)) {
	out := Word(w.top().At("Out"))
	Repeat(LoadArg("count"), func() {
		body(out)
		ADDQ(U32(w.row()), out)
	})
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
		eitherCells(w.Target, w.tile, w.rule.At("Shared"), func(in cells) {
			w.combine(b, w.layer.At("Inputs"), in, weights, U8(w.VectorBytes), unitRow(stride))
		})
		for u, unit := range b.units {
			w.addUnit(out.units[0], Mem{Base: top, Disp: u * w.VectorBytes}, unit, w.gate(gates, u, 0), b.pool)
		}
		b.pass(gates, U32(w.LaneTile*w.gateSize()))
		b.pass(top, U32(w.VectorBytes))
		b.pass(weights, stride)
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
