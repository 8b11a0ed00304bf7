package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/basin/basin/asm"
	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "matmul", Name: "sparse", On: func(p asm.Traits) bool { return p.Sparse }, Kernels: []Kernel{
		{Name: "markNonzeros", Params: "b *SparseBlock[T]", Body: markNonzerosKernel},
		{Name: "multiplySparse", Params: "b *SparseBlock[T]", Body: multiplySparseKernel},
	}})
}

// eachSparseRow emits a loop over the rows of a block's A and their masks.
func eachSparseRow(t Target, block Struct, body func(a reg.Register, mask Mem)) {
	a, stride, masks := Word(block.At("A")), t.ByteStride(block.At("AStride")), Word(block.At("Masks"))
	Repeat(Word(block.At("Rows")), func() {
		body(a, Mem{Base: masks})
		ADDQ(stride, a)
		ADDQ(U8(8), masks)
	})
}

func markNonzerosKernel(t Target) {
	block, pool := StructArg("b"), t.Vectors()
	x, zero := pool.Take(), pool.Take()
	t.Zero(zero)
	eachSparseRow(t, block, func(a reg.Register, dst Mem) {
		mask := ZeroWord()
		t.EachVector(Word(block.At("Depth")), &pool, func(s Slot) {
			// As an integer, 0 less a size is negative unless the size is 0.
			s.Load(x, s.In(a))
			t.Abs(x, x)
			t.SubInt(x, zero, x)
			bits := t.AnySign(x)
			MOVQ(s.Offset, reg.RCX)
			SHRQ(U8(Log2(t.Size)), reg.RCX)
			SHLQ(reg.CL, bits)
			ORQ(bits, mask)
		})
		MOVQ(mask, dst)
	})
}

// multiplySparseKernel keeps one row of C in registers, and adds to it a
// multiple of the panel's row for each bit of the mask.
func multiplySparseKernel(t Target) {
	block, pool, rowBytes := StructArg("b"), t.Vectors(), Integer("matmul.SparseRowBytes")
	chains := pool.TakeN(rowBytes / t.VectorBytes)
	factor, alpha, zero := pool.Take(), pool.Take(), pool.Take()
	t.Broadcast(alpha, block.At("Alpha"))
	t.Zero(zero)
	panel, c, stride := Word(block.At("Panel")), Word(block.At("C")), t.ByteStride(block.At("CStride"))
	eachSparseRow(t, block, func(a reg.Register, mask Mem) {
		// Rows are short, and their stores would otherwise wait for their lines.
		for line := 0; line <= rowBytes; line += asm.LineBytes {
			PREFETCHT0(Mem{Base: c, Index: stride, Scale: 2, Disp: line})
		}
		t.Zero(chains...)
		eachSetBit(Word(mask), func(k reg.Register) {
			row := GP64()
			IMUL3Q(U32(rowBytes), k, row)
			ADDQ(panel, row)
			t.Broadcast(factor, t.Index(a, k))
			for v, chain := range chains {
				t.AddProduct(chain, factor, Mem{Base: row, Disp: v * t.VectorBytes})
			}
		})
		for v, chain := range chains {
			t.MulAdd(chain, alpha, zero)
			t.Store(Mem{Base: c, Disp: v * t.VectorBytes}, chain)
		}
		ADDQ(stride, c)
	})
}

// eachSetBit emits a loop over the places of a mask's bits, lowest first, and
// uses the mask up.
func eachSetBit(mask reg.Register, body func(place reg.Register)) {
	IfNonzero(mask, func() {
		next, lowest, lower := NewLabel("bit"), GP64(), GP64()
		Place(next)
		// A CPU without BMI1 runs this as BSF, which agrees on all but a zero mask.
		TZCNTQ(mask, lowest)
		body(lowest)
		LEAQ(Mem{Base: mask, Disp: -1}, lower)
		ANDQ(lower, mask)
		JNZ(next)
	})
}
