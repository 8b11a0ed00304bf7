package asm

import "os"

// A Path is one implementation of every kernel. Each needs all that the ones
// before it need.
type Path uint8

// The paths, from slowest to fastest.
const (
	Generic Path = iota
	AVX2
	AVX512
)

var pathNames = [...]string{Generic: "generic", AVX2: "avx2", AVX512: "avx512"}

func (p Path) String() string {
	if p > AVX512 {
		return "unknown"
	}
	return pathNames[p]
}

// ParsePath is the inverse of [Path.String].
func ParsePath(name string) (Path, bool) {
	for p, known := range pathNames {
		if name == known {
			return Path(p), true
		}
	}
	return Generic, false
}

// CapVariable names the environment variable that caps the path of a process.
const CapVariable = "BASIN_ISA"

var (
	supported, limit = detect()
	best             = capped(supported, os.Getenv(CapVariable))
)

func capped(p Path, name string) Path {
	if limit, ok := ParsePath(name); ok {
		return min(p, limit)
	}
	return p
}

// Supported is the fastest path that this build can run here, whatever
// BASIN_ISA says, and the reason that it is no faster.
func Supported() (p Path, reason string) { return supported, limit }

// Best is the fastest path that the machine has and BASIN_ISA allows.
func Best() Path { return best }

// Paths lists the paths up to [Best].
func Paths() []Path { return []Path{Generic, AVX2, AVX512}[:best+1] }
