package simd

import (
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// labelUses counts, within one function, the labels made from each name.
var labelUses = map[string]int{}

// NewLabel returns a label that is unique in its function.
func NewLabel(name string) LabelRef {
	labelUses[name]++
	return LabelRef(fmt.Sprintf("%s_%d", name, labelUses[name]))
}

// Place puts a label before the next instruction.
func Place(label LabelRef) { Label(string(label)) }

// A Jump is a conditional one such as JEQ, which tests the flags as they stand.
type Jump func(Op)

// Unless emits body, which is skipped when the condition holds.
func Unless(condition Jump, body func()) {
	skip := NewLabel("skip")
	condition(skip)
	body()
	Place(skip)
}

// Either emits two branches: then runs when the condition holds.
func Either(condition Jump, then, otherwise func()) {
	taken, done := NewLabel("then"), NewLabel("done")
	condition(taken)
	otherwise()
	JMP(done)
	Place(taken)
	then()
	Place(done)
}

// IfNonzero emits body, which runs unless the word x is 0 or nil.
func IfNonzero(x Op, body func()) {
	if IsMem(x) {
		CMPQ(x, U8(0))
	} else {
		TESTQ(x, x)
	}
	Unless(JEQ, body)
}

// If emits body, which runs if a bool in memory is true.
func If(flag Mem, body func()) {
	CMPB(flag, U8(0))
	Unless(JEQ, body)
}

// IfElse is [If] with code for false.
func IfElse(flag Mem, then, otherwise func()) {
	CMPB(flag, U8(0))
	Either(JNE, then, otherwise)
}

// Repeat emits a loop that runs count times, at least once, and uses count up.
func Repeat(count reg.Register, body func()) {
	top := NewLabel("repeat")
	Place(top)
	body()
	DECQ(count)
	JNZ(top)
}

// InSteps emits a loop that runs while left is at least step, and takes step
// from left each time. Within body, that has been done already.
func InSteps(left reg.Register, step int, body func()) {
	top := NewLabel("step")
	SUBQ(U32(step), left)
	Unless(JLT, func() {
		Place(top)
		body()
		SUBQ(U32(step), left)
		JGE(top)
	})
	ADDQ(U32(step), left)
}

// EachCase emits body for every value from 1 to most, and a binary search that
// runs the one that x holds. The highest is reached first.
func EachCase(x reg.Register, most int, body func(value int)) {
	done := NewLabel("cases_done")
	var search func(lo, split, hi int)
	search = func(lo, split, hi int) {
		if lo == hi {
			body(lo)
			JMP(done)
			return
		}
		CMPQ(x, U8(split))
		Unless(JLT, func() { search(split, (split+hi+1)/2, hi) })
		search(lo, (lo+split)/2, split-1)
	}
	search(1, most, most)
	Place(done)
}

// UpTo emits body for i from 0 to most-1, and runs the first count, at least 1. A nil count
// runs all.
func UpTo(count reg.Register, most int, body func(i int)) {
	done := NewLabel("counted")
	for i := range most {
		if i > 0 && count != nil {
			CMPQ(count, U8(i))
			JEQ(done)
		}
		body(i)
	}
	Place(done)
}

// Word copies a 64-bit value to a new general register.
func Word(src Op) reg.GPVirtual {
	r := GP64()
	MOVQ(src, r)
	return r
}

// ZeroWord is a new general register that holds 0. It changes the flags.
func ZeroWord() reg.GPVirtual {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}

// Local copies a register or an immediate to a new word on the stack.
func Local(src Op) Mem {
	at := AllocLocal(8)
	MOVQ(src, at)
	return at
}

// AlignedLocal is the address of so many bytes of the stack, at a multiple of align.
func AlignedLocal(bytes, align int) reg.GPVirtual {
	r := GP64()
	LEAQ(AllocLocal(bytes+align).Offset(align-1), r)
	ANDQ(I32(-align), r)
	return r
}

// Scaled loads n times a constant.
func Scaled(n Op, factor int) reg.GPVirtual {
	r := Word(n)
	if factor&(factor-1) == 0 {
		SHLQ(U8(Log2(factor)), r)
	} else {
		IMULQ(Word(U32(factor)), r)
	}
	return r
}

// ByteStride loads a distance in elements as a distance in bytes.
func (t Target) ByteStride(src Op) reg.GPVirtual { return Scaled(src, t.Size) }

// Log2 is that of a power of two.
func Log2(powerOfTwo int) int { return bits.TrailingZeros(uint(powerOfTwo)) }

// CapAt is x = min(x, most).
func CapAt(x, most reg.Register) {
	CMPQ(x, most)
	CMOVQGT(most, x)
}
