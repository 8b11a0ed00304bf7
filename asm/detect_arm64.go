//go:build !purego

package asm

// Go needs NEON on arm64, so GODEBUG cannot turn it off.
func detect() (Path, string) { return NEON, "every arm64 CPU has NEON" }
