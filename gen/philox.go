package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"
)

func init() {
	register("philox", kernel{name: "words", params: "dst *uint64, blocks int, run *philoxRun", body: wordsKernel})
}

// A blockStrand takes one vector of Philox blocks from counter to memory.
type blockStrand struct {
	strand
	t         target
	constants constants
	// x is the blocks' four words, each in the low half of a 64-bit lane,
	// where VPMULUDQ reads it.
	x     [4]vec
	spare vec
	run   record
}

// eachBlockVector emits the loop over a kernel's blocks. finish records what
// becomes of a vector of them, and returns the two vectors to store.
func (t target) eachBlockVector(finish func(s *blockStrand, dst Mem) (first, second vec)) {
	run, pool := argumentRecord("run"), t.vectors()
	dst, vectors := Mem{Base: Load(Param("dst"), GP64())}, Load(Param("blocks"), GP64())
	SHRQ(U8(log2(t.blocksPerVector())), vectors)

	registers := make([][]vec, byISA(t, 5, 3))
	for i := range registers {
		registers[i] = pool.takeN(5)
	}
	counter := t.startCounter(run, &pool)
	constants := t.newConstants(&pool)
	var strands []strand
	for _, r := range registers {
		s := &blockStrand{t: t, constants: constants, x: [4]vec(r), spare: r[4], run: run}
		s.firstRounds(counter)
		first, second := finish(s, dst)
		s.step(func() {
			t.store(dst, first)
			t.store(dst.Offset(t.bytes), second)
			ADDQ(U32(2*t.bytes), dst.Base)
		})
		strands = append(strands, s.strand)
	}
	braid(strands, vectors)
}

func (t target) blocksPerVector() int { return t.bytes / 8 }

// startCounter returns the first round's products M0·x0 for the first blocks.
// Later ones follow by addition. Each 128 bits hold a block of the vector's first
// half and one of its second, so that unpacking puts the output in order.
func (t target) startCounter(run record, pool *vectorPool) vec {
	scratch := t.vectors()
	products, v := pool.take(), scratch.take()
	var order uint64
	for lane := range t.blocksPerVector() {
		order |= uint64(lane/2+lane%2*t.blocksPerVector()/2) << (8 * lane)
	}
	VMOVQ(word(U64(order)), v.AsX())
	VPMOVZXBQ(v.AsX(), products)
	VPBROADCASTD(run.at("first"), v)
	VPADDD(v, products, products)
	VPBROADCASTD(run.each("multipliers")[0], v)
	VPMULUDQ(v, products, products)
	return products
}

// firstRounds records nine of the ten rounds of
//
//	x0, x1, x2, x3 = hi(M1·x2)^x1^k0, lo(M1·x2), hi(M0·x0)^x3^k1, lo(M0·x0)
//
// At first only x0 differs between blocks. A word that does not differ yet
// costs nothing, because asm.philoxRun has folded it into the keys.
func (s *blockStrand) firstRounds(counter vec) {
	run := s.run
	// The run's constants are 64 bits wide whatever the kernel's elements are.
	wide := s.constants.of(f64)
	first, advance := s.x[0], wide.operand(run.at(byISA(s.t, "advance8", "advance4")))
	s.step(func() {
		s.t.move(first, counter)
		wide.t.addInt(counter, counter, advance)
	})
	differs := map[vec]bool{first: true}
	multipliers, keys := run.each("multipliers"), run.each("keys")
	for round := range len(keys) / 2 {
		for half, pair := range [2][2]vec{{s.x[2], s.x[1]}, {s.x[0], s.x[3]}} {
			from, into, high := pair[0], pair[1], s.spare
			key := wide.operand(keys[2*round+half])
			if differs[from] && round > 0 {
				s.do(wide.t.multiplyLowHalves, from, from, wide.pinned(multipliers[1-half]))
			}
			if differs[from] {
				s.step(func() { wide.t.shiftRight(high, from, 32) })
			}
			switch {
			case differs[from] && differs[into]:
				s.do(wide.t.xorBoth, into, high, key)
			case differs[from]:
				s.do(wide.t.xor, into, high, key)
			case differs[into]:
				s.do(wide.t.xor, into, into, key)
			}
			differs[into] = differs[into] || differs[from]
		}
		s.x = [4]vec{s.x[1], s.x[2], s.x[3], s.x[0]}
	}
}

func (t target) multiplyLowHalves(dst, a vec, b Op) { t.apply(x86.VPMULUDQ, x86.VPMULUDQ, b, a, dst) }

// xorBoth is x ^= a ^ b.
func (t target) xorBoth(x, a vec, b Op) {
	if t.is512() {
		t.apply(x86.VPTERNLOGD, x86.VPTERNLOGQ, U8(0x96), b, a, x)
		return
	}
	t.xor(x, x, b)
	t.xor(x, x, a)
}

// lastProducts starts the tenth round, which also gathers the words into whole
// lanes. It leaves M1·x2 and M0·x0.
func (s *blockStrand) lastProducts() (first, second vec) {
	wide, multipliers := s.constants.of(f64), s.run.each("multipliers")
	s.do(wide.t.multiplyLowHalves, s.x[2], s.x[2], wide.pinned(multipliers[1]))
	s.do(wide.t.multiplyLowHalves, s.x[0], s.x[0], wide.pinned(multipliers[0]))
	return s.x[2], s.x[0]
}

// words64 ends the rounds with x0·2³² + x1 and x2·2³² + x3: each is a product
// with its high half mixed. It frees s.x[1] and s.x[3].
func (s *blockStrand) words64() (first, second vec) {
	wide, keys := s.constants.of(f64), s.run.each("lastKeysHigh")
	first, second = s.lastProducts()
	for i, pair := range [2][2]vec{{first, s.x[1]}, {second, s.x[3]}} {
		product, previous := pair[0], pair[1]
		s.step(func() { wide.t.shiftLeft(previous, previous, 32) })
		s.do(wide.t.xorBoth, product, previous, wide.operand(keys[i]))
	}
	return first, second
}

// words32 ends the rounds with the words x0 and x2 in one vector, and x1 and x3
// in another. It frees s.x[0], s.x[1] and s.x[3].
func (s *blockStrand) words32() (even, odd vec) {
	first, second := s.lastProducts()
	even, odd, previous := s.spare, first, s.x[1]
	s.step(func() { VSHUFPS(evenLanes, s.x[3], s.x[1], previous) })
	s.step(func() { VSHUFPS(oddLanes, second, first, even) })
	s.step(func() { VSHUFPS(evenLanes, second, first, odd) })
	s.do(s.t.xorBoth, even, previous, s.run.each("lastKeysByLane")[0])
	return even, odd
}

// inBlockOrder interleaves two vectors of 64-bit values, one of each for a
// block. It uses s.x[3].
func (s *blockStrand) inBlockOrder(a, b vec) (first, second vec) {
	s.step(func() { VUNPCKLPD(b, a, s.x[3]) })
	s.step(func() { VUNPCKHPD(b, a, b) })
	return s.x[3], b
}

func wordsKernel(t target) {
	t.eachBlockVector(func(s *blockStrand, _ Mem) (first, second vec) { return s.inBlockOrder(s.words64()) })
}
