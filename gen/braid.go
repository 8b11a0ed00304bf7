package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A strand is the recorded code for one item of a loop, on registers of its
// own. Recording lets an algorithm be written in its natural order, and be
// emitted in a faster one.
type strand []func()

// step records instructions that stay together.
func (s *strand) step(emit func()) { *s = append(*s, emit) }

// do records dst = op(a, b).
func (s *strand) do(op func(dst, a vec, b Op), dst, a vec, b Op) {
	s.step(func() { op(dst, a, b) })
}

// emit plays the strand in its own order.
func (s strand) emit() {
	for _, step := range s {
		step()
	}
}

// braid emits a loop over count items, and uses count up. The strands, all of one
// length, take the items in turn and run interleaved, each a little behind the
// one before. That hides their latencies, and keeps every execution unit busy
// even though each stage of a strand leans on only some.
func braid(strands []strand, count reg.Register) {
	n, length := len(strands), len(strands[0])
	// round emits one item's worth of time, in which each strand finishes one
	// item and starts the next.
	round := func(finishing, starting bool) {
		for now := range length {
			for i, s := range strands {
				at := now - i*length/n
				if at >= 0 && starting || at < 0 && finishing {
					s[(at+length)%length]()
				}
			}
		}
	}
	CMPQ(count, U8(n))
	unless(JLT, func() {
		Comment("Start the strands.")
		round(false, true)
		SUBQ(U8(n), count)
		Comment("All strands at work.")
		inSteps(count, n, func() { round(true, true) })
		Comment("Finish the strands.")
		round(true, false)
	})
	Comment("The last items, one at a time.")
	inSteps(count, 1, strands[0].emit)
}
