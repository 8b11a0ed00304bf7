package kernels_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

func widened[T kernels.Float](xs []T) []float64 {
	wide := make([]float64, len(xs))
	for i, x := range xs {
		wide[i] = float64(x)
	}
	return wide
}

func closeTo[T kernels.Float](t *testing.T, what string, got T, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Fatalf("%s: got %v, want %v within %.3g", what, got, want, tolerance)
	}
}

func rowLengths() []int {
	if testing.Short() {
		return []int{1, 10, 77}
	}
	return []int{1, 2, 10, 77, 384, 20_000}
}

func TestSoftmaxAndCrossEntropyAreAccurate(t *testing.T) {
	asmtest.EachKernel(t, testSoftmax[float32], testSoftmax[float64])
}

func testSoftmax[T kernels.Float](t *testing.T, p asm.Path) {
	eps := asmtest.Eps[T]()
	for _, cols := range rowLengths() {
		x, y, labels := random[T](1, 3, cols), filled(3, cols, nan[T]()), []int{0, cols / 2, cols - 1}
		for j := range cols {
			x.Row(1)[j] *= 30
			x.Row(2)[j] += 1e5
		}
		kernels.Softmax(y, x, on(p))
		loss := 0.0
		for i, label := range labels {
			row := widened(x.Row(i))
			floats.AddConst(-floats.Max(row), row)
			terms := make([]float64, cols)
			for j := range row {
				terms[j] = math.Exp(row[j])
			}
			total := floats.SumCompensated(terms)
			for j, got := range y.Row(i) {
				closeTo(t, fmt.Sprint("softmax of ", cols), got, terms[j]/total, (8-row[j])*eps*terms[j]/total)
			}
			loss += (math.Log(total) - row[label]) / 3
		}
		closeTo(t, "the loss", kernels.CrossEntropy(x, labels, on(p)), loss, 8*eps*max(1, loss))
		closeTo(t, "the loss with its gradient", kernels.CrossEntropyGrad(x, x, labels, on(p)), loss, 8*eps*max(1, loss))
	}
}

func TestSoftmaxAtSpecialValues(t *testing.T) {
	asmtest.EachKernel(t, testSpecialSoftmax[float32], testSpecialSoftmax[float64])
}

func testSpecialSoftmax[T kernels.Float](t *testing.T, p asm.Path) {
	inf, nan := T(math.Inf(1)), nan[T]()
	huge, tiny := T(asmtest.ByElement[T](math.MaxFloat32, math.MaxFloat64)), T(asmtest.ByElement[T](1e-44, 1e-320))
	for _, c := range []struct {
		x, y []T
		loss T // of label 0
	}{
		{[]T{-3, -inf, -3}, []T{0.5, 0, 0.5}, math.Ln2},
		{[]T{-inf, 5, -inf}, []T{0, 1, 0}, inf},
		{[]T{-inf, -inf, -inf}, []T{0, 0, 0}, inf},
		{[]T{huge, -huge, huge}, []T{0.5, 0, 0.5}, math.Ln2},
		{[]T{-huge, -inf, -huge}, []T{0.5, 0, 0.5}, math.Ln2},
		{[]T{-1000, 0, -1000}, []T{0, 1, 0}, 1000},
		{[]T{tiny, -tiny}, []T{0.5, 0.5}, math.Ln2},
		{[]T{1, inf, 2}, []T{nan, nan, nan}, nan},
		{[]T{1, nan, 2}, []T{nan, nan, nan}, nan},
		{[]T{-inf, -inf, nan}, []T{nan, nan, nan}, nan},
	} {
		x, y := matrix(1, len(c.x), c.x...), filled[T](1, len(c.x), 7)
		kernels.Softmax(y, x, on(p))
		asmtest.SameBits(t, fmt.Sprint("softmax of ", c.x), y.Data, c.y)
		losses := []T{kernels.CrossEntropy(x, []int{0}, on(p)), kernels.CrossEntropyGrad(y, x, []int{0}, on(p))}
		asmtest.SameBits(t, fmt.Sprint("the loss of ", c.x), losses, []T{c.loss, c.loss})
		c.y[0]--
		asmtest.SameBits(t, fmt.Sprint("the gradient of ", c.x), y.Data, c.y)
	}
}

func TestNormsAreAccurate(t *testing.T) {
	asmtest.EachKernel(t, testNorms[float32], testNorms[float64])
}

func testNorms[T kernels.Float](t *testing.T, p asm.Path) {
	const epsilon = 0x1p-17
	tolerance := 16 * asmtest.Eps[T]()
	for _, cols := range rowLengths() {
		x, gain, bias := random[T](1, 4, cols), asmtest.Random[T](2, cols), asmtest.Random[T](3, cols)
		for j := range cols {
			x.Row(1)[j] *= 1e15
			x.Row(2)[j] += 1000
			x.Row(3)[j] += T(1 / tolerance) // the spread is a few ulp of the mean
		}
		layer, rms := filled(4, cols, nan[T]()), filled(4, cols, nan[T]())
		kernels.LayerNorm(layer, x, gain, bias, epsilon, on(p))
		kernels.RMSNorm(rms, x, gain, epsilon, on(p))
		for i := range x.Rows {
			row, squares := widened(x.Row(i)), make([]float64, cols)
			size := math.Sqrt(floats.SumCompensated(floats.MulTo(squares, row, row))/float64(cols) + epsilon)
			for j, got := range rms.Row(i) {
				closeTo(t, fmt.Sprint("RMS norm of ", cols), got, row[j]/size*float64(gain[j]), tolerance)
			}
			floats.AddConst(-row[0], row) // which is exact where the mean is large
			floats.AddConst(-stat.Mean(row, nil), row)
			size = math.Sqrt(floats.SumCompensated(floats.MulTo(squares, row, row))/float64(cols) + epsilon)
			for j, got := range layer.Row(i) {
				closeTo(t, fmt.Sprint("layer norm of ", cols, " in row ", i), got, row[j]/size*float64(gain[j])+float64(bias[j]), tolerance)
			}
		}
	}
}

func TestNormsAtSpecialValues(t *testing.T) {
	asmtest.EachKernel(t, testSpecialNorms[float32], testSpecialNorms[float64])
}

func testSpecialNorms[T kernels.Float](t *testing.T, p asm.Path) {
	inf, nans := T(math.Inf(1)), []T{nan[T](), nan[T]()}
	huge, tiny := T(asmtest.ByElement[T](0x1p70, 0x1p520)), T(asmtest.ByElement[T](0x1p-140, 0x1p-1060))
	for _, c := range []struct {
		x, layer, rms []T
		eps           T
	}{
		{[]T{-3, 3}, []T{-0.75, 0.75}, []T{-0.75, 0.75}, 7},
		{[]T{0, 0}, []T{0, 0}, []T{0, 0}, 1e-5},
		{[]T{0, 0}, nans, nans, 0},
		{[]T{-tiny, tiny}, []T{-2 * tiny, 2 * tiny}, []T{-2 * tiny, 2 * tiny}, 0.25},
		{[]T{huge, huge}, []T{0, 0}, []T{1, 1}, 1e-5},
		{[]T{-huge, huge}, []T{-1, 1}, []T{-1, 1}, 1e-5},
		{[]T{-tiny, tiny}, []T{-1, 1}, []T{-1, 1}, 0},
		{[]T{1, inf}, nans, nans, 1e-5},
		{[]T{1, nans[0]}, nans, nans, 1e-5},
	} {
		x, y := matrix(1, 2, c.x...), filled[T](1, 2, 7)
		kernels.LayerNorm(y, x, nil, nil, c.eps, on(p))
		asmtest.SameBits(t, fmt.Sprint("layer norm of ", c.x), y.Data, c.layer)
		kernels.RMSNorm(y, x, nil, c.eps, on(p))
		asmtest.SameBits(t, fmt.Sprint("RMS norm of ", c.x), y.Data, c.rms)
	}
	x, bias := filled[T](1, 1000, 12345.678), asmtest.Random[T](1, 1000)
	kernels.LayerNorm(x, x, nil, bias, 1e-12, on(p))
	asmtest.SameBits(t, "a constant row", x.Data, bias)
}

func TestRowGradientsAgreeWithFiniteDifferences(t *testing.T) {
	type m = kernels.Matrix[float64]
	const rows, cols, eps = 18, 5, 0.01
	x, dy, y, dx := random[float64](1, rows, cols), random[float64](2, rows, cols), filled(rows, cols, 7.0), filled(rows, cols, 7.0)

	kernels.Softmax(y, x)
	kernels.SoftmaxGrad(dx, dy, y)
	checkGradient(t, "softmax", dx.Data, x.Data, weighed(dy, func(y m) { kernels.Softmax(y, x) }))

	labels := slices.Repeat([]int{4, 0, 2}, rows/3)
	kernels.CrossEntropyGrad(dx, x, labels)
	checkGradient(t, "cross-entropy", dx.Data, x.Data, func() float64 { return kernels.CrossEntropy(x, labels) })

	bias, dgain, dbias := asmtest.Random[float64](3, cols), filled(1, cols, 7.0).Data, filled(1, cols, 7.0).Data
	for _, gain := range [][]float64{nil, asmtest.Random[float64](4, cols)} {
		loss := weighed(dy, func(y m) { kernels.LayerNorm(y, x, gain, bias, eps) })
		kernels.LayerNormGrad(dx, dgain, dbias, dy, x, gain, eps)
		checkGradient(t, "layer norm", dx.Data, x.Data, loss)
		checkGradient(t, "its gain", dgain, gain, loss)
		checkGradient(t, "its bias", dbias, bias, loss)

		loss = weighed(dy, func(y m) { kernels.RMSNorm(y, x, gain, eps) })
		kernels.RMSNormGrad(dx, dgain, dy, x, gain, eps)
		checkGradient(t, "RMS norm", dx.Data, x.Data, loss)
		checkGradient(t, "its gain", dgain, gain, loss)
	}
}

func TestRowKernelsTakeEmptyMatrices(t *testing.T) {
	for _, m := range []kernels.Matrix[float32]{{}, {Cols: 2, Stride: 2}, {Rows: 2}} {
		sums := filled[float32](2, m.Cols, 7)
		kernels.Softmax(m, m)
		kernels.SoftmaxGrad(m, m, m)
		kernels.LayerNorm(m, m, nil, nil, 1)
		kernels.LayerNormGrad(m, sums.Row(0), sums.Row(1), m, m, nil, 1)
		kernels.TransposeInto(kernels.NewMatrix[float32](m.Cols, m.Rows), m)
		asmtest.SameBits(t, "sums over no rows", sums.Data, make([]float32, 2*m.Cols))
	}
	if loss := kernels.CrossEntropy(kernels.Matrix[float32]{}, nil); !math.IsNaN(float64(loss)) {
		t.Errorf("the mean of no rows is %v", loss)
	}
}

func TestCrossEntropySkipsPadding(t *testing.T) {
	asmtest.EachKernel(t, testPadding[float32], testPadding[float64])
}

func testPadding[T kernels.Float](t *testing.T, p asm.Path) {
	const rows, cols = 41, 5
	x, padded := random[T](1, rows, cols), filled(2*rows, cols, nan[T]())
	labels, paddedLabels := make([]int, rows), slices.Repeat([]int{-100, -1}, rows)
	place := func(i int) int { return 1 + i + i/19*2 + i/35*20 }
	for i := range rows {
		labels[i], paddedLabels[place(i)] = i%cols, i%cols
		copy(padded.Row(place(i)), x.Row(i))
	}
	loss, want := kernels.CrossEntropyGrad(x, x, labels), kernels.NewMatrix[T](2*rows, cols)
	for i := range rows {
		copy(want.Row(place(i)), x.Row(i))
	}
	alone := kernels.CrossEntropy(padded, paddedLabels, on(p))
	withGradient := kernels.CrossEntropyGrad(padded, padded, paddedLabels, on(p))
	asmtest.SameBits(t, "the losses", []T{alone, withGradient}, []T{loss, loss})
	sameMatrix(t, "the gradient", padded, want)

	loss = kernels.CrossEntropyGrad(x, x, slices.Repeat([]int{-1}, rows), on(p))
	asmtest.SameBits(t, "the loss of padding alone", []T{loss}, []T{nan[T]()})
	sameMatrix(t, "its gradient", x, kernels.NewMatrix[T](rows, cols))
}
