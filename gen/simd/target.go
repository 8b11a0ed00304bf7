// Package simd is the toolkit that kernels are written in. A kernel is Go code that
// emits instructions for a [Target], and is written once for all of them.
//
// Vector code is the methods of Target (arithmetic.go, bits.go, shuffle.go) and of
// [Mask], on registers from a [Pool]. Scalar code is avo's x86 instructions, with
// the loops of flow.go; package arm64 translates them for NEON. file.go says what
// becomes of a kernel.
package simd

import (
	"log"
	"slices"
	"strings"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/basin/basin/asm"
)

// A Target is what a kernel is generated for: a path and an element type.
type Target struct {
	asm.Traits
	Element
	path      asm.Path
	registers int // that a pool hands out
}

// An Element is a floating-point type.
type Element struct {
	Size     int // in bytes
	Mantissa int // stored bits
}

// The element types.
var (
	Float32 = Element{Size: 4, Mantissa: 23}
	Float64 = Element{Size: 8, Mantissa: 52}
)

// An architecture is the paths that share a file of assembly, fastest first.
type architecture struct {
	name  string
	paths []asm.Path
}

var architectures = []architecture{
	{"amd64", []asm.Path{asm.AVX512, asm.AVX2}},
	{"arm64", []asm.Path{asm.NEON}},
}

// NEON's last two registers are the toolkit's scratch.
var poolSizes = map[asm.Path]int{asm.AVX512: 32, asm.AVX2: 16, asm.NEON: 30}

func newTarget(p asm.Path, e Element) Target { return Target{asm.Paths[p], e, p, poolSizes[p]} }

// IsAVX512 reports whether the target has mask registers and broadcast operands.
func (t Target) IsAVX512() bool { return t.path == asm.AVX512 }

// IsAVX2 reports whether the target has only 16 vector registers.
func (t Target) IsAVX2() bool { return t.path == asm.AVX2 }

// IsNEON reports whether the target is arm64's.
func (t Target) IsNEON() bool { return t.path == asm.NEON }

// Single reports whether the elements are float32.
func (t Target) Single() bool { return t.Element == Float32 }

// Lanes is how many elements a vector holds.
func (t Target) Lanes() int { return t.VectorBytes / t.Size }

// Of is the same path with other elements.
func (t Target) Of(e Element) Target {
	t.Element = e
	return t
}

// Narrowed is the same instructions on shorter vectors.
func (t Target) Narrowed(bytes int) Target {
	if bytes < t.VectorBytes {
		t.VectorBytes, t.registers = bytes, poolSizes[asm.AVX2]
	}
	return t
}

// constantName is the path's name in package asm.
func (t Target) constantName() string { return strings.ToUpper(t.Name) }

func (e Element) bits() string   { return map[Element]string{Float32: "32", Float64: "64"}[e] }
func (e Element) goType() string { return "float" + e.bits() }

// Index addresses element i of the array at base.
func (t Target) Index(base, i reg.Register) Mem {
	return Mem{Base: base, Index: i, Scale: uint8(t.Size)}
}

// ByElement picks the float32 or the float64 form of something.
func ByElement[F any](t Target, single, double F) F {
	if t.Single() {
		return single
	}
	return double
}

// A Vec is a fixed vector register. avo's own allocator is not used for vectors: it
// would hand Y16 to Y31 to an AVX2 kernel.
type Vec = reg.VecPhysical

func vectorRegister(index reg.Index, bytes int) Vec {
	spec := map[int]reg.Spec{16: reg.S128, 32: reg.S256, 64: reg.S512}[max(bytes, 16)]
	return reg.Vector.Lookup(index, spec).(Vec)
}

// View is the target's own part of a register that may be wider.
func (t Target) View(v Vec) Vec { return vectorRegister(v.PhysicalIndex(), t.VectorBytes) }

// Half is the lower half of a vector.
func (t Target) Half(v Vec) Vec { return vectorRegister(v.PhysicalIndex(), t.VectorBytes/2) }

// Scratch is two registers that NEON keeps out of its pools, for operands in memory
// and for what takes it two instructions. Any operation on more than registers, and
// any of several steps, may clobber them.
var Scratch = [2]Vec{reg.X30, reg.X31}

// A Pool hands out each of a target's registers once. A copy of a pool hands out the
// same registers again, which scopes temporaries.
type Pool struct {
	t    Target
	used int
}

// Vectors is a pool of all the target's registers.
func (t Target) Vectors() Pool { return Pool{t: t} }

// Narrowed hands out the lower parts of the registers that the pool has left. Only
// AVX-512's own instructions reach them all.
func (p Pool) Narrowed(bytes int) Pool {
	p.t.VectorBytes = bytes
	return p
}

// Left is how many registers the pool still has.
func (p *Pool) Left() int { return p.t.registers - p.used }

// Take takes a register.
func (p *Pool) Take() Vec {
	if p.Left() == 0 {
		log.Panicf("%s has only %d vector registers", p.t.Name, p.t.registers)
	}
	p.used++
	return vectorRegister(reg.Index(p.used-1), p.t.VectorBytes)
}

// TakeN takes n registers.
func (p *Pool) TakeN(n int) []Vec {
	vectors := make([]Vec, n)
	for i := range vectors {
		vectors[i] = p.Take()
	}
	return vectors
}

// TakeRows takes a tile of registers.
func (p *Pool) TakeRows(height, width int) [][]Vec {
	return slices.Collect(slices.Chunk(p.TakeN(height*width), width))
}

// TakeBroadcast takes a register, and fills it with the element at src.
func (p *Pool) TakeBroadcast(src Mem) Vec {
	v := p.Take()
	p.t.Broadcast(v, src)
	return v
}
