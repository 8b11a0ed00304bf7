package main

import (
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
	}})
}

// transposeKernel stores each column of up to a vector's worth of rows as a
// whole vector.
func transposeKernel(t Target) {
	src := newColumnReader(t)
	src.setRows(Arg("rows"), t.ByteStride(Arg("srcStride")))
	dst, dstStride := LoadArg("dst"), t.ByteStride(Arg("dstStride"))
	src.eachStrip(LoadArg("src"), Arg("cols"), t.Vectors(), func(columns []Vec, _ Vec) {
		storeColumns(t, dst, dstStride, columns)
	})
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
	pool := t.Vectors()
	v := pool.Take()
	dst, dstStride := LoadArg("dst"), t.ByteStride(Arg("dstStride"))
	src, srcStride := LoadArg("src"), t.ByteStride(Arg("srcStride"))
	Repeat(LoadArg("rows"), func() {
		t.EachVector(LoadArg("cols"), &pool, func(s Slot) {
			s.Load(v, s.In(src))
			t.Store(s.In(dst), v)
		})
		ADDQ(dstStride, dst)
		ADDQ(srcStride, src)
	})
}
