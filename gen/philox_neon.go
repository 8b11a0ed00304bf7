package main

import (
	. "github.com/mmcloughlin/avo/operand"

	"github.com/basin/basin/gen/arm64"
	. "github.com/basin/basin/gen/simd"
)

// packedRounds holds two blocks as [x0 x0 x2 x2] and [x1 x1 x3 x3]. UMULL and UMULL2
// each multiply a half of the first, and unzipping their products gives the next words.
type packedRounds struct {
	even, advance Vec // the next blocks' counters, and what is added to them
	multipliers   Vec
	// keys has each round's. That of the first has the counters' odd words mixed in.
	keys []Vec
}

func startPackedRounds(t Target, run Struct, pool *Pool) philoxRounds {
	r := packedRounds{pool.Take(), pool.Take(), pool.Take(), pool.TakeN(Integer("rng.philoxRounds"))}
	words, wide, counter, scratch := t.Of(Float32), t.Of(Float64), run.Inner("counter"), t.Vectors()
	loadDoubled := func(dst Vec, lowAndHigh Mem) {
		wide.LoadElement(dst, lowAndHigh)
		words.NEON(arm64.ZIP1, dst, dst, dst)
	}
	pair := func(low, high int) Mem { return wide.Bits(uint64(high)<<32 | uint64(low)) }
	loadDoubled(r.multipliers, pair(Integer("rng.philoxM0"), Integer("rng.philoxM1")))

	bump, block, id := scratch.Take(), scratch.Take(), scratch.Take()
	loadDoubled(bump, pair(Integer("rng.philoxW0"), Integer("rng.philoxW1")))
	loadDoubled(r.keys[0], counter.At("Seed"))
	for round := 1; round < len(r.keys); round++ {
		words.AddInt(r.keys[round], r.keys[round-1], bump)
	}

	loadDoubled(block, counter.At("Block"))
	loadDoubled(id, counter.At("ID"))
	t.LowHalves(r.even, block, id)
	t.HighHalves(id, block, id)
	t.Xor(r.keys[0], r.keys[0], id)
	wide.LoadElement(r.advance, pair(0, 1))
	words.AddInt(r.even, r.even, r.advance)
	wide.LoadElement(r.advance, pair(2, 2))
	return r
}

func (r packedRounds) words32(s *blockSequence) (even, odd Vec) {
	t := s.t.Of(Float32)
	even, odd, byM0, byM1 := s.registers[0], s.registers[1], s.registers[2], s.registers[3]
	for round, key := range r.keys {
		from, mixed := even, odd
		if round == 0 {
			from, mixed = r.even, key
		}
		s.Step(func() {
			t.NEON(arm64.UMULL, byM0, from, r.multipliers)
			t.NEON(arm64.UMULL2, byM1, from, r.multipliers)
			if round == 0 {
				t.AddInt(r.even, r.even, r.advance)
			} else {
				t.Xor(mixed, odd, key)
			}
		})
		s.Step(func() { t.OddWords(even, byM1, byM0) })
		s.Do(t.Xor, even, even, mixed)
		s.Step(func() { t.EvenWords(odd, byM1, byM0) })
	}
	return even, odd
}

func (r packedRounds) words64(s *blockSequence) (first, second Vec) {
	even, odd := r.words32(s)
	first, t := s.besides(even, odd)[0], s.t.Of(Float32)
	s.Step(func() { t.NEON(arm64.ZIP1, first, odd, even) })
	s.Step(func() { t.NEON(arm64.ZIP2, odd, odd, even) })
	return first, odd
}
