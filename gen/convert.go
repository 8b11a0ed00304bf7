package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	const rest = ", src *T, rows, cols, dstStride, srcStride int, scale float64"
	register("convert",
		kernel{name: "toFloat32", params: "dst *float32" + rest, body: func(t target) { convertKernel(target{t.isa, f32}, t) }},
		kernel{name: "toFloat64", params: "dst *float64" + rest, body: func(t target) { convertKernel(target{t.isa, f64}, t) }},
	)
}

// convertKernel is dst = scale·src for two matrices, multiplied in float64.
func convertKernel(to, from target) {
	wide := target{to.isa, f64}
	pool := wide.vectors()
	scale, x := pool.take(), pool.take()
	wide.broadcast(scale, address(Param("scale")))
	tailCols := Load(Param("cols"), GP64())
	ANDQ(U8(wide.lanes()-1), tailCols)
	dstTail, srcTail := to.firstLanes(tailCols, reg.K1, &pool), from.firstLanes(tailCols, reg.K2, &pool)

	dst, src := Load(Param("dst"), GP64()), Load(Param("src"), GP64())
	dstStride, srcStride := to.byteStride(address(Param("dstStride"))), from.byteStride(address(Param("srcStride")))
	repeat(Load(Param("rows"), GP64()), func() {
		j, left := word(U32(0)), Load(Param("cols"), GP64())
		convertVector := func(dstLanes, srcLanes span) {
			srcLanes.loadWidened(x, from.index(src, j))
			wide.mul(x, x, scale)
			dstLanes.storeNarrowed(to.index(dst, j), x)
		}
		inSteps(left, wide.lanes(), func() {
			convertVector(to.whole(), from.whole())
			ADDQ(U8(wide.lanes()), j)
		})
		TESTQ(left, left)
		unless(JZ, func() { convertVector(dstTail, srcTail) })
		ADDQ(dstStride, dst)
		ADDQ(srcStride, src)
	})
}

// loadWidened fills dst with float64s from elements of the span's type.
func (s span) loadWidened(dst vec, src Mem) {
	switch {
	case !s.t.single():
		s.load(dst, src)
	case s.mask == nil:
		VCVTPS2PD(src, dst)
	default:
		s.lowerHalf().load(s.t.half(dst), src)
		VCVTPS2PD(s.t.half(dst), dst)
	}
}

// storeNarrowed stores the float64s of src as elements of the span's type. It
// may clobber src.
func (s span) storeNarrowed(dst Mem, src vec) {
	if !s.t.single() {
		s.store(dst, src)
		return
	}
	narrow := s.t.half(src).(vec)
	if s.t.is512() {
		VCVTPD2PS(src, narrow)
	} else {
		VCVTPD2PSY(src, narrow)
	}
	s.lowerHalf().store(dst, narrow)
}
