package main

import (
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	const params = "dst *T, dstStride int, src *T, srcStride, rows, cols int"
	register(File{Package: "matmul", Name: "pack", Kernels: []Kernel{
		{Name: "transpose", Params: params, Body: transposeKernel},
		{Name: "copyRows", Params: params, Body: copyRowsKernel},
		{Name: "pairRows", Params: strings.ReplaceAll(params, "*T", "*float32"), Body: pairRowsKernel},
	}})
}

// transposeKernel takes a vector's worth of rows at a time, and stores each of their
// columns as a whole vector.
func transposeKernel(t Target) {
	reader, left, src, dst := newColumnReader(t), Local(LoadArg("rows")), Local(LoadArg("src")), Local(LoadArg("dst"))
	more := NewLabel("rows")
	Place(more)
	rows := Word(left)
	CapAt(rows, Word(U32(t.Lanes())))
	reader.setRows(rows, t.ByteStride(Arg("srcStride")))
	column, dstStride := Word(dst), t.ByteStride(Arg("dstStride"))
	reader.eachStrip(Word(src), Arg("cols"), t.Vectors(), func(columns []Vec, _ Vec) {
		storeColumns(t, column, dstStride, columns)
	})
	ADDQ(Scaled(Arg("srcStride"), t.VectorBytes), src)
	ADDQ(U8(t.VectorBytes), dst)
	SUBQ(U8(t.Lanes()), left)
	JGT(more)
}

// storeColumns advances dst past them.
func storeColumns(t Target, dst, stride reg.Register, columns []Vec) {
	for _, column := range columns {
		t.Store(Mem{Base: dst}, column)
		ADDQ(stride, dst)
	}
}

// copyRowsKernel pads each row's last vector with zeros.
func copyRowsKernel(t Target) {
	dst, dstStride := LoadArg("dst"), t.ByteStride(Arg("dstStride"))
	src, srcStride := LoadArg("src"), t.ByteStride(Arg("srcStride"))
	copyRows(t, dst, dstStride, src, srcStride, LoadArg("rows"), Arg("cols"))
}

// copyRows writes whole vectors, with zeros past cols. It uses up dst, src and rows, and any vector.
func copyRows(t Target, dst, dstStride, src, srcStride, rows reg.Register, cols Mem) {
	pool := t.Vectors()
	v := pool.Take()
	Repeat(rows, func() {
		t.EachVector(Word(cols), &pool, func(s Slot) {
			s.Load(v, s.In(src))
			t.Store(s.In(dst), v)
		})
		ADDQ(dstStride, dst)
		ADDQ(srcStride, src)
	})
}

// pairRowsKernel rounds two rows to bfloat16, and joins them in one of words.
func pairRowsKernel(t Target) {
	e, pool := t.NewExpression(), t.Vectors()
	bits := func(x uint64) Value { return e.Constant(t.Bits(x)) }
	rounded := func(x Value) Value { // in the upper half
		isOdd := e.Binary(t.And, e.ShiftRight(x, 16), bits(1))
		nearest := e.Binary(t.AddInt, e.Binary(t.AddInt, x, bits(0x7fff)), isOdd)
		quietNaN := e.Binary(t.Or, x, bits(0x40<<16))
		return e.IfGreater(e.Abs(x), e.Literal(-1), nearest, quietNaN)
	}
	dst, even, odd, stride := LoadArg("dst"), LoadArg("src"), GP64(), t.ByteStride(Arg("srcStride"))
	s := e.NewSweep()
	lower, upper := e.ShiftRight(rounded(s.Read(even)), 16), e.Binary(t.And, rounded(s.Read(odd)), bits(0xffff<<16))
	s.Write(dst, e.Binary(t.Or, lower, upper))

	tail := t.TailOf(Arg("cols"), &pool)
	Repeat(LoadArg("rows"), func() {
		LEAQ(Mem{Base: even, Index: stride, Scale: 1}, odd)
		s.Loop(Arg("cols"), tail, pool)
		LEAQ(Mem{Base: odd, Index: stride, Scale: 1}, even)
		ADDQ(t.ByteStride(Arg("dstStride")), dst)
	})
}
