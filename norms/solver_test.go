package norms_test

import (
	"math"
	"testing"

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
	for _, shape := range [][2]int{{1, 1}, {7, 3}, {40, 60}, {3, 7}} {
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
	a := uniform[float64](4, 50, 60)
	var s norms.Solver[float64]
	want := must(s.Spectral(a))(t)
	e := must(s.Power(a, 1))(t)
	wantClose(t, "Value", e.Value, want.Value, 1e-11)
	wantClose(t, "Residual", e.Residual, want.Residual, 1e-3)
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
