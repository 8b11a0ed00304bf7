package simd

import (
	"log"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/basin/basin/gen/arm64"
)

// everyLane is one element in memory that stands for a vector of itself. AVX-512 has
// such operands, and NEON loads them.
type everyLane struct{ Mem }

// An Opcode is one of avo's package x86.
type Opcode func(operands ...Op) (*ir.Instruction, error)

// X86 emits the float32 or the float64 form of an instruction, with its operands in
// Go's order. One of them may come from [Constants].
func (t Target) X86(single, double Opcode, operands ...Op) {
	var suffixes []string
	for i, operand := range operands {
		if element, ok := operand.(everyLane); ok {
			operands[i], suffixes = element.Mem, []string{"BCST"}
		}
	}
	instruction, err := ByElement(t, single, double)(operands...)
	if err != nil {
		log.Panic(err)
	}
	instruction.Suffixes = suffixes
	Instruction(instruction)
}

// NEON emits an instruction on the target's elements. Its last source may be in memory.
func (t Target) NEON(op arm64.Opcode, dst Vec, sources ...Op) {
	registers := []Vec{dst}
	for _, source := range sources {
		registers = append(registers, t.inRegister(source))
	}
	arm64.Emit(op, t.Size, 0, registers...)
}

// inRegister is src, or Scratch[1] loaded from it.
func (t Target) inRegister(src Op) Vec {
	if v, ok := src.(Vec); ok {
		return v
	}
	t.Move(Scratch[1], src)
	return Scratch[1]
}

// binary emits dst = a op b.
func (t Target) binary(single, double Opcode, neon arm64.Opcode, dst, a Vec, b Op) {
	if t.IsNEON() {
		t.NEON(neon, dst, a, b)
		return
	}
	t.X86(single, double, b, a, dst)
}
