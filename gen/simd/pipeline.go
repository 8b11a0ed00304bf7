package simd

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A Sequence is the recorded code for one item of a loop, on registers of its
// own. Recording lets an algorithm be written in its natural order, and be
// emitted in a faster one.
type Sequence []func()

// Step records instructions that stay together.
func (s *Sequence) Step(emit func()) { *s = append(*s, emit) }

// Do records dst = op(a, b).
func (s *Sequence) Do(op func(dst, a Vec, b Op), dst, a Vec, b Op) {
	s.Step(func() { op(dst, a, b) })
}

// Emit plays the sequence in its own order.
func (s Sequence) Emit() {
	for _, step := range s {
		step()
	}
}

// SoftwarePipeline emits a loop over count items, and uses count up. The sequences,
// all of one length, take the items in turn and run interleaved, each a little behind
// the one before. That hides their latencies, and keeps every execution unit busy
// even though each stage of a sequence leans on only some.
func SoftwarePipeline(sequences []Sequence, count reg.Register) {
	n, length := len(sequences), len(sequences[0])
	// round emits one item's worth of time, in which each sequence finishes one
	// item and starts the next.
	round := func(finishing, starting bool) {
		for now := range length {
			for i, s := range sequences {
				at := now - i*length/n
				if at >= 0 && starting || at < 0 && finishing {
					s[(at+length)%length]()
				}
			}
		}
	}
	CMPQ(count, U8(n))
	Unless(JLT, func() {
		Comment("Fill the pipeline.")
		round(false, true)
		SUBQ(U8(n), count)
		Comment("The steady state.")
		InSteps(count, n, func() { round(true, true) })
		Comment("Drain the pipeline.")
		round(true, false)
	})
	Comment("The last items, one at a time.")
	InSteps(count, 1, sequences[0].Emit)
}
