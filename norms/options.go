package norms

import (
	"cmp"
	"fmt"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/option"
	"github.com/basin/basin/kernels"
)

const (
	defaultTolerance32   = 1e-4
	defaultTolerance64   = 1e-6
	defaultMaxIterations = 5000
)

// An Option changes one call. Functions ignore the options that do not concern
// them, and the zero Option changes nothing.
type Option struct {
	// Zero means not set.
	tolerance     float64
	maxIterations int
	threads       int
	maxISA        kernels.Option
	byColumns     bool
}

// Tolerance sets the relative tolerance of a spectral norm, between 0 and 1. The
// default is 1e-6 for float64 matrices and 1e-4 for float32. Either type can
// reach about 1e-14.
func Tolerance(relative float64) Option {
	if !(relative > 0 && relative < 1) {
		panic(fmt.Sprintf("norms: tolerance %g is not between 0 and 1", relative))
	}
	return Option{tolerance: relative}
}

// MaxIterations allows a spectral norm at most n products with AᵀA. The default
// is 5000. A matrix with a side of at most 64 needs none.
func MaxIterations(n int) Option {
	checkPositive("MaxIterations", n)
	return Option{maxIterations: n}
}

// Threads allows at most n goroutines, as [kernels.Threads] does.
func Threads(n int) Option { return Option{threads: max(n, 0)} }

// MaxISA caps the instruction set, as [kernels.MaxISA] does.
func MaxISA(isa kernels.ISA) Option { return Option{maxISA: kernels.MaxISA(isa)} }

// ByColumns makes [L21], [PQ] and [NetworkL21] group the entries by columns, not
// by rows.
func ByColumns() Option { return Option{byColumns: true} }

func checkPositive(name string, n int) {
	if n < 1 {
		panic(fmt.Sprintf("norms: %s is %d, less than 1", name, n))
	}
}

// settings are a call's options with the defaults filled in.
type settings struct {
	Option
	path asm.Path
}

func resolve[T kernels.Float](opts []Option) settings {
	all := Option{tolerance: defaultTolerance64, maxIterations: defaultMaxIterations}
	if isFloat32[T]() {
		all.tolerance = defaultTolerance32
	}
	for _, o := range opts {
		all = Option{
			tolerance:     cmp.Or(o.tolerance, all.tolerance),
			maxIterations: cmp.Or(o.maxIterations, all.maxIterations),
			threads:       cmp.Or(o.threads, all.threads),
			maxISA:        cmp.Or(o.maxISA, all.maxISA),
			byColumns:     o.byColumns || all.byColumns,
		}
	}
	path, _ := option.Resolve([]kernels.Option{all.maxISA})
	return settings{all, path}
}

func isFloat32[T kernels.Float]() bool { return asm.SizeOf[T]() == 4 }

// epsilon is the distance from 1 to the next T.
func epsilon[T kernels.Float]() float64 {
	if isFloat32[T]() {
		return 0x1p-23
	}
	return 0x1p-52
}
