package gemm

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
)

// Layer computes y = activation(x·wᵀ + bias). It takes matrices because a small
// layer takes about as long as filling in a [Product] does.
func Layer[T asm.Float](path asm.Path, threads int, y, x, w *asm.Matrix[T], bias []T, a Activation) {
	r := chooseRoute[T](path, threads, y.Rows, y.Cols, x.Cols, isLayer|termsAdjoin)
	if r.driver != wholeLayer {
		runLayer(path, r, y, x, w, nil, bias, a)
		return
	}
	if asm.RaceDetector {
		asm.NoteMatrixRead(*w)
		noteLayerAccesses(y, x, bias)
	}
	matmul.Layer(path, y, x, w, biasAt(bias, 0), floorOf[T](a))
	if isCostly(a) {
		activateRows(path, a, &y.Data[0], y.Rows, y.Cols, y.Stride)
	}
}

// Layer is the function [Layer] on packed weights.
func (w *Packed[T]) Layer(path asm.Path, threads int, y, x *asm.Matrix[T], bias []T, a Activation) {
	if w.panels == nil {
		Layer(path, threads, y, x, &w.edge, bias, a)
		return
	}
	f := w.form
	if path == w.path && w.format == floats {
		f |= isLayer
	}
	r := chooseRoute[T](path, threads, y.Rows, y.Cols, w.k, f)
	if r.driver != wholeLayer {
		runLayer(path, r, y, x, nil, w, bias, a)
		return
	}
	if asm.RaceDetector {
		noteLayerAccesses(y, x, bias)
	}
	matmul.PackedLayer(path, y, x, &w.panels[0], w.width, biasAt(bias, 0), floorOf[T](a))
	if isCostly(a) {
		activateRows(path, a, &y.Data[0], y.Rows, y.Cols, y.Stride)
	}
}

// runLayer takes w or packed. It fills the product field by field: copying a struct
// that was just written stalls the CPU for much of a small call's time.
func runLayer[T asm.Float](path asm.Path, r route, y, x, w *asm.Matrix[T], packed *Packed[T], bias []T, a Activation) {
	var p Product[T]
	p.M, p.N, p.K = y.Rows, y.Cols, x.Cols
	p.A.Data, p.A.RowStride, p.A.ColStride = x.Data, x.Stride, 1
	if p.packed = packed; packed == nil {
		p.B.Data, p.B.RowStride, p.B.ColStride = w.Data, 1, w.Stride
	}
	p.C, p.CStride = y.Data, y.Stride
	p.Alpha, p.Bias, p.Activation = 1, bias, a
	p.run(path, r)
}

func noteLayerAccesses[T asm.Float](y, x *asm.Matrix[T], bias []T) {
	asm.NoteMatrixRead(*x)
	asm.NoteRead(bias)
	asm.NoteMatrixWrite(*y)
}
