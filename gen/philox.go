package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("philox", kernel{name: "words", params: "dst *uint64, blocks int, run *philoxRun", body: wordsKernel})
}

// A philoxWord is one of a block's four words, for a vector of blocks: each in
// the low half of a 64-bit lane, where VPMULUDQ reads it. Only the first word
// varies between blocks at the start. One that does not vary yet costs nothing,
// because asm.philoxRun.start has folded it into the keys.
type philoxWord struct {
	vec
	varies bool
}

// A philoxGroup is the state of one vector of blocks.
type philoxGroup [4]philoxWord

// philoxSpares is how many registers the groups share.
const philoxSpares = 4

// philoxBatch is several groups that advance together to hide their latencies.
type philoxBatch struct {
	t      target
	groups []philoxGroup
	spare  []vec
	// pool has what the groups and spares leave.
	pool vectorPool
}

func (t target) blocksPerGroup() int { return t.bytes / 8 }

// eachBatch emits loops over the kernel's blocks. use gets each batch after its
// ten rounds, with the address of its output, two vectors for each group.
func (t target) eachBatch(registersPerGroup int, use func(b philoxBatch, dst reg.Register)) {
	run := argumentRecord("run")
	dst, blocks := Load(Param("dst"), GP64()), Load(Param("blocks"), GP64())
	counter, step := t.startCounter(run)

	const mostGroups = 6 // more hide no more latency
	for groups := min(mostGroups, (t.registers-philoxSpares)/registersPerGroup); groups > 0; groups /= 2 {
		Comment(fmt.Sprintf("Batches of %d vectors of blocks.", groups))
		inSteps(blocks, groups*t.blocksPerGroup(), func() {
			b := t.nextBatch(groups, counter, step)
			keys := run.each("keys")
			for round := 0; round < len(keys); round += 2 {
				b.round(run.each("multipliers"), keys[round:])
			}
			use(b, dst)
			ADDQ(U32(2*groups*t.bytes), dst)
		})
	}
}

// startCounter numbers the first group's blocks, and returns that vector and
// its increment on the stack. Each 128 bits hold a block of the group's first
// half and one of its second, so that unpacking puts the output in order.
func (t target) startCounter(run record) (counter, step Mem) {
	counter, step = AllocLocal(t.bytes), AllocLocal(t.bytes)
	pool := t.vectors()
	v, first := pool.take(), pool.take()
	blocks := t.blocksPerGroup()
	order := GP64()
	var packed uint64
	for lane := range blocks {
		packed |= uint64(lane/2+lane%2*blocks/2) << (8 * lane)
	}
	MOVQ(U64(packed), order)
	VMOVQ(order, v.AsX())
	VPMOVZXBQ(v.AsX(), v)
	VPBROADCASTD(run.at("first"), first)
	VPADDD(first, v, v)
	t.store(counter, v)

	MOVQ(U32(blocks), order)
	VMOVQ(order, v.AsX())
	VPBROADCASTQ(v.AsX(), v)
	t.store(step, v)
	return counter, step
}

func (t target) nextBatch(groups int, counter, step Mem) philoxBatch {
	b := philoxBatch{t: t, groups: make([]philoxGroup, groups), pool: t.vectors()}
	b.spare = b.pool.takeN(philoxSpares)
	for i := range b.groups {
		for j := range b.groups[i] {
			b.groups[i][j] = philoxWord{vec: b.pool.take(), varies: j == 0}
		}
	}
	t.load(b.groups[0][0].vec, counter)
	for i, g := range b.groups[1:] {
		VPADDD(step, b.groups[i][0].vec, g[0].vec)
	}
	VPADDD(step, b.groups[groups-1][0].vec, b.spare[0])
	t.store(counter, b.spare[0])
	return b
}

// round is (x0, x1, x2, x3) = (hi(M1·x2)^x1^k0, lo(M1·x2), hi(M0·x0)^x3^k1, lo(M0·x0)).
func (b philoxBatch) round(multipliers, keys []Mem) {
	b.halfRound(2, 1, multipliers[1], keys[0])
	b.halfRound(0, 3, multipliers[0], keys[1])
	for i, x := range b.groups {
		b.groups[i] = philoxGroup{x[1], x[2], x[3], x[0]}
	}
}

// halfRound multiplies word from in place, and mixes the product's high half
// and the key into word into.
func (b philoxBatch) halfRound(from, into int, multiplierAt, keyAt Mem) {
	multiplier, key, high := b.spare[0], b.spare[1], b.spare[2]
	VPBROADCASTD(multiplierAt, multiplier)
	VPBROADCASTD(keyAt, key)
	for i := range b.groups {
		x, y := b.groups[i][from], &b.groups[i][into]
		if x.varies {
			VPMULUDQ(multiplier, x.vec, x.vec)
			VPSRLQ(U8(32), x.vec, high)
		}
		switch {
		case x.varies && y.varies:
			b.t.xorBoth(y.vec, high, key)
		case x.varies:
			b.t.xor(y.vec, high, key)
		case y.varies:
			b.t.xor(y.vec, y.vec, key)
		}
		y.varies = y.varies || x.varies
	}
}

// joinWords makes each block's 64-bit words x0·2³² + x1 and x2·2³² + x3, in the
// registers of x1 and x3.
func (b philoxBatch) joinWords() {
	const highHalves = 0xaaaa
	if b.t.is512() {
		mask := GP32()
		MOVL(U32(highHalves), mask)
		KMOVW(mask, reg.K1)
	}
	for _, x := range b.groups {
		for i := 0; i < len(x); i += 2 {
			high, low := x[i].vec, x[i+1].vec
			if b.t.is512() {
				VMOVSLDUP(high, reg.K1, low)
				continue
			}
			VPSLLQ(U8(32), high, high)
			VPBLENDD(U8(highHalves&0xff), high, low, low)
		}
	}
}

// wordsKernel writes each block as two 64-bit words.
func wordsKernel(t target) {
	t.eachBatch(len(philoxGroup{}), func(b philoxBatch, dst reg.Register) {
		b.joinWords()
		for i, x := range b.groups {
			VPUNPCKLQDQ(x[3].vec, x[1].vec, x[0].vec)
			VPUNPCKHQDQ(x[3].vec, x[1].vec, x[2].vec)
			t.store(Mem{Base: dst, Disp: 2 * i * t.bytes}, x[0].vec)
			t.store(Mem{Base: dst, Disp: (2*i + 1) * t.bytes}, x[2].vec)
		}
	})
}
