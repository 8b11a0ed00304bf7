package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// accumulate extends the chains of the block's units by the tile's examples. A
// chain must take them in order, so several inputs advance together.
func (w laneWalk) accumulate(b unitBlock, in cells, chains Op, stride reg.Register) {
	row, at, left := in.copied(), Word(chains), Word(w.layer.At("Inputs"))
	for inputs := min(w.LaneTile/2, (b.pool.Left()-2)/len(b.units)); inputs > 0; inputs /= 2 {
		pool := b.pool
		sums := pool.TakeRows(len(b.units), inputs)
		spare := pool
		x := spare.TakeN(1)
		chains := chainBlock(func(do func(sum Vec, at Mem)) {
			unitBlock{units: sums}.each(func(sum Vec, u, k int) { do(sum, unitRow(stride)(at, u).Offset(k*w.VectorBytes)) })
		})
		InSteps(left, inputs, func() {
			w.takeUp(chains)
			for e := range w.LaneTile {
				for k := range inputs {
					row.load(x, k, e)
					for u, unit := range b.units {
						w.AddProduct(sums[u][k], unit[e], x[0])
					}
				}
			}
			w.putDown(chains, pool)
			ADDQ(U32(inputs*row.rowBytes()), row.base)
			ADDQ(U32(inputs*w.VectorBytes), at)
		})
	}
}

// A chainBlock visits some chains: the register of each, and its place in memory.
type chainBlock func(do func(sum Vec, at Mem))

// takeUp loads the chains, or starts them.
func (w laneWalk) takeUp(each chainBlock) {
	IfElse(w.rule.At("Fresh"), func() { each(func(sum Vec, _ Mem) { w.Zero(sum) }) }, func() { each(w.Load) })
}

// putDown stores the chains, times the rule's Share if they are final.
func (w laneWalk) putDown(each chainBlock, pool Pool) {
	IfElse(w.rule.At("Final"), func() {
		share, scaled := pool.TakeBroadcast(w.rule.At("Share")), pool.Take()
		each(func(sum Vec, at Mem) {
			w.Zero(scaled)
			w.AddProduct(scaled, share, sum)
			w.Store(at, scaled)
		})
	}, func() { each(func(sum Vec, at Mem) { w.Store(at, sum) }) })
}
