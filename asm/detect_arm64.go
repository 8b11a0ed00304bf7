//go:build !purego

package asm

import "github.com/klauspost/cpuid/v2"

// Go needs NEON on arm64, so GODEBUG cannot turn it off.
func detect() (Path, string) { return NEON, "every arm64 CPU has NEON" }

func detectByteDot(godebug string) bool {
	return cpuid.CPU.Has(cpuid.ASIMDDP) && !turnedOff(godebug, "asimddp")
}
