package kernels_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

// arguments has the special values, the edges of each range, and 4n others of every size.
func arguments[T kernels.Float](n int) []T {
	var xs []T
	for _, x := range []float64{
		0, 1, math.Sqrt2, math.Sqrt2 / 2, math.Inf(1), math.NaN(), 13.26, 20, 37.655, 87.4, 88.72, 88.73, 103.9, 104, 708.4, 709.78, 709.79, 745.1, 746,
		math.SmallestNonzeroFloat32, 0x1p-126, math.MaxFloat32, math.SmallestNonzeroFloat64, 0x1p-1022, 1e30,
		asmtest.ByElement[T](math.MaxFloat32, math.MaxFloat64),
	} {
		xs = append(xs, T(x), T(-x))
	}
	source := rand.NewPCG(1, 2)
	for _, u := range asmtest.Random[T](3, n) {
		bits := source.Uint64()
		anyValue := asmtest.ByElement[T](float64(math.Float32frombits(uint32(bits))), math.Float64frombits(bits))
		xs = append(xs, u*2, u*8, u*T(asmtest.ByElement[T](105.0, 750)), T(anyValue))
	}
	return xs
}

func TestFunctionsKeepTheirAccuracy(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testAccuracy[float32](t, 20_000) })
	t.Run("float64", func(t *testing.T) { testAccuracy[float64](t, 3000) })
}

func testAccuracy[T kernels.Float](t *testing.T, n int) {
	if testing.Short() {
		n = 30
	}
	xs := arguments[T](n)
	portable, got := make([]T, len(xs)), make([]T, len(xs))
	for _, f := range functions[T]() {
		f.call(portable, xs, on(asm.Generic))
		worst := 0.0
		for i, x := range xs {
			want := f.exact(float64(x))
			if worst = max(worst, f.miss(portable[i], want)); worst > f.promise() {
				t.Fatalf("%s at %v is %v, want %v: off by %g", f.name, x, portable[i], want, worst)
			}
		}
		t.Logf("%s is off by at most %.3g", f.name, worst)
		for _, p := range asm.Usable()[1:] {
			f.call(got, xs, on(p))
			asmtest.SameBits(t, f.name+" on "+p.String(), got, portable)
		}
	}
}

func TestFunctionsAtSpecialValues(t *testing.T) {
	asmtest.EachKernel(t, testSpecialValues[float32], testSpecialValues[float64])
}

func testSpecialValues[T kernels.Float](t *testing.T, p asm.Path) {
	inf, nan, minusZero := T(math.Inf(1)), nan[T](), T(math.Copysign(0, -1))
	xs, got := []T{-inf, minusZero, 0, inf, nan}, make([]T, 5)
	for a, want := range map[kernels.Activation][]T{
		kernels.Identity: xs,
		kernels.ReLU:     {0, minusZero, 0, inf, nan},
		kernels.GELU:     {minusZero, minusZero, 0, inf, nan},
		kernels.GELUTanh: {minusZero, minusZero, 0, inf, nan},
		kernels.SiLU:     {minusZero, minusZero, 0, inf, nan},
		kernels.Sigmoid:  {0, 0.5, 0.5, 1, nan},
		kernels.Tanh:     {-1, minusZero, 0, 1, nan},
	} {
		kernels.Activate(got, xs, a, on(p))
		asmtest.SameBits(t, a.String(), got, want)
	}
	kernels.Exp(got, xs, on(p))
	asmtest.SameBits(t, "exp", got, []T{0, 1, 1, inf, nan})
	kernels.Log(got, xs, on(p))
	asmtest.SameBits(t, "log", got, []T{nan, -inf, -inf, inf, nan})
	kernels.ActivateGrad(got, []T{nan, 2, 2, 2, 2}, xs, kernels.ReLU, on(p))
	asmtest.SameBits(t, "through relu", got, []T{0, 0, 0, 2, 0})
}

func TestActivateGradAgreesWithFiniteDifferences(t *testing.T) {
	for _, a := range allActivations {
		x, dy, dx := random[float64](1, 1, 19), random[float64](2, 1, 19), filled(1, 19, 7.0)
		kernels.Scale(x.Data, 4, x.Data)
		kernels.ActivateGrad(dx.Data, dy.Data, x.Data, a)
		checkGradient(t, a.String(), dx.Data, x.Data, weighed(dy, func(y kernels.Matrix[float64]) { kernels.Activate(y.Data, x.Data, a) }))
	}
}

// weighed is the loss Σ dy·y, whose gradient at y is dy.
func weighed(dy kernels.Matrix[float64], forward func(y kernels.Matrix[float64])) func() float64 {
	return func() (loss float64) {
		y := kernels.NewMatrix[float64](dy.Rows, dy.Cols)
		forward(y)
		for i, v := range y.Data {
			loss += v * dy.Data[i]
		}
		return loss
	}
}

// checkGradient compares grad with the central differences of a loss that reads x.
func checkGradient(t *testing.T, what string, grad, x []float64, loss func() float64) {
	t.Helper()
	const h = 1e-5
	for i, old := range x {
		x[i] = old + h
		above := loss()
		x[i] = old - h
		want := (above - loss()) / (2 * h)
		x[i] = old
		if !(math.Abs(grad[i]-want) < 1e-8) {
			t.Fatalf("%s: the gradient of element %d is %v, but differences give %v", what, i, grad[i], want)
		}
	}
}

func TestLinearActivateIsLinearThenActivate(t *testing.T) {
	asmtest.EachKernel(t, testLinearActivate[float32], testLinearActivate[float64])
}

func testLinearActivate[T kernels.Float](t *testing.T, p asm.Path) {
	shapes := append(routeShapes(), shape{3, 5, 0}, shape{2, 4100, 2})
	if !testing.Short() && p != asm.Generic {
		shapes = append(shapes, shape{150, 400, 290}, shape{1000, 100, 1}) // threads, and several calls for one block
	}
	for i, s := range shapes {
		x, w, bias := random[T](1, s.m, s.k), random[T](2, s.n, s.k), asmtest.Random[T](3, s.n)
		sums, want := kernels.NewMatrix[T](s.m, s.n), kernels.NewMatrix[T](s.m, s.n)
		kernels.Linear(sums, x, w, bias)
		packed := kernels.Pack(w, bias, on(p))
		for j, a := range allActivations {
			if (p == asm.Generic || testing.Short()) && j != i%len(allActivations) {
				continue
			}
			kernels.Activate(want.Data, sums.Data, a)
			y, gapped := filled(s.m, s.n, nan[T]()), restride(filled(s.m, s.n, nan[T]()), 3)
			kernels.LinearActivate(y, x, w, bias, a, on(p), kernels.Threads(2))
			sameMatrix(t, fmt.Sprint(a, s), y, want)
			packed.LinearActivate(gapped, x, a, on(p))
			asmtest.SameBits(t, fmt.Sprint("packed ", a, s), gapped.Data, restride(want, 3).Data)
		}
	}
}

func TestActivationNames(t *testing.T) {
	if got := fmt.Sprintf("%v", append(slices.Clone(allActivations), 7)); got != "[identity relu gelu gelu-tanh silu sigmoid tanh unknown]" {
		t.Error(got)
	}
}
