package kernels

import (
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/option"
)

// An ISA is one implementation of the kernels. All give the same bits.
type ISA uint8

// The implementations. Their numbers do not rank those of different architectures.
const (
	Generic ISA = iota // portable Go
	AVX2               // x86-64, with FMA
	AVX512             // x86-64, with F, CD, DQ, VL and BW
	NEON               // arm64
)

// paths is what each ISA is called below this package.
var paths = [...]asm.Path{Generic: asm.Generic, AVX2: asm.AVX2, AVX512: asm.AVX512, NEON: asm.NEON}

// String is "generic", "avx2", "avx512" or "neon".
func (isa ISA) String() string {
	if int(isa) >= len(paths) {
		return "unknown"
	}
	return paths[isa].String()
}

// ActiveISA is the implementation that a call with these options uses: the
// fastest that the CPU, the build, the environment variable BASIN_ISA and
// [MaxISA] allow.
func ActiveISA(opts ...Option) ISA {
	path, _ := option.Resolve(opts)
	return ISA(slices.Index(paths[:], path))
}

// An Option changes how one call runs, never its result. Of two of a kind the
// later counts. The zero Option changes nothing.
type Option option.Option

// Threads lets a call use at most n goroutines, the caller's among them. The
// default, which n ≤ 0 leaves in place, is GOMAXPROCS. Small calls use one.
func Threads(n int) Option { return Option(option.Threads(n)) }

// MaxISA caps the implementation that a call uses. [Generic] does so everywhere; a cap
// from another architecture leaves the best in place.
func MaxISA(isa ISA) Option {
	path := asm.Best()
	if int(isa) < len(paths) {
		path = paths[isa]
	}
	return Option(option.MaxPath(path))
}
