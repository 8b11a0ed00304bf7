package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "lanenet", Name: "terms", Kernels: []Kernel{
		{Name: "terms", Params: "first *layer[T], rule *netRule[T], tiles, terms *T, count int", Body: termsKernel},
	}})
}

// termsKernel is lanenet.Net.Terms: it takes each tile up, and not down again.
func termsKernel(t Target) {
	w, terms := newLaneWalk(t), LoadArg("terms")
	store := func(values []Vec) {
		for e, v := range values {
			w.Store(w.cell(terms, 0, e), v)
		}
	}
	Repeat(LoadArg("count"), func() {
		w.walk("Above", w.forward, func() {})
		w.sums(func(unitBlock) {})
		pool, rows := w.Vectors(), w.outputRows()
		sums := pool.TakeN(w.LaneTile)
		choose(w.rule.At("Loss"), []constantCase{
			{"Squared", func() {
				w.residuals(rows, sums, pool)
				store(sums)
			}},
			{"Bounded", func() {
				w.residuals(rows, sums, pool)
				store(w.bells(sums, pool))
			}},
			{"Hinge", func() {
				w.sumShortfalls(rows, sums, pool)
				store(sums)
			}},
		})
		ADDQ(U32(w.row()), terms)
		w.nextTile(w.tile)
		MOVQ(Arg("first"), w.cursor)
	})
}

// sumShortfalls sums max(0, 1 - y·f) over each example's outputs.
func (w laneWalk) sumShortfalls(rows outputRows, sums []Vec, pool Pool) {
	one, zero := pool.TakeBroadcast(w.Number(1)), pool.Take()
	f, shortfall, spare := pool.Take(), pool.Take(), pool.Take()
	w.Zero(zero)
	w.Zero(sums...)
	w.eachOutput(rows, func(at func(int) Mem, y cells) {
		for e, sum := range sums {
			w.Load(f, at(e))
			w.Move(shortfall, one)
			w.SubProduct(shortfall, f, y.operand(0, e, spare))
			w.Max(shortfall, zero, shortfall)
			w.Add(sum, sum, shortfall)
		}
	})
}
