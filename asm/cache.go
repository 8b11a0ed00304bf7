package asm

import "github.com/klauspost/cpuid/v2"

// L2Bytes is the size of one core's second-level cache, or a safe guess.
func L2Bytes() int {
	const least, most = 256 << 10, 2 << 20
	return min(max(cpuid.CPU.Cache.L2, least), most)
}
