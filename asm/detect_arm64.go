//go:build !purego

package asm

import "golang.org/x/sys/cpu"

// Go needs NEON on arm64, so GODEBUG cannot turn it off.
func detect() (Path, string) { return NEON, "every arm64 CPU has NEON" }

// Package cpuid finds nothing on Windows, on the BSDs or under the tag noasm.
func detectByteDot(godebug string) bool {
	return cpu.ARM64.HasASIMDDP && !turnedOff(godebug, "asimddp")
}
