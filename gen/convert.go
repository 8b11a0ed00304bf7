package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	const rest = ", src *T, rows, cols, dstStride, srcStride int, scale float64"
	register(File{Package: "matvec", Name: "convert", Kernels: []Kernel{
		{Name: "toFloat32", Params: "dst *float32" + rest, Body: func(t Target) { convertKernel(t.Of(Float32), t) }},
		{Name: "toFloat64", Params: "dst *float64" + rest, Body: func(t Target) { convertKernel(t.Of(Float64), t) }},
	}})
}

// convertKernel is dst = scale·src for two matrices, multiplied in float64.
func convertKernel(to, from Target) {
	wide := to.Of(Float64)
	pool := wide.Vectors()
	scale, x := pool.TakeBroadcast(Arg("scale")), pool.Take()
	tailCols := LoadArg("cols")
	ANDQ(U8(wide.Lanes()-1), tailCols)
	dstTail, srcTail := to.FirstLanes(tailCols, reg.K1, &pool), from.FirstLanes(tailCols, reg.K2, &pool)

	dst, src := LoadArg("dst"), LoadArg("src")
	dstStride, srcStride := to.ByteStride(Arg("dstStride")), from.ByteStride(Arg("srcStride"))
	Repeat(LoadArg("rows"), func() {
		j, left := Word(U32(0)), LoadArg("cols")
		convertVector := func(dstLanes, srcLanes Mask) {
			srcLanes.LoadWidened(x, from.Index(src, j))
			wide.Mul(x, x, scale)
			dstLanes.StoreNarrowed(to.Index(dst, j), x)
		}
		InSteps(left, wide.Lanes(), func() {
			convertVector(to.AllLanes(), from.AllLanes())
			ADDQ(U8(wide.Lanes()), j)
		})
		IfNonzero(left, func() { convertVector(dstTail, srcTail) })
		ADDQ(dstStride, dst)
		ADDQ(srcStride, src)
	})
}
