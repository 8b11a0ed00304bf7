package main

import (
	"log"
	"slices"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A target is what a kernel is generated for: an instruction set and an element
// type. Its methods emit the instructions that differ between targets.
type target struct {
	isa
	element
}

type isa struct {
	name      string
	bytes     int // in a vector
	registers int
	spec      reg.Spec
}

type element struct {
	name     string
	goType   string
	size     int // in bytes
	mantissa int // stored bits
}

var (
	avx512 = isa{name: "AVX512", bytes: 64, registers: 32, spec: reg.S512}
	avx2   = isa{name: "AVX2", bytes: 32, registers: 16, spec: reg.S256}

	f32 = element{name: "F32", goType: "float32", size: 4, mantissa: 23}
	f64 = element{name: "F64", goType: "float64", size: 8, mantissa: 52}
)

func (t target) lanes() int   { return t.bytes / t.size }
func (t target) is512() bool  { return t.isa.name == avx512.name }
func (t target) single() bool { return t.element == f32 }

// halfWidth is AVX-512's masks and broadcasts on AVX2's registers.
func (t target) halfWidth() target {
	t.bytes, t.registers, t.spec = avx2.bytes, avx2.registers, avx2.spec
	return t
}

func (t target) fullWidth() bool { return t.bytes == avx512.bytes }

// instantiate replaces T in Go source by the element type.
func (t target) instantiate(source string) string {
	return typeParameter.ReplaceAllString(source, t.goType)
}

// index addresses element i of the array at base.
func (t target) index(base, i reg.Register) Mem {
	return Mem{Base: base, Index: i, Scale: uint8(t.size)}
}

// byElement picks the float32 or the float64 form of an instruction.
func byElement[F any](t target, single, double F) F {
	if t.single() {
		return single
	}
	return double
}

// byISA picks the AVX-512 or the AVX2 value.
func byISA[V any](t target, wide, narrow V) V {
	if t.is512() {
		return wide
	}
	return narrow
}

// vec is a fixed vector register. avo's own allocator is not used for vectors:
// it would hand Y16 to Y31 to an AVX2 kernel.
type vec = reg.VecPhysical

// A vectorPool hands out each of a target's registers once. A copy of a pool
// hands out the same registers again, which scopes temporaries.
type vectorPool struct {
	isa  isa
	used int
}

func (t target) vectors() vectorPool { return vectorPool{isa: t.isa} }

func (p *vectorPool) take() vec {
	if p.used == p.isa.registers {
		log.Panicf("%s has only %d vector registers", p.isa.name, p.isa.registers)
	}
	p.used++
	return reg.Vector.Lookup(reg.Index(p.used-1), p.isa.spec).(vec)
}

func (p *vectorPool) takeN(n int) []vec {
	vectors := make([]vec, n)
	for i := range vectors {
		vectors[i] = p.take()
	}
	return vectors
}

// takeRows takes a tile of registers.
func (p *vectorPool) takeRows(height, width int) [][]vec {
	return slices.Collect(slices.Chunk(p.takeN(height*width), width))
}

// half is the lower half of a vector.
func (t target) half(v vec) reg.Register {
	if t.fullWidth() {
		return v.AsY()
	}
	return v.AsX()
}
