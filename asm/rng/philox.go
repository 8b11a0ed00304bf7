// Package rng has the kernels of random numbers: Philox4x32-10, and normals made
// from its words.
package rng

import "github.com/basin/basin/asm"

// A Counter names one Philox4x32-10 block. The key is Seed; the counter's four
// words are Block and then ID, low halves first.
type Counter struct{ Seed, ID, Block uint64 }

const (
	philoxRounds = 10
	philoxM0     = 0xd2511f53
	philoxM1     = 0xcd9e8d57
	philoxW0     = 0x9e3779b9
	philoxW1     = 0xbb67ae85
)

func mulHiLo(a, b uint32) (hi, lo uint32) {
	product := uint64(a) * uint64(b)
	return uint32(product >> 32), uint32(product)
}

// Philox is the block's four words.
func (c Counter) Philox() (x0, x1, x2, x3 uint32) {
	k0, k1 := uint32(c.Seed), uint32(c.Seed>>32)
	x0, x1, x2, x3 = uint32(c.Block), uint32(c.Block>>32), uint32(c.ID), uint32(c.ID>>32)
	for range philoxRounds {
		hi0, lo0 := mulHiLo(philoxM0, x0)
		hi1, lo1 := mulHiLo(philoxM1, x2)
		x0, x1, x2, x3 = hi1^x1^k0, lo1, hi0^x3^k1, lo0
		k0 += philoxW0
		k1 += philoxW1
	}
	return x0, x1, x2, x3
}

// Words is the block as two 64-bit words.
func (c Counter) Words() (first, second uint64) {
	x0, x1, x2, x3 := c.Philox()
	return uint64(x0)<<32 | uint64(x1), uint64(x2)<<32 | uint64(x3)
}

// A philoxRun describes consecutive blocks that differ in their first word
// alone. The keys are x86's, which reads them as the low halves of 64-bit lanes.
type philoxRun struct {
	counter Counter // of the first block
	keys    [2 * (philoxRounds - 1)]uint64
	// The last round's keys, placed for 64-bit and for 32-bit output.
	lastKeysHigh   [2]uint64
	lastKeysByLane [8]uint64
}

// start does the part of the first three rounds that all blocks share, and
// folds its results into those rounds' keys.
func (r *philoxRun) start(c Counter) {
	r.counter = c
	k0, k1 := c.Seed, c.Seed>>32
	for i := 0; i < len(r.keys); i += 2 {
		r.keys[i], r.keys[i+1] = k0, k1
		k0 += philoxW0
		k1 += philoxW1
	}
	k0, k1 = k0<<32, k1<<32
	r.lastKeysHigh[0], r.lastKeysHigh[1] = k0, k1
	for i := 0; i < len(r.lastKeysByLane); i += 2 {
		r.lastKeysByLane[i], r.lastKeysByLane[i+1] = k0|k0>>32, k1|k1>>32
	}
	hi1, lo1 := mulHiLo(philoxM1, uint32(c.ID))
	hi0, lo0 := mulHiLo(philoxM0, hi1^uint32(c.Block>>32)^uint32(c.Seed))
	r.keys[1] ^= c.ID >> 32
	r.keys[2] ^= uint64(lo1)
	r.keys[3] ^= uint64(hi0)
	r.keys[5] ^= uint64(lo0)
}

const (
	// blocksPerVector divides the count of blocks in every assembly call.
	blocksPerVector = 8
	blocksPerCall   = 3 << 12
)

// runLength is how many of n blocks from c one assembly call may take. It stops
// at the carry out of the first word.
func (c Counter) runLength(n int) int {
	untilCarry := 1<<32 - uint64(uint32(c.Block))
	return int(min(uint64(n), blocksPerCall, untilCarry))
}

// Words fills dst, of even length, with the [Counter.Words] of the blocks from c on.
func Words(p asm.Path, dst []uint64, c Counter) {
	for len(dst) > 0 {
		blocks := c.runLength(len(dst)/2) &^ (blocksPerVector - 1)
		if p == asm.Generic || blocks == 0 {
			dst[0], dst[1] = c.Words()
			blocks = 1
		} else {
			var run philoxRun
			run.start(c)
			wordsSIMD(p, &dst[0], blocks, &run)
		}
		dst = dst[2*blocks:]
		c.Block += uint64(blocks)
	}
}
