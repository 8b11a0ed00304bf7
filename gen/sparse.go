package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sparseRowBytes is asm.SparseRowBytes.
const sparseRowBytes = 384

func init() {
	register("sparse",
		kernel{name: "markNonzeros", params: "b *SparseBlock[T]", body: markNonzerosKernel},
		kernel{name: "multiplySparse", params: "b *SparseBlock[T]", body: multiplySparseKernel},
	)
}

// eachSparseRow emits a loop over the rows of a block's A and their masks.
func eachSparseRow(t target, block record, body func(a reg.Register, mask Mem)) {
	a, stride, masks := word(block.at("A")), t.byteStride(block.at("AStride")), word(block.at("Masks"))
	repeat(word(block.at("Rows")), func() {
		body(a, Mem{Base: masks})
		ADDQ(stride, a)
		ADDQ(U8(8), masks)
	})
}

func markNonzerosKernel(t target) {
	block, pool := argumentRecord("b"), t.vectors()
	x, zero := pool.take(), pool.take()
	t.zero(zero)
	eachSparseRow(t, block, func(a reg.Register, dst Mem) {
		mask := GP64()
		XORL(mask.As32(), mask.As32())
		t.eachVector(word(block.at("Depth")), &pool, func(k reg.Register, s span) {
			// As an integer, 0 less a size is negative unless the size is 0.
			s.load(x, t.index(a, k))
			t.magnitude(x, x)
			t.subInt(x, zero, x)
			bits := t.signBits(x)
			MOVQ(k, reg.RCX)
			SHLQ(reg.CL, bits)
			ORQ(bits, mask)
		})
		MOVQ(mask, dst)
	})
}

// multiplySparseKernel keeps one row of C in registers, and adds to it a
// multiple of the panel's row for each bit of the mask.
func multiplySparseKernel(t target) {
	block, pool := argumentRecord("b"), t.vectors()
	chains := pool.takeN(sparseRowBytes / t.bytes)
	factor, alpha, zero := pool.take(), pool.take(), pool.take()
	t.broadcast(alpha, block.at("Alpha"))
	t.zero(zero)
	panel, c, stride := word(block.at("Panel")), word(block.at("C")), t.byteStride(block.at("CStride"))
	eachSparseRow(t, block, func(a reg.Register, mask Mem) {
		// Rows are short, and their stores would otherwise wait for their lines.
		for line := 0; line <= sparseRowBytes; line += lineBytes {
			PREFETCHT0(Mem{Base: c, Index: stride, Scale: 2, Disp: line})
		}
		t.zeroAll(chains)
		eachSetBit(word(mask), func(k reg.Register) {
			row := GP64()
			IMUL3Q(U32(sparseRowBytes), k, row)
			ADDQ(panel, row)
			t.broadcast(factor, t.index(a, k))
			for v, chain := range chains {
				t.addProduct(chain, factor, Mem{Base: row, Disp: v * t.bytes})
			}
		})
		for v, chain := range chains {
			t.mulAdd(chain, alpha, zero)
			t.store(Mem{Base: c, Disp: v * t.bytes}, chain)
		}
		ADDQ(stride, c)
	})
}

// eachSetBit emits a loop over the places of a mask's bits, lowest first, and
// uses the mask up.
func eachSetBit(mask reg.Register, body func(place reg.Register)) {
	TESTQ(mask, mask)
	unless(JZ, func() {
		next, lowest, lower := newLabel("bit"), GP64(), GP64()
		place(next)
		// A CPU without BMI1 runs this as BSF, which agrees on all but a zero mask.
		TZCNTQ(mask, lowest)
		body(lowest)
		LEAQ(Mem{Base: mask, Disp: -1}, lower)
		ANDQ(lower, mask)
		JNZ(next)
	})
}
