package norms_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

func vectorOf[T kernels.Float](x []T) mat.Vector {
	return dense(kernels.Matrix[T]{Rows: 1, Cols: len(x), Data: x, Stride: len(x)}).RowView(0)
}

// wantVectors checks that the solver's vectors have unit length and give value.
func wantVectors[T kernels.Float](t *testing.T, s *norms.Solver[T], a kernels.Matrix[T], value float64) (u, v mat.Vector) {
	t.Helper()
	left, right := s.Vectors()
	u, v = vectorOf(left), vectorOf(right)
	wantClose(t, "‖u‖", mat.Norm(u, 2), 1, 8*asmtest.Eps[T]())
	wantClose(t, "‖v‖", mat.Norm(v, 2), 1, 8*asmtest.Eps[T]())
	wantClose(t, "uᵀAv", mat.Dot(u, times(dense(a), v)), value, 16*asmtest.Eps[T]())
	return u, v
}

func times(a mat.Matrix, x mat.Vector) *mat.VecDense {
	var y mat.VecDense
	y.MulVec(a, x)
	return &y
}

func TestSingularVectors(t *testing.T) {
	asmtest.EachKernel(t, testSingularVectors[float32], testSingularVectors[float64])
}

func testSingularVectors[T kernels.Float](t *testing.T, p asm.Path) {
	var s norms.Solver[T]
	for _, shape := range [][2]int{{1, 1}, {7, 3}, {40, 60}, {3, 7}, {64, 64}, {66, 70}, {66, 140}, {140, 66}} {
		a := uniform[T](1, shape[0], shape[1])
		e := must(s.Spectral(a, on(p)))(t)
		if want := must(norms.Spectral(a, on(p)))(t); e != want {
			t.Errorf("%v: a used Solver gives %+v, the function %+v", shape, e, want)
		}
		u, v := wantVectors(t, &s, a, e.Value)
		r := times(dense(a).T(), u)
		r.AddScaledVec(r, -e.Value, v)
		if residual := r.Norm(2) / e.Value; math.Abs(residual-e.Residual) > 8*asmtest.Eps[T]() {
			t.Errorf("%v: the residual is %g, reported as %g", shape, residual, e.Residual)
		}
	}
	zero := kernels.NewMatrix[T](2, 5)
	wantVectors(t, &s, zero, must(s.Spectral(zero, on(p)))(t).Value)
}

func TestPower(t *testing.T) { asmtest.EachKernel(t, testPower[float32], testPower[float64]) }

func testPower[T kernels.Float](t *testing.T, p asm.Path) {
	for _, exponent := range []int{0, int(asmtest.ByElement[T](100.0, 900.0)), int(asmtest.ByElement[T](-100.0, -900.0))} {
		a := timesPowerOfTwo[T](uniform[T](2, 21, 34), exponent)
		var s norms.Solver[T]
		start := asmtest.Random[T](3, a.Cols)
		s.SetStart(start)
		v := vectorOf(start)
		for range 3 {
			var want float64
			for range 2 {
				u := times(dense(a), v)
				u.ScaleVec(1/u.Norm(2), u)
				next := times(dense(a).T(), u)
				want = next.Norm(2)
				next.ScaleVec(1/want, next)
				v = next
			}
			e := must(s.Power(a, 2, on(p)))(t)
			wantClose(t, "Value", e.Value, want, 16*asmtest.Eps[T]())
			wantVectors(t, &s, a, e.Value)
		}
	}
}

func TestPowerContinuesFromSpectral(t *testing.T) {
	a := uniform[float64](4, 70, 80)
	var s norms.Solver[float64]
	want := must(s.Spectral(a))(t)
	e := must(s.Power(a, 1))(t)
	wantClose(t, "Value", e.Value, want.Value, 1e-11)
	wantClose(t, "Residual", e.Residual, want.Residual, 1e-3)
}

// The direct method's vectors must be those of the top value, however its reflections fall.
func TestVectorsOfStructuredMatrices(t *testing.T) {
	for _, a := range []kernels.Matrix[float64]{
		diagonal[float64](9, func(i int) float64 { return 1 + 1e-9*float64(i*5%9) }),
		diagonal[float64](5, func(int) float64 { return -1 }),
		tabulate[float64](8, 8, func(i, j int) float64 { // two blocks of alternating signs
			return float64((1 - (i+j)%2*2) * (1 - (i/4+j/4)%2) * (1 + i/4))
		}),
		timesPowerOfTwo[float64](uniform[float64](1, 6, 9), -145),
	} {
		var s norms.Solver[float64]
		value := must(s.Spectral(a))(t).Value
		wantClose(t, "Value", value, singularValues(t, a)[0], 1e-15)
		wantVectors(t, &s, a, value)
	}
}

func TestPowerRecoversFromAnOrthogonalVector(t *testing.T) {
	asmtest.EachKernel(t, testPowerRecovers[float32], testPowerRecovers[float64])
}

func testPowerRecovers[T kernels.Float](t *testing.T, p asm.Path) {
	// Each has the norm 2 at first, and then 5 in a direction that was not the top one.
	for name, family := range map[string]func(second float64) kernels.Matrix[T]{
		"diagonal": func(second float64) kernels.Matrix[T] {
			return fromRows[T]([]float64{2, 0}, []float64{0, second})
		},
		"mirrored, among many zeros": func(second float64) kernels.Matrix[T] {
			a := kernels.NewMatrix[T](2, 3000)
			copy(a.Row(0), []T{T(1 + second/2), T(1 - second/2)})
			copy(a.Row(1), []T{T(1 - second/2), T(1 + second/2)})
			return a
		},
	} {
		for _, calls := range [][2]int{{1, 30}, {30, 1}} {
			var s norms.Solver[T]
			var e norms.Estimate
			wantClose(t, name, must(s.Power(family(1), 600, on(p)))(t).Value, 2, 4*asmtest.Eps[T]())
			for range calls[0] {
				e = must(s.Power(family(5), calls[1], on(p)))(t)
			}
			wantClose(t, name, e.Value, 5, 4*asmtest.Eps[T]())
		}
	}

	// Here the vector never rests, but has exact zeros where the top vector is.
	var s norms.Solver[T]
	s.SetStart([]T{1, 0, 0})
	var e norms.Estimate
	for call := range 40 {
		turn := float64(call%2*2 - 1)
		e = must(s.Power(fromRows[T]([]float64{1, turn / 2, 0}, []float64{0, 1, 0}, []float64{0, 0, 5}), 1, on(p)))(t)
	}
	wantClose(t, "a moving vector", e.Value, 5, 4*asmtest.Eps[T]())
}

// The loss is that of the example, and σ comes from an SVD.
func TestSpectralNormalizationGradient(t *testing.T) {
	w, x, targets := randomMatrix(4, 7, 1), randomMatrix(20, 7, 2), randomMatrix(20, 4, 3)
	unit, grad := kernels.NewMatrix[float64](4, 7), kernels.NewMatrix[float64](4, 7)
	var solver norms.Solver[float64]
	sigma := must(normalize(unit, w, &solver, 500))(t)
	fitLoss(grad, unit, x, targets)
	normalizeGrad(grad, unit, &solver, sigma)

	want := fd.Gradient(nil, func(weights []float64) float64 {
		kernels.Scale(unit.Data, 1/singularValues(t, kernels.MatrixOf(4, 7, weights))[0], weights)
		return fitLoss(kernels.NewMatrix[float64](4, 7), unit, x, targets)
	}, w.Data, &fd.Settings{Formula: fd.Central})
	if !floats.EqualApprox(grad.Data, want, 1e-8) {
		t.Errorf("the gradient is %v, want %v", grad.Data, want)
	}
}

func TestPowerRecoversFromAUselessStart(t *testing.T) {
	a := fromRows[float32]([]float64{3, -3})
	var s norms.Solver[float32]
	for _, start := range [][]float32{nil, {1, 1}, {0, 0}, {1, 2, 3}, {float32(math.NaN()), 1}} {
		s.SetStart(start)
		wantClose(t, "Value", must(s.Power(a, 1))(t).Value, 3*math.Sqrt2, 1e-6)
	}
	wantClose(t, "a zero matrix", must(s.Power(kernels.NewMatrix[float32](1, 2), 1))(t).Value, 0, 0)
	wantClose(t, "after a zero matrix", must(s.Power(a, 1))(t).Value, 3*math.Sqrt2, 1e-6)
	wantClose(t, "an empty matrix", must(s.Power(kernels.NewMatrix[float32](0, 2), 1))(t).Value, 0, 0)
}
