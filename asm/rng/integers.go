package rng

import "github.com/basin/basin/asm"

// Integers sets the first elements of dst to the high halves of words[i]·n, and returns
// how many. It leaves to the caller what vectors do not serve, and all of the words if
// a low half may be under n, which is when Lemire's method has to look closer. That
// happens to one word in 2³².
func Integers(p asm.Path, dst []int, words []uint64, n uint64) (done int) {
	lanes := asm.Lanes[float64](p)
	vectors := min(len(dst), len(words), asm.ElementsPerCall) / lanes
	// NEON multiplies no faster than arm64's scalar code, and the race detector must see the writes.
	if p != asm.AVX512 && p != asm.AVX2 || n>>32 != 0 || vectors == 0 || asm.RaceDetector {
		return 0
	}
	if integersSIMD(p, &dst[0], &words[0], vectors, int(n)) != 0 {
		return 0
	}
	return vectors * lanes
}
