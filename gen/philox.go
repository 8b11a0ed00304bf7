package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "rng", Name: "philox", Kernels: []Kernel{
		{Name: "words", Params: "dst *uint64, blocks int, run *philoxRun", Body: wordsKernel},
	}})
}

func wordsKernel(t Target) {
	eachBlockVector(t, func(s *blockSequence, _ Mem) (first, second Vec) { return s.inBlockOrder(s.rounds.words64(s)) })
}

// A blockSequence takes one vector of Philox blocks, two to a quad, from counter to memory.
type blockSequence struct {
	Sequence
	t         Target
	constants Constants
	registers []Vec
	rounds    philoxRounds
}

// philoxRounds records the ten rounds of
//
//	x0, x1, x2, x3 = hi(M1·x2)^x1^k0, lo(M1·x2), hi(M0·x0)^x3^k1, lo(M0·x0)
//
// for the next vector of blocks. How the words are best held depends on the target's
// widening multiplication: see philox_x86.go and philox_neon.go.
type philoxRounds interface {
	// words32 leaves in each quad its blocks' x0 and then their x2, and likewise x1 and x3.
	words32(s *blockSequence) (even, odd Vec)
	// words64 leaves x0·2³² + x1, and x2·2³² + x3.
	words64(s *blockSequence) (first, second Vec)
}

// eachBlockVector emits the loop over a kernel's blocks. record says what becomes of a
// vector of them, and returns the two vectors to store.
func eachBlockVector(t Target, record func(s *blockSequence, dst Mem) (first, second Vec)) {
	run, pool := StructArg("run"), t.Vectors()
	dst, vectors := Mem{Base: LoadArg("dst")}, LoadArg("blocks")
	SHRQ(U8(Log2(blocksPerVector(t))), vectors)

	inFlight, start := 3, startWideRounds
	if t.IsAVX512() {
		inFlight = 5
	} else if t.IsNEON() {
		start = startPackedRounds
	}
	registers := pool.TakeRows(inFlight, 5)
	rounds, constants := start(t, run, &pool), t.NewConstants(&pool)
	var sequences []Sequence
	for _, own := range registers {
		s := &blockSequence{t: t, constants: constants, registers: own, rounds: rounds}
		first, second := record(s, dst)
		s.Step(func() {
			t.Store(dst, first)
			t.Store(dst.Offset(t.VectorBytes), second)
			ADDQ(U32(2*t.VectorBytes), dst.Base)
		})
		sequences = append(sequences, s.Sequence)
	}
	SoftwarePipeline(sequences, vectors)
}

func blocksPerVector(t Target) int { return t.VectorBytes / 8 }

// besides is the sequence's three other registers.
func (s *blockSequence) besides(a, b Vec) [3]Vec {
	return [3]Vec(slices.DeleteFunc(slices.Clone(s.registers), func(v Vec) bool { return v == a || v == b }))
}

// inBlockOrder interleaves two vectors of 64-bit values, one of each for a block.
func (s *blockSequence) inBlockOrder(a, b Vec) (first, second Vec) {
	first = s.besides(a, b)[0]
	s.Step(func() { s.t.LowHalves(first, a, b) })
	s.Step(func() { s.t.HighHalves(b, a, b) })
	return first, b
}
