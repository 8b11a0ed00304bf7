package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("pack",
		kernel{name: "transpose", params: "dst *T, dstRow int, src *T, srcRow, rows, cols int", body: transposeKernel},
		kernel{name: "packRows", params: "dst *T, dstStrip int, src *T, srcRow, rows, cols int", body: packRowsKernel},
	)
}

// transposeKernel stores each column of up to a vector's worth of rows as a
// whole vector.
func transposeKernel(t target) {
	dst, dstRow := Load(Param("dst"), GP64()), t.byteStride(address(Param("dstRow")))
	put := func(_ int, column vec) {
		t.store(Mem{Base: dst}, column)
		ADDQ(dstRow, dst)
	}
	src := t.readColumns(address(Param("src")), address(Param("srcRow")), address(Param("rows")), t.vectors())
	src.eachBlock(address(Param("cols")), func(columns []vec) {
		for k, column := range columns {
			put(k, column)
		}
	}, put)
}

// packRowsKernel deals each row out to the strips, a cache line to each, and
// pads its last vector with zeros.
func packRowsKernel(t target) {
	pool := t.vectors()
	v := pool.take()
	dst, dstStrip := Load(Param("dst"), GP64()), t.byteStride(address(Param("dstStrip")))
	src, srcRow := Load(Param("src"), GP64()), t.byteStride(address(Param("srcRow")))
	cols := Load(Param("cols"), GP64())
	odd := word(cols)
	ANDQ(U8(t.lanes()-1), odd)
	ragged := t.firstLanes(odd, reg.K1, &pool)

	repeat(Load(Param("rows"), GP64()), func() {
		to, from, left := word(dst), word(src), word(cols)
		copyVector := func(s span, offset int) {
			s.load(v, Mem{Base: from})
			t.store(Mem{Base: to, Disp: offset}, v)
			ADDQ(U8(t.bytes), from)
		}
		inSteps(left, stripBytes/t.size, func() {
			for offset := 0; offset < stripBytes; offset += t.bytes {
				copyVector(t.whole(), offset)
			}
			ADDQ(dstStrip, to)
		})
		if t.bytes < stripBytes {
			inSteps(left, t.lanes(), func() {
				copyVector(t.whole(), 0)
				ADDQ(U8(t.bytes), to)
			})
		}
		TESTQ(left, left)
		unless(JZ, func() { copyVector(ragged, 0) })
		ADDQ(U8(stripBytes), dst)
		ADDQ(srcRow, src)
	})
}
