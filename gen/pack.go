package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("pack",
		kernel{name: "transpose", params: "dst *T, dstRow int, src *T, srcRow, rows, cols int", body: transposeKernel},
		kernel{name: "copyRows", params: "dst *T, dstRow int, src *T, srcRow, rows, cols int", body: copyRowsKernel},
	)
}

// transposeKernel stores each column of up to a vector's worth of rows as a
// whole vector.
func transposeKernel(t target) {
	src := t.newColumnReader()
	src.setRows(address(Param("rows")), t.byteStride(address(Param("srcRow"))))
	dst, dstRow := Load(Param("dst"), GP64()), t.byteStride(address(Param("dstRow")))
	src.eachSlab(Load(Param("src"), GP64()), address(Param("cols")), t.vectors(), func(columns []vec, _ vec) {
		t.storeColumns(dst, dstRow, columns)
	})
}

// storeColumns advances dst past them.
func (t target) storeColumns(dst, stride reg.Register, columns []vec) {
	for _, column := range columns {
		t.store(Mem{Base: dst}, column)
		ADDQ(stride, dst)
	}
}

// copyRowsKernel pads each row's last vector with zeros.
func copyRowsKernel(t target) {
	pool := t.vectors()
	v := pool.take()
	dst, dstRow := Load(Param("dst"), GP64()), t.byteStride(address(Param("dstRow")))
	src, srcRow := Load(Param("src"), GP64()), t.byteStride(address(Param("srcRow")))
	repeat(Load(Param("rows"), GP64()), func() {
		t.eachVector(Load(Param("cols"), GP64()), &pool, func(i reg.Register, s span) {
			s.load(v, t.index(src, i))
			t.store(t.index(dst, i), v)
		})
		ADDQ(dstRow, dst)
		ADDQ(srcRow, src)
	})
}
