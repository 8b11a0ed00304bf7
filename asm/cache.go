package asm

import (
	"unsafe"

	"github.com/klauspost/cpuid/v2"
)

// LineBytes is the size of a cache line. No path has a wider vector.
const LineBytes = 64

// LineWidth is how many elements a cache line holds.
func LineWidth[T Float]() int { return LineBytes / SizeOf[T]() }

// OddLines is a stride for rows of n elements. An odd number of cache lines puts the
// elements of a column in different sets of the cache.
func OddLines[T Float](n int) int {
	line := LineWidth[T]()
	return ((n+line-1)/line | 1) * line
}

// Aligned makes n zeros that start on a cache line, so that no vector of them
// straddles two.
func Aligned[T Float](n int) []T {
	data := make([]T, n+LineWidth[T]())
	skip := int(-uintptr(unsafe.Pointer(&data[0]))%LineBytes) / SizeOf[T]()
	return data[skip : skip+n : skip+n]
}

// L2Bytes is the size of one core's second-level cache, or a safe guess.
func L2Bytes() int {
	const least, most = 256 << 10, 2 << 20
	return min(max(cpuid.CPU.Cache.L2, least), most)
}
