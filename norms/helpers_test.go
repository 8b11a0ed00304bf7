package norms_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

// skipIfShort spares the emulated runs a test with much arithmetic.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("too much arithmetic for -short")
	}
}

func on(p asm.Path) norms.Option { return norms.MaxISA(kernels.ISA(p)) }

func defaultTolerance[T kernels.Float]() float64 { return asmtest.ByElement[T](1e-4, 1e-6) }

func tabulate[T kernels.Float](rows, cols int, entry func(i, j int) float64) kernels.Matrix[T] {
	a := kernels.NewMatrix[T](rows, cols)
	for i := range rows {
		for j := range cols {
			a.Set(i, j, T(entry(i, j)))
		}
	}
	return a
}

func fromRows[T kernels.Float](rows ...[]float64) kernels.Matrix[T] {
	return tabulate[T](len(rows), len(rows[0]), func(i, j int) float64 { return rows[i][j] })
}

func diagonal[T kernels.Float](n int, entry func(i int) float64) kernels.Matrix[T] {
	a := kernels.NewMatrix[T](n, n)
	for i := range n {
		a.Set(i, i, T(entry(i)))
	}
	return a
}

// uniform has the same entries on every platform.
func uniform[T kernels.Float](seed uint64, rows, cols int) kernels.Matrix[T] {
	return kernels.Matrix[T]{Rows: rows, Cols: cols, Data: asmtest.Random[T](seed, rows*cols), Stride: cols}
}

func gaussian(rng *rand.Rand, rows, cols int) kernels.Matrix[float64] {
	return tabulate[float64](rows, cols, func(int, int) float64 { return rng.NormFloat64() })
}

// timesPowerOfTwo returns 2^exponent·a, rounded to D.
func timesPowerOfTwo[D, S kernels.Float](a kernels.Matrix[S], exponent int) kernels.Matrix[D] {
	return tabulate[D](a.Rows, a.Cols, func(i, j int) float64 { return math.Ldexp(float64(a.At(i, j)), exponent) })
}

func dense[T kernels.Float](a kernels.Matrix[T]) *mat.Dense {
	return mat.NewDense(a.Rows, a.Cols, timesPowerOfTwo[float64](a, 0).Data)
}

func singularValues[T kernels.Float](t testing.TB, a kernels.Matrix[T]) []float64 {
	t.Helper()
	var svd mat.SVD
	if !svd.Factorize(dense(a), mat.SVDNone) {
		t.Fatal("gonum's SVD failed")
	}
	return svd.Values(nil)
}

func wantClose(t testing.TB, what string, got, want, relative float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= relative*math.Abs(want) && !math.IsInf(want, 0)) {
		t.Errorf("%s is %.17g, want %.17g within %g", what, got, want, relative)
	}
}

// must returns a function's result, and fails the test if it comes with an error.
func must[R any](result R, err error) func(testing.TB) R {
	return func(t testing.TB) R {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
}

func wantPanic(t *testing.T, mention string, call func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if message := fmt.Sprint(recover()); !strings.Contains(message, mention) {
			t.Errorf("panic is %q, want it to mention %q", message, mention)
		}
	}()
	call()
}
