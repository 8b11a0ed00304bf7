package gemm

import (
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/scratch"
)

// Layer computes y = activation(x·wᵀ + bias). It takes matrices because a small
// layer takes about as long as filling in a [Product] does.
func Layer[T asm.Float](path asm.Path, threads int, y, x, w *asm.Matrix[T], bias []T, a Activation) {
	if isLongColumn(y, x.Cols) {
		columnLayer(path, threads, y, x, w, biasAt(bias, 0), a)
		return
	}
	if isBare(a) && isTiny(y.Rows, y.Cols, x.Cols) && !mayBand(y.Rows, y.Cols, x.Cols) && asm.Paths[path].Layer {
		matmul.Layer(path, y, x, w, biasAt(bias, 0), floorOf[T](a))
		return
	}
	runLayer(path, threads, isLayer|termsAdjoin|gapless, y, x, w, nil, bias, a)
}

// isLongColumn reports whether y is a column without gaps, with work enough to repay [columnLayer].
func isLongColumn[T asm.Float](y *asm.Matrix[T], terms int) bool {
	const leastTerms, leastWork = 16, 1 << 10
	return y.Cols == 1 && y.Stride == 1 && y.Rows > matmul.MostLaneChains &&
		(y.Rows > widestLayer || terms >= leastTerms && y.Rows*terms >= leastWork)
}

// columnLayer computes a single column as a row, which fills the vectors.
func columnLayer[T asm.Float](path asm.Path, threads int, y, x, w *asm.Matrix[T], bias *T, a Activation) {
	biases, loan := scratch.Borrow[T](y.Rows)
	vecmath.Map(path, vecmath.Copy, biases, unsafe.Slice(bias, 1), nil, nil)
	Layer(path, threads, &asm.Matrix[T]{Rows: 1, Cols: y.Rows, Data: y.Data, Stride: y.Rows}, w, x, biases, a)
	loan.Return()
}

// Layer is the function [Layer] on packed weights.
func (w *Packed[T]) Layer(path asm.Path, threads int, y, x *asm.Matrix[T], a Activation) {
	f := w.form
	if path != w.path {
		f &^= isLayer
	}
	switch {
	case w.edge.Rows == 1 && isLongColumn(y, x.Cols):
		columnLayer(path, threads, y, x, &w.edge, biasAt(w.Bias, 0), a)
	case f&isLayer != 0 && isBare(a) && isTiny(y.Rows, y.Cols, x.Cols) && !repaysPairs[T](path, y.Rows, y.Cols, x.Cols):
		matmul.PackedLayer(path, y, x, &w.panels[0], w.width, biasAt(w.Bias, 0), floorOf[T](a))
	case w.panels == nil:
		Layer(path, threads, y, x, &w.edge, w.Bias, a)
	default:
		runLayer(path, threads, f, y, x, &w.edge, w, w.Bias, a)
	}
}

// isBare reports whether the kernel's call is all that there is to do.
func isBare[A ~uint8](a A) bool { return !isCostly(a) && !asm.RaceDetector }

// runLayer takes w, or packed with its edge as w. It fills structs field by field: copying
// one that was just written stalls the CPU for much of a small call's time.
func runLayer[T asm.Float](path asm.Path, threads int, f form, y, x, w *asm.Matrix[T], packed *Packed[T], bias []T, a Activation) {
	k := x.Cols
	if packed != nil {
		k = packed.k
	} else {
		if crowdsL1[T](x.Stride, x.Rows) {
			f |= crowdedA
		}
		f |= formOfB[T](w.Stride, w.Rows)
	}
	r := chooseRoute[T](path, threads, y.Rows, y.Cols, k, f)
	if r.driver == wholeLayer || r.driver == fewRowsLayer {
		runWholeLayer(path, r, y, x, w, packed, bias, a)
		return
	}
	if r.driver == banded && r.threads == 1 && !asm.RaceDetector {
		runBands(path, r.chains, y, x, w, bias, a, 1)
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

// runWholeLayer calls one kernel for the route's edge, and one for the other columns.
func runWholeLayer[T asm.Float](path asm.Path, r route, y, x, w *asm.Matrix[T], packed *Packed[T], bias []T, a Activation) {
	if asm.RaceDetector {
		asm.NoteMatrixRead(*x)
		asm.NoteRead(bias)
		asm.NoteMatrixWrite(*y)
		if packed == nil {
			asm.NoteMatrixRead(*w)
		}
	}
	var part asm.Matrix[T]
	part.Rows, part.Cols, part.Data, part.Stride = y.Rows, y.Cols-r.edge, y.Data, y.Stride
	floor := floorOf[T](a)
	switch bias := biasAt(bias, 0); {
	case part.Cols == 0:
	case r.driver == fewRowsLayer:
		matmul.FewRowsLayer(path, &part, x, w, bias, floor)
	case packed != nil:
		matmul.PackedLayer(path, &part, x, &packed.panels[0], packed.width, bias, floor)
	default:
		matmul.Layer(path, &part, x, w, bias, floor)
	}
	if first := part.Cols; r.edge > 0 {
		var edge asm.Matrix[T]
		edge.Data, edge.Stride = w.Data[(w.Rows-r.edge)*w.Stride:], w.Stride
		part.Cols, part.Data = r.edge, y.Data[first:]
		matmul.FewColsLayer(path, &part, x, &edge, biasAt(bias, first), floor)
	}
	if isCostly(a) {
		activateRows(path, a, &y.Data[0], y.Rows, y.Cols, y.Stride)
	}
}
