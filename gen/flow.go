package main

import (
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// labelUses counts, within one function, the labels made from each name.
var labelUses = map[string]int{}

// newLabel returns a label that is unique in its function.
func newLabel(name string) LabelRef {
	labelUses[name]++
	return LabelRef(fmt.Sprintf("%s_%d", name, labelUses[name]))
}

func place(label LabelRef) { Label(string(label)) }

// jump is a conditional jump such as JEQ, which tests the flags as they stand.
type jump func(Op)

// unless emits body, which is skipped when the condition holds.
func unless(condition jump, body func()) {
	skip := newLabel("skip")
	condition(skip)
	body()
	place(skip)
}

// either emits two branches: then runs when the condition holds.
func either(condition jump, then, otherwise func()) {
	taken, done := newLabel("then"), newLabel("done")
	condition(taken)
	otherwise()
	JMP(done)
	place(taken)
	then()
	place(done)
}

// repeat emits a loop that runs count times, at least once, and uses count up.
func repeat(count reg.Register, body func()) {
	top := newLabel("repeat")
	place(top)
	body()
	DECQ(count)
	JNZ(top)
}

// inSteps emits a loop that runs while left is at least step, and takes step
// from left each time. Within body, that has been done already.
func inSteps(left reg.Register, step int, body func()) {
	top := newLabel("step")
	SUBQ(U32(step), left)
	unless(JLT, func() {
		place(top)
		body()
		SUBQ(U32(step), left)
		JGE(top)
	})
	ADDQ(U32(step), left)
}

// word copies a 64-bit value to a new register.
func word(src Op) reg.GPVirtual {
	r := GP64()
	MOVQ(src, r)
	return r
}

// byteStride loads a distance in elements as a distance in bytes.
func (t target) byteStride(src Op) reg.GPVirtual {
	r := word(src)
	SHLQ(U8(log2(t.size)), r)
	return r
}

func log2(powerOfTwo int) int { return bits.TrailingZeros(uint(powerOfTwo)) }

// capAt is x = min(x, most).
func capAt(x, most reg.Register) {
	CMPQ(x, most)
	CMOVQGT(most, x)
}

// eachCase emits body for every value from 1 to most, and a binary search that
// runs the one that x holds. The highest is reached first.
func eachCase(x reg.Register, most int, body func(value int)) {
	done := newLabel("cases_done")
	var search func(lo, split, hi int)
	search = func(lo, split, hi int) {
		if lo == hi {
			body(lo)
			JMP(done)
			return
		}
		CMPQ(x, U8(split))
		unless(JLT, func() { search(split, (split+hi+1)/2, hi) })
		search(lo, (lo+split)/2, split-1)
	}
	search(1, most, most)
	place(done)
}

// upTo emits body for i from 0 to most-1, and runs the first count, at least 1.
func upTo(count reg.Register, most int, body func(i int)) {
	done := newLabel("counted")
	for i := range most {
		if i > 0 {
			CMPQ(count, U8(i))
			JEQ(done)
		}
		body(i)
	}
	place(done)
}
