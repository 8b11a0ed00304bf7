package kernels_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

func TestProductsWithoutTerms(t *testing.T) {
	asmtest.EachKernel(t, testWithoutTerms[float32], testWithoutTerms[float64])
}

func testWithoutTerms[T kernels.Float](t *testing.T, p asm.Path) {
	layerForms(t, matrix[T](1, 2, -1, 2), matrix[T](1, 0), matrix[T](2, 0), []T{-1, 2}, nans[T](1, 2), on(p))
	layerForms(t, matrix[T](0, 2), matrix[T](0, 3), random[T](1, 2, 3), nil, nans[T](0, 2), on(p))
	layerForms(t, matrix[T](2, 0), random[T](1, 2, 3), matrix[T](0, 3), nil, nans[T](2, 0), on(p))

	c := matrix[T](1, 2, 3, -4)
	kernels.Gemm(kernels.NoTrans, kernels.NoTrans, 1, matrix[T](1, 0), matrix[T](0, 2), 2, c, on(p))
	asmtest.SameBits(t, "no terms", c.Data, []T{6, -8})
	kernels.Gemm(kernels.NoTrans, kernels.NoTrans, 0, nans[T](1, 5)(), nans[T](5, 2)(), 0.5, c, on(p))
	asmtest.SameBits(t, "alpha 0", c.Data, []T{3, -4})
	c = nans[T](1, 2)()
	kernels.Gemm(kernels.NoTrans, kernels.NoTrans, 0, nans[T](1, 5)(), nans[T](5, 2)(), 0, c, on(p))
	asmtest.SameBits(t, "alpha and beta 0", c.Data, []T{0, 0})

	dw, dbias := nans[T](2, 1)(), nans[T](1, 2)().Data
	kernels.WeightGrad(dw, dbias, matrix[T](0, 2), matrix[T](0, 1), on(p))
	asmtest.SameBits(t, "an empty batch", append(dw.Data, dbias...), []T{0, 0, 0, 0})
}

func TestNaNSurvives(t *testing.T) {
	asmtest.EachKernel(t, testNaN[float32], testNaN[float64])
}

func testNaN[T kernels.Float](t *testing.T, p asm.Path) {
	for _, s := range []shape{{3, 35, 9}, {19, 35, 9}, {70, 3, 70}} {
		// Zero times a NaN in the body, and times Inf in the tail.
		x, w, want := kernels.NewMatrix[T](s.m, s.k), random[T](1, s.n, s.k), kernels.NewMatrix[T](s.m, s.n)
		w.Set(0, 0, nan[T]())
		w.Set(s.n-1, s.k-1, T(math.Inf(1)))
		for i := range s.m {
			want.Set(i, 0, nan[T]())
			want.Set(i, s.n-1, nan[T]())
		}
		layerForms(t, want, x, w, nil, nans[T](s.m, s.n), on(p))
	}
}

func TestProductsRoundOnce(t *testing.T) {
	asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
		f := math.Float32frombits
		for _, c := range [][4]float32{
			{4097, 4097, 0x1p-30, 16785410},
			{f(0x3f800001), f(0x337ffffe), f(0x3f800001), f(0x3f800001)},
			{f(0x1a000001), f(0x19fffffe), f(0x00400001), f(0x00400001)},
		} {
			layerForms(t, matrix(1, 1, c[3]), matrix(1, 2, 1, c[0]), matrix(1, 2, c[2], c[1]), nil, nans[float32](1, 1), on(p))
		}
	})
}

func TestOperandsBesideGuardPages(t *testing.T) {
	asmtest.EachKernel(t, testGuardPages[float32], testGuardPages[float64])
}

func testGuardPages[T kernels.Float](t *testing.T, p asm.Path) {
	for _, edge := range asmtest.Edges {
		for _, s := range routeShapes() {
			gap := 3
			if min(s.m, s.n) <= 2 { // the routes of the fewest sums need operands without gaps
				gap = 0
			}
			guard := func(m kernels.Matrix[T]) kernels.Matrix[T] {
				m = restride(m, gap)
				m.Data = asmtest.Guarded(t, edge, m.Data)
				return m
			}
			x, w, bias := random[T](1, s.m, s.k), random[T](2, s.n, s.k), asmtest.Random[T](3, s.n)
			output := func() kernels.Matrix[T] { return guard(nans[T](s.m, s.n)()) }
			layerForms(t, specifiedLayer(x, w, bias), guard(x), guard(w), asmtest.Guarded(t, edge, bias), output, on(p))

			b, c := transposeIf(kernels.Trans, w), random[T](4, s.m, s.n)
			want := specified(2, x, b, c.At)
			for _, tr := range transposeCases {
				got := guard(c)
				kernels.Gemm(tr[0], tr[1], 2, guard(transposeIf(tr[0], x)), guard(transposeIf(tr[1], b)), 1, got, on(p))
				asmtest.SameBits(t, fmt.Sprint(s, tr), got.Data, restride(want, gap).Data)
			}

			got, plain := output(), nans[T](s.m, s.n)()
			kernels.InputGradReLU(got, guard(x), guard(b), guard(c), on(p))
			kernels.InputGradReLU(plain, x, b, c, on(p))
			asmtest.SameBits(t, fmt.Sprint("InputGradReLU", s), got.Data, restride(plain, gap).Data)
		}
	}
}

func TestAlignmentChangesNoBit(t *testing.T) {
	asmtest.EachKernel(t, testAlignment[float32], testAlignment[float64])
}

func testAlignment[T kernels.Float](t *testing.T, p asm.Path) {
	for _, s := range []shape{{2, 19, 21}, {18, 19, 5}} {
		x, w, bias := random[T](1, s.m, s.k), random[T](2, s.n, s.k), random[T](3, 1, s.n)
		want := specifiedLayer(x, w, bias.Data)
		for offset := range 16 {
			shift := func(m kernels.Matrix[T]) kernels.Matrix[T] {
				m.Data = append(make([]T, offset, offset+len(m.Data)), m.Data...)[offset:]
				return m
			}
			output := func() kernels.Matrix[T] { return shift(nans[T](s.m, s.n)()) }
			layerForms(t, want, shift(x), shift(w), shift(bias).Data, output, on(p))
		}
	}
}
