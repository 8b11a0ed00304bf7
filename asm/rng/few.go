package rng

import "github.com/basin/basin/asm"

// These take a few values from a counter's block on, less the first skip. Their kernels need no
// [philoxRun], so they start at once, but a vector of theirs does half the work. They are inlined,
// which is why they take pointers and a counter's fields.

// IsFew reports whether they can take n values. Only x86 has them.
func IsFew[N ~int](p asm.Path, n N) bool {
	return (p == asm.AVX512 || p == asm.AVX2) && uint(n-1) < 4*blocksPerVector && !asm.RaceDetector
}

// FewNormals is [Normal].
func FewNormals[T asm.Float](p asm.Path, dst *T, n, skip int, seed, id, block uint64, add bool, scale T) {
	fewNormalsSIMD(p, dst, n, skip, seed, id, block, add, scale)
}

// FewUniforms gives the top 24 or 53 bits of each word, as a fraction.
func FewUniforms[T asm.Float](p asm.Path, dst *T, n, skip int, seed, id, block uint64) {
	fewUniformsSIMD(p, dst, n, skip, seed, id, block)
}
