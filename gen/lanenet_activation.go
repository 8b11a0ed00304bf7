package main

import (
	"slices"

	. "github.com/basin/basin/gen/simd"
)

// A laneActivation is the code of one lanenet.Activation.
type laneActivation struct {
	name string
	// value applies it to a block.
	value func(w laneWalk, b unitBlock)
	// slope loads its constants, and returns what multiplies a delta by the slope at a
	// value. That may clobber the value.
	slope func(w laneWalk, pool Pool) func(delta, value Vec)
}

// Linear has no code: it leaves values and deltas as they are.
var laneActivations = []laneActivation{
	{
		name: "ReLU",
		value: func(w laneWalk, b unitBlock) {
			floor := b.pool.TakeBroadcast(w.SignBit())
			b.each(func(v Vec, _, _ int) { w.AtLeast(v, floor, v) })
		},
		slope: func(w laneWalk, pool Pool) func(delta, value Vec) {
			zero := pool.Take()
			w.Zero(zero)
			return func(delta, value Vec) { w.KeepWhereSignClear(delta, value, zero) }
		},
	},
	{
		name: "Tanh",
		value: func(w laneWalk, b unitBlock) {
			tanh(w.Target, slices.Concat(b.units...), min(w.LaneTile/2, (b.pool.Left()-2)/3), b.pool)
		},
		slope: func(w laneWalk, pool Pool) func(delta, value Vec) {
			one, spare := pool.TakeBroadcast(w.Number(1)), pool.Take()
			return func(delta, value Vec) { tanhSlope(w.Target, delta, value, one, spare) }
		},
	},
}

// eachActivation emits body for every activation, and runs it for the rule's.
func (w laneWalk) eachActivation(body func(laneActivation)) {
	var cases []constantCase
	for _, a := range laneActivations {
		cases = append(cases, constantCase{a.name, func() { body(a) }})
	}
	choose(w.rule.At("Activation"), cases)
}
