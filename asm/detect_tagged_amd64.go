//go:build noasm && !purego

package asm

// The tag leaves package cpuid without the instruction that it asks the CPU with.
func detect() (Path, string) { return Generic, "built with the noasm tag" }

func detectByteDot(string) bool { return false }
