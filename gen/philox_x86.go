package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"

	. "github.com/basin/basin/gen/simd"
)

// wideRounds holds each word in the low half of a 64-bit lane, where VPMULUDQ reads it.
type wideRounds struct {
	run Struct
	// products is the first round's M0·x0 for the next blocks. Later ones follow by addition.
	products Vec
}

// startWideRounds puts in each quad a block of the vector's first half and one of its
// second, so that interleaving leaves the output in order.
func startWideRounds(t Target, run Struct, pool *Pool) philoxRounds {
	scratch := t.Vectors()
	products, v := pool.Take(), scratch.Take()
	var order uint64
	for lane := range blocksPerVector(t) {
		order |= uint64(lane/2+lane%2*blocksPerVector(t)/2) << (8 * lane)
	}
	VMOVQ(Word(U64(order)), v.AsX())
	VPMOVZXBQ(v.AsX(), products)
	VPBROADCASTD(run.Inner("counter").At("Block"), v)
	VPADDD(v, products, products)
	VPBROADCASTD(t.Of(Float32).Bits(philoxMultipliers()[0]), v)
	VPMULUDQ(v, products, products)
	return wideRounds{run, products}
}

func philoxMultipliers() [2]uint64 {
	return [2]uint64{uint64(Integer("rng.philoxM0")), uint64(Integer("rng.philoxM1"))}
}

// multiply records x = Mᵢ·x.
func (r wideRounds) multiply(s *blockSequence, x Vec, i int) {
	wide := s.t.Of(Float64)
	multiplier := s.constants.Of(Float64).Pinned(wide.Bits(philoxMultipliers()[i]))
	s.Step(func() { wide.X86(nil, x86.VPMULUDQ, multiplier, x, x) })
}

// untilLastProducts records nine rounds, and the products of the tenth: x[2] is then
// M1·x2, and x[0] is M0·x0. At first only x0 differs between blocks. A word that does
// not differ yet costs nothing, because rng.philoxRun has folded it into the keys.
func (r wideRounds) untilLastProducts(s *blockSequence) (x [4]Vec) {
	// The constants are 64 bits wide whatever the kernel's elements are.
	wide, constants := s.t.Of(Float64), s.constants.Of(Float64)
	x, high := [4]Vec(s.registers), s.registers[4]
	first, advance := x[0], constants.Operand(wide.Bits(uint64(blocksPerVector(s.t))*philoxMultipliers()[0]))
	s.Step(func() {
		wide.Move(first, r.products)
		wide.AddInt(r.products, r.products, advance)
	})
	differs, keys := map[Vec]bool{first: true}, r.run.Each("keys")
	for round := range len(keys) / 2 {
		for half, pair := range [2][2]Vec{{x[2], x[1]}, {x[0], x[3]}} {
			from, into := pair[0], pair[1]
			key := constants.Operand(keys[2*round+half])
			if differs[from] && round > 0 {
				r.multiply(s, from, 1-half)
			}
			if differs[from] {
				s.Step(func() { wide.ShiftRight(high, from, 32) })
			}
			switch {
			case differs[from] && differs[into]:
				s.Do(wide.XorBoth, into, high, key)
			case differs[from]:
				s.Do(wide.Xor, into, high, key)
			case differs[into]:
				s.Do(wide.Xor, into, into, key)
			}
			differs[into] = differs[into] || differs[from]
		}
		x = [4]Vec{x[1], x[2], x[3], x[0]}
	}
	r.multiply(s, x[2], 1)
	r.multiply(s, x[0], 0)
	return x
}

// Each of these words is a product with its high half mixed.
func (r wideRounds) words64(s *blockSequence) (first, second Vec) {
	x, wide := r.untilLastProducts(s), s.t.Of(Float64)
	for i, pair := range [2][2]Vec{{x[2], x[1]}, {x[0], x[3]}} {
		product, previous := pair[0], pair[1]
		s.Step(func() { wide.ShiftLeft(previous, previous, 32) })
		s.Do(wide.XorBoth, product, previous, s.constants.Of(Float64).Operand(r.run.Each("lastKeysHigh")[i]))
	}
	return x[2], x[0]
}

func (r wideRounds) words32(s *blockSequence) (even, odd Vec) {
	x, t := r.untilLastProducts(s), s.t
	even, odd, previous := s.registers[4], x[2], x[1]
	s.Step(func() { t.EvenWords(previous, x[1], x[3]) })
	s.Step(func() { t.OddWords(even, x[2], x[0]) })
	s.Step(func() { t.EvenWords(odd, x[2], x[0]) })
	s.Do(t.XorBoth, even, previous, r.run.Each("lastKeysByLane")[0])
	return even, odd
}
