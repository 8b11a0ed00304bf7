package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// A tail is a strip's last rows of B, whose whole vectors would pass B's end. They are copied to the
// stack with zeros after them, so that no tile needs code with masks.
type tail struct {
	rows, terms Mem
	// before is how many terms come first, and start is the tail's address in B, or 0 if there is none.
	before, start Mem
}

func copyTail(at tile) tail {
	t := at.t
	tl := tail{AllocLocal(t.PanelBytes + t.VectorBytes), at.block.At("TailTerms"), Local(Word(at.block.At("Depth"))), Local(U32(0))}
	IfNonzero(tl.terms, func() {
		end := Word(at.col)
		ADDQ(at.cols, end)
		CMPQ(end, at.block.At("Cols"))
		Unless(JNE, func() { tl.fill(at) })
	})
	return tl
}

func (tl tail) fill(at tile) {
	t := at.t
	terms, stride := Word(tl.terms), t.ByteStride(at.block.At("BStride"))
	from, to := Word(tl.before), GP64()
	SUBQ(terms, from)
	MOVQ(from, tl.before)
	IMULQ(stride, from)
	ADDQ(at.b, from)
	MOVQ(from, tl.start)
	LEAQ(tl.rows, to)
	copyRows(t, to, stride, from, stride, terms, at.cols)
}

// after runs addTerms, and again on the copy if that has brought b to the tail.
func (tl tail) after(b, depth reg.Register, addTerms func()) {
	again := NewLabel("terms")
	Place(again)
	addTerms()
	CMPQ(b, tl.start)
	Unless(JNE, func() {
		LEAQ(tl.rows, b)
		MOVQ(tl.terms, depth)
		JMP(again)
	})
}
