//go:build !purego && !noasm

package asm

import (
	"os"

	"github.com/klauspost/cpuid/v2"
)

// What each path needs, under the names that GODEBUG knows.
var (
	avx2Features   = map[string]cpuid.FeatureID{"avx": cpuid.AVX, "avx2": cpuid.AVX2, "fma": cpuid.FMA3}
	avx512Features = map[string]cpuid.FeatureID{
		"avx512f": cpuid.AVX512F, "avx512cd": cpuid.AVX512CD, "avx512dq": cpuid.AVX512DQ,
		"avx512vl": cpuid.AVX512VL, "avx512bw": cpuid.AVX512BW,
	}
)

func detect() (Path, string) {
	godebug := os.Getenv("GODEBUG")
	switch {
	case !cpuHas(avx2Features):
		return Generic, "the CPU or the system lacks AVX2 with FMA"
	case anyTurnedOff(godebug, avx2Features):
		return Generic, "GODEBUG turns off AVX2 or FMA"
	case !cpuHas(avx512Features):
		return AVX2, "the CPU or the system lacks AVX-512 F, CD, DQ, VL and BW"
	case anyTurnedOff(godebug, avx512Features):
		return AVX2, "GODEBUG turns off a part of AVX-512"
	case !systemKeepsMasks():
		return AVX2, "macOS before 12.2 corrupts AVX-512 mask registers"
	}
	return AVX512, "the CPU has AVX-512 F, CD, DQ, VL and BW"
}

func detectByteDot(godebug string) bool {
	return cpuid.CPU.Has(cpuid.AVX512VNNI) && !turnedOff(godebug, "avx512vnni")
}

// cpuid reports a vector extension only if the system saves its registers.
func cpuHas(features map[string]cpuid.FeatureID) bool {
	for _, feature := range features {
		if !cpuid.CPU.Has(feature) {
			return false
		}
	}
	return true
}

func anyTurnedOff(godebug string, features map[string]cpuid.FeatureID) bool {
	for name := range features {
		if turnedOff(godebug, name) {
			return true
		}
	}
	return false
}
