package norms_test

import (
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

// everyResult lists all that the package computes from a.
func everyResult[T kernels.Float](t *testing.T, a kernels.Matrix[T], opts ...norms.Option) []float64 {
	var s norms.Solver[T]
	var results []float64
	record := func(e norms.Estimate, err error) {
		results = append(results, must(e, err)(t).Value, e.Residual, float64(e.Iterations))
		left, right := s.Vectors()
		for _, x := range slices.Concat(left, right) {
			results = append(results, float64(x))
		}
	}
	record(s.Power(a, 2, opts...))
	record(s.Spectral(a, opts...))
	return append(results, must(norms.SpectralUpper(a, opts...))(t), norms.Frobenius(a, opts...),
		norms.L21(a, opts...), norms.L21(a, append(opts, norms.ByColumns())...),
		norms.PQ(a.Slice(0, min(a.Rows, 9), 0, min(a.Cols, 9)), 1.7, 3, opts...))
}

// padded is a with NaN between its rows, offset elements into its memory.
func padded[T kernels.Float](a kernels.Matrix[T], offset int) kernels.Matrix[T] {
	parent := tabulate[T](a.Rows, a.Cols+offset, func(i, j int) float64 {
		if j < offset {
			return math.NaN()
		}
		return float64(a.At(i, j-offset))
	})
	return parent.Slice(0, a.Rows, offset, parent.Cols)
}

func TestNormsKeepTheirBits(t *testing.T) {
	asmtest.EachKernel(t, testGolden[float32], testGolden[float64])
}

func testGolden[T kernels.Float](t *testing.T, p asm.Path) {
	matrices := []kernels.Matrix[T]{
		uniform[T](1, 2, 4), uniform[T](2, 23, 19), uniform[T](3, 51, 53), uniform[T](4, 270, 9), uniform[T](5, 2, 4200),
		uniform[T](7, 67, 70), uniform[T](8, 66, 140),
		timesPowerOfTwo[T](uniform[T](6, 11, 200), int(asmtest.ByElement[T](110.0, 1010.0))),
	}
	for _, offset := range []int{0, 3} {
		var results [][]float64
		for _, a := range matrices {
			results = append(results, everyResult(t, padded(a, offset), on(p)))
		}
		got := asmtest.Hash(results...)
		if want := asmtest.ByElement[T]("948c4937070fcf39", "f9a66d13179d87b6"); got != want {
			t.Errorf("offset %d: the hash is %s, want %s", offset, got, want)
		}
	}
}

func TestThreadsChangeNoBits(t *testing.T) {
	skipIfShort(t)
	asmtest.EachKernel(t, testThreads[float32], testThreads[float64])
}

func testThreads[T kernels.Float](t *testing.T, p asm.Path) {
	a := uniform[T](7, 100_000, 21)
	if p != asm.Generic { // which would take seconds
		for _, large := range []kernels.Matrix[T]{uniform[T](8, 70, 16_000), uniform[T](9, 3600, 600)} {
			want := everyResult(t, large, norms.Threads(1))
			asmtest.SameBits(t, "two threads", everyResult(t, large, on(p), norms.Threads(2)), want)
		}
	}
	for _, threads := range []int{1, 2} {
		got := asmtest.Hash(everyResult(t, a, on(p), norms.Threads(threads)))
		if want := asmtest.ByElement[T]("c93a3879ab6d3593", "bfc613c6f5d8c769"); got != want {
			t.Errorf("%d threads: the hash is %s, want %s", threads, got, want)
		}
	}
}
