//go:build !purego

package asm

import "github.com/klauspost/cpuid/v2"

// cpuid reports a vector extension only if the system saves its registers.
func detect() (Path, string) {
	cpu := &cpuid.CPU
	switch {
	case !cpu.Supports(cpuid.AVX, cpuid.AVX2, cpuid.FMA3):
		return Generic, "the CPU or the system lacks AVX2 with FMA"
	case !cpu.Supports(cpuid.AVX512F, cpuid.AVX512CD, cpuid.AVX512DQ, cpuid.AVX512VL, cpuid.AVX512BW):
		return AVX2, "the CPU or the system lacks AVX-512 F, CD, DQ, VL and BW"
	case !systemKeepsMasks():
		return AVX2, "macOS before 12.2 corrupts AVX-512 mask registers"
	}
	return AVX512, "the CPU has AVX-512 F, CD, DQ, VL and BW"
}

// laneWindow is where AVX2 kernels read their lane masks; see gen/tail.go.
var laneWindow = [8]int64{-1, -1, -1, -1} //nolint:unused // read by assembly
