package gemm

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
)

// Layer computes y = activation(x·wᵀ + bias). It takes matrices because a small
// layer takes about as long as filling in a [Product] does.
func Layer[T asm.Float](path asm.Path, threads int, y, x, w *asm.Matrix[T], bias []T, a Activation) {
	const f = isLayer | termsAdjoin
	if m, k := y.Rows, x.Cols; isBare(a) && isTiny(m, k) && fitsOneCall[T](path, m, y.Cols, k, f) {
		matmul.Layer(path, y, x, w, biasAt(bias, 0), floorOf[T](a))
		return
	}
	runLayer(path, threads, f, y, x, w, nil, bias, a)
}

// Layer is the function [Layer] on packed weights.
func (w *Packed[T]) Layer(path asm.Path, threads int, y, x *asm.Matrix[T], a Activation) {
	switch {
	case isBare(a) && path == w.path && uint(y.Rows-1) < w.tinyRows:
		matmul.PackedLayer(path, y, x, &w.panels[0], w.width, biasAt(w.Bias, 0), floorOf[T](a))
	case w.panels == nil:
		Layer(path, threads, y, x, &w.edge, w.Bias, a)
	case path == w.path && w.format == floats:
		runLayer(path, threads, w.form|isLayer, y, x, nil, w, w.Bias, a)
	default:
		runLayer(path, threads, w.form, y, x, nil, w, w.Bias, a)
	}
}

// isBare reports whether the kernel's call is all that there is to do.
func isBare[A ~uint8](a A) bool { return !isCostly(a) && !asm.RaceDetector }

// runLayer takes w or packed. It fills the product field by field: copying a struct
// that was just written stalls the CPU for much of a small call's time.
func runLayer[T asm.Float](path asm.Path, threads int, f form, y, x, w *asm.Matrix[T], packed *Packed[T], bias []T, a Activation) {
	k := x.Cols
	if packed != nil {
		k = packed.k
	}
	r := chooseRoute[T](path, threads, y.Rows, y.Cols, k, f)
	if r.driver == wholeLayer {
		runWholeLayer(path, y, x, w, packed, bias, a)
		return
	}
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

func runWholeLayer[T asm.Float](path asm.Path, y, x, w *asm.Matrix[T], packed *Packed[T], bias []T, a Activation) {
	if asm.RaceDetector {
		asm.NoteMatrixRead(*x)
		asm.NoteRead(bias)
		asm.NoteMatrixWrite(*y)
		if packed == nil {
			asm.NoteMatrixRead(*w)
		}
	}
	if packed != nil {
		matmul.PackedLayer(path, y, x, &packed.panels[0], packed.width, biasAt(bias, 0), floorOf[T](a))
	} else {
		matmul.Layer(path, y, x, w, biasAt(bias, 0), floorOf[T](a))
	}
	if isCostly(a) {
		activateRows(path, a, &y.Data[0], y.Rows, y.Cols, y.Stride)
	}
}
