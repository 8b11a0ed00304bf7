// Package arm64 lets avo, which knows only x86, carry NEON kernels. Vector code is
// emitted as instructions of this package's own, and scalar code stays x86's. Once
// avo has allocated the general registers, [Lower] rewrites both for arm64.
package arm64

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The instructions that Lower knows beside x86's. Those that touch memory have the
// operands address, vector and bytes.
const (
	opWord       = "NEON"
	opLoad       = "NEON load"
	opStore      = "NEON store"
	opBroadcast  = "NEON broadcast"
	opLoadFirst  = "NEON load first"
	opStoreFirst = "NEON store first"
	opLowWord    = "NEON low word"
)

// Emit emits an instruction on registers, destination first. avo's X0 to X31 stand
// for V0 to V31.
func Emit(op Opcode, elementBytes, immediate int, registers ...reg.VecPhysical) {
	var numbers []int
	for _, v := range registers {
		numbers = append(numbers, int(v.PhysicalIndex()))
	}
	emit(opWord, U32(op.encode(elementBytes, immediate, numbers...)))
}

func emit(opcode string, operands ...Op) {
	build.Instruction(&ir.Instruction{Opcode: opcode, Operands: operands, Inputs: append([]Op(nil), operands...)})
}

func number(v reg.VecPhysical) U8 { return U8(v.PhysicalIndex()) }

// Load reads 4, 8 or 16 bytes, and zeroes the rest of dst.
func Load(dst reg.VecPhysical, src Mem, bytes int) { emit(opLoad, src, number(dst), U8(bytes)) }

// Store writes the first 4, 8 or 16 bytes of src.
func Store(dst Mem, src reg.VecPhysical, bytes int) { emit(opStore, dst, number(src), U8(bytes)) }

// Broadcast fills dst with one element.
func Broadcast(dst reg.VecPhysical, src Mem, elementBytes int) {
	emit(opBroadcast, src, number(dst), U8(elementBytes))
}

// LoadFirst reads as many elements as the word at count says, and zeroes the rest.
func LoadFirst(dst reg.VecPhysical, src, count Mem, elementBytes int) {
	Emit(MOVI, elementBytes, 0, dst)
	emit(opLoadFirst, src, number(dst), U8(elementBytes), count)
}

// StoreFirst writes as many elements as the word at count says.
func StoreFirst(dst Mem, src reg.VecPhysical, count Mem, elementBytes int) {
	emit(opStoreFirst, dst, number(src), U8(elementBytes), count)
}

// LowWord copies the first 64 bits of src to a general register.
func LowWord(dst reg.Register, src reg.VecPhysical) {
	build.Instruction(&ir.Instruction{Opcode: opLowWord, Operands: []Op{number(src), dst}, Outputs: []Op{dst}})
}
