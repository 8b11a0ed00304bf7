package asm

import (
	"os"
	"slices"
)

// CapVariable names the environment variable that caps the path of a process.
const CapVariable = "BASIN_ISA"

var (
	supported, reason = detect()
	best              = cappedByName(supported, os.Getenv(CapVariable))
	usable            = best.withFallbacks()
	capped            = capEach(best)
	byteDot           = detectByteDot(os.Getenv("GODEBUG"))
)

// capEach says what each cap leaves of p: the cap if p falls back to it, else p.
func capEach(p Path) (left [len(Paths)]Path) {
	for limit := range left {
		left[limit] = p
	}
	for _, limit := range p.withFallbacks() {
		left[limit] = limit
	}
	return left
}

func cappedByName(p Path, name string) Path {
	if limit, ok := ParsePath(name); ok {
		return capEach(p)[limit]
	}
	return p
}

// Supported is the fastest path that this build can run here, whatever
// BASIN_ISA says, and why it is no faster.
func Supported() (p Path, why string) { return supported, reason }

// Best is the fastest path that the machine has and BASIN_ISA allows.
func Best() Path { return best }

// Usable lists the paths that this process may take, from [Generic] to [Best].
func Usable() []Path { return slices.Clone(usable) }

// Capped is limit if that is usable. A faster path, or one of another
// architecture, leaves [Best].
func Capped(limit Path) Path { return capped[limit] }

// HasByteDot reports whether the CPU can add four products of bytes to a word in one
// instruction, by AVX-512 VNNI or NEON's SDOT, and GODEBUG leaves that on.
func HasByteDot() bool { return byteDot }
