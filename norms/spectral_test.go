package norms_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

func TestKnownSpectralNorms(t *testing.T) {
	asmtest.EachKernel(t, testKnownSpectralNorms[float32], testKnownSpectralNorms[float64])
}

func testKnownSpectralNorms[T kernels.Float](t *testing.T, p asm.Path) {
	const n = 46
	laplacian := func(i, j int) float64 { return map[int]float64{-1: -1, 0: 2, 1: -1}[i-j] }
	for _, c := range []struct {
		name string
		a    kernels.Matrix[T]
		want float64
	}{
		{"zero", kernels.NewMatrix[T](3, 4), 0},
		{"no rows", kernels.NewMatrix[T](0, 3), 0},
		{"no columns", kernels.NewMatrix[T](3, 0), 0},
		{"zero value", kernels.Matrix[T]{}, 0},
		{"ones is the other eigenvector", fromRows[T]([]float64{2, -1}, []float64{-1, 2}), 3},
		{"ones is in the null space", fromRows[T]([]float64{1, -1}), math.Sqrt2},
		{"nilpotent", fromRows[T]([]float64{0, 1}, []float64{0, 0}), 1},
		{"close pair", fromRows[T]([]float64{1, 0}, []float64{0, 0.999}), 1},
		{"small identity", diagonal[T](5, func(int) float64 { return 1 }), 1},
		{"identity", diagonal[T](n, func(int) float64 { return 1 }), 1},
		{"constant", tabulate[T](300, 40, func(int, int) float64 { return 0.25 }), math.Sqrt(300*40) / 4},
		{"second differences", tabulate[T](n, n, laplacian), 2 + 2*math.Cos(math.Pi/(n+1))},
	} {
		wantClose(t, c.name, must(norms.Spectral(c.a, on(p)))(t).Value, c.want, defaultTolerance[T]())
		if upper := must(norms.SpectralUpper(c.a, on(p)))(t); upper < c.want || upper > c.want*(1+1e-9) {
			t.Errorf("%s: the upper bound is %.17g, want just above %.17g", c.name, upper, c.want)
		}
	}
}

func TestEndsOfTheRange(t *testing.T) {
	asmtest.EachKernel(t, testEndsOfTheRange[float32], testEndsOfTheRange[float64])
}

func testEndsOfTheRange[T kernels.Float](t *testing.T, p asm.Path) {
	entries := []float64{1e20, 1e-30, math.MaxFloat32, math.SmallestNonzeroFloat32}
	if asm.SizeOf[T]() == 8 {
		entries = append(entries, 1e200, 1e-200, math.MaxFloat64, math.SmallestNonzeroFloat64)
	}
	for _, entry := range entries {
		a, want := fromRows[T]([]float64{-entry}), float64(T(entry))
		wantClose(t, "Spectral", must(norms.Spectral(a, on(p)))(t).Value, want, 0)
		wantClose(t, "Power", must(new(norms.Solver[T]).Power(a, 2, on(p)))(t).Value, want, asmtest.Eps[T]())
		wantClose(t, "Frobenius", norms.Frobenius(a, on(p)), want, 0)
		wantClose(t, "L21", norms.L21(a, on(p)), want, 0)
		wantClose(t, "L21 by columns", norms.L21(a, on(p), norms.ByColumns()), want, 0)
		wantClose(t, "PQ", norms.PQ(a, 7, 3, on(p)), want, 0)
		if upper := must(norms.SpectralUpper(a, on(p)))(t); upper < want {
			t.Errorf("the upper bound of %g is %g", want, upper)
		}

		// Here the Frobenius norm may overflow, but nothing that is asked for.
		a = diagonal[T](50, func(int) float64 { return entry })
		wantClose(t, "StableRank", must(norms.StableRank(a, on(p)))(t), 50, 1e-12)
		must(norms.Rescale(a, 3, on(p)))(t)
		wantClose(t, "a rescaled entry", float64(a.At(7, 7)), 3, 1e-12)
	}
}

func TestNotFinite(t *testing.T) {
	asmtest.EachKernel(t, testNotFinite[float32], testNotFinite[float64])
}

func testNotFinite[T kernels.Float](t *testing.T, p asm.Path) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		for i, at := range []int{0, 17, 36, 5*37 - 1, 5*70 - 1, 66*70 - 1} {
			a := uniform[T](1, []int{5, 5, 5, 5, 5, 66}[i], []int{37, 37, 37, 37, 70, 70}[i])
			a.Data[at] = T(bad)
			e, spectralErr := norms.Spectral(a, on(p))
			_, upperErr := norms.SpectralUpper(a, on(p))
			_, rankErr := norms.StableRank(a, on(p))
			_, rescaleErr := norms.Rescale(a, 1, on(p))
			_, productErr := norms.SpectralProduct([]kernels.Matrix[T]{a}, on(p))
			_, powerErr := new(norms.Solver[T]).Power(a, 3, on(p))
			for i, err := range []error{spectralErr, upperErr, rankErr, rescaleErr, productErr, powerErr} {
				if !errors.Is(err, norms.ErrNotFinite) {
					t.Errorf("%g at %d: error %d is %v", bad, at, i, err)
				}
			}
			if e.Iterations != 0 {
				t.Errorf("%g at %d was found after %d iterations", bad, at, e.Iterations)
			}
			got := []float64{norms.Frobenius(a, on(p)), norms.L21(a, on(p)), norms.PQ(a, 3, math.Inf(1), on(p)),
				norms.PQ(a, math.Inf(1), 1, on(p), norms.ByColumns())}
			asmtest.SameBits(t, "entrywise norms", got, slices.Repeat([]float64{math.Abs(bad)}, 4))
		}
	}
}

func TestTolerances(t *testing.T) {
	skipIfShort(t)
	t.Run("float32", testTolerances[float32])
	t.Run("float64", testTolerances[float64])
}

func testTolerances[T kernels.Float](t *testing.T) {
	a := uniform[T](2, 90, 70)
	truth := singularValues(t, a)[0]
	for _, tolerance := range []float64{0.5, 1e-2, 1e-4, 5e-7, 1e-7, 1e-10, 1e-14} {
		e := must(norms.Spectral(a, norms.Tolerance(tolerance)))(t)
		wantClose(t, "Value", e.Value, truth, tolerance)
		if e.Residual > tolerance {
			t.Errorf("residual %g is above the tolerance %g", e.Residual, tolerance)
		}
	}
	e, err := norms.Spectral(a, norms.Tolerance(1e-300))
	if !errors.Is(err, norms.ErrNotConverged) {
		t.Errorf("an impossible tolerance gives the error %v", err)
	}
	wantClose(t, "the best estimate", e.Value, truth, 1e-14)
}

func TestTooFewIterations(t *testing.T) {
	skipIfShort(t)
	a := uniform[float64](3, 80, 80)
	truth, previous := singularValues(t, a)[0], 0.0
	for _, limit := range []int{1, 3, 6, 12} {
		e, err := norms.Spectral(a, norms.MaxIterations(limit))
		if !errors.Is(err, norms.ErrNotConverged) || e.Iterations != limit || e.Value <= previous || e.Value > truth {
			t.Errorf("limit %d: got %+v, %v; want a value from %g to %g and ErrNotConverged", limit, e, err, previous, truth)
		}
		previous = e.Value
		// A poor first guess must only cost time.
		if upper := must(norms.SpectralUpper(a, norms.MaxIterations(limit)))(t); upper < truth || upper > 1.001*truth {
			t.Errorf("limit %d: the upper bound of %g is %g", limit, truth, upper)
		}
	}
}

// A block of equal entries stands beside one entry, whose size is just below or above the block's
// norm. float32's sums over the block drift by more than the difference.
func TestTopValuesThatFloat32WouldExchange(t *testing.T) {
	skipIfShort(t)
	for _, shape := range [][2]int{{520, 1030}, {70, 3000}, {3000, 70}} {
		rows, cols := shape[0], shape[1]
		for _, entry := range []float64{0.1, 0.3, 0.7, 0.9, 1.1, 1.3} {
			a := tabulate[float64](rows+1, cols+1, func(i, j int) float64 { return entry * float64(min(i, j, 1)) })
			block := entry * math.Sqrt(float64(rows*cols))
			for _, gap := range []float64{-6e-7, 6e-7} {
				a.Data[0] = block * (1 + gap)
				e := must(norms.Spectral(a, norms.Tolerance(5e-7)))(t)
				wantClose(t, fmt.Sprint(shape, entry, gap), e.Value, max(block, a.Data[0]), 5e-7)
			}
		}
	}
}

// The top vector is the difference of two axes. Where the start has nearly equal elements there,
// float32 rounds its product to the identity's, and the first step leaves exactly nothing.
func TestTopValueThatRoundingHides(t *testing.T) {
	skipIfShort(t)
	const n, half = 65, 5 * 0x1p-23
	for i := range n {
		for j := range i {
			a := diagonal[float64](n, func(int) float64 { return 1 })
			a.Data[i*n+i], a.Data[j*n+j], a.Data[i*n+j], a.Data[j*n+i] = 1+half, 1+half, -half, -half
			wantClose(t, fmt.Sprint("axes ", i, j), must(norms.Spectral(a))(t).Value, 1+2*half, 1e-6)
		}
	}
}

// Every step leaves little more than its rounding. A basis that lost its orthogonality to that
// would go on until it filled the space.
func TestValuesARoundingApart(t *testing.T) {
	skipIfShort(t)
	for seed := range 1000 {
		random := asmtest.Random[float64](uint64(seed), 100)
		a := diagonal[float64](100, func(i int) float64 { return 1 + 1e-7*(1+random[i]) })
		if e := must(norms.Spectral(a, norms.Tolerance(5e-7)))(t); e.Iterations > 30 {
			t.Errorf("seed %d took %d iterations", seed, e.Iterations)
		}
	}
}

// Each axis in turn has the top value, a few tolerances above all the others or above one other.
func TestTopValueOnEveryAxis(t *testing.T) {
	skipIfShort(t)
	t.Run("float32", testEveryAxis[float32])
	t.Run("float64", testEveryAxis[float64])
}

func testEveryAxis[T kernels.Float](t *testing.T) {
	top := 1 + 3*defaultTolerance[T]()
	for _, n := range []int{2, 17, 64, 65, 120} {
		for axis := range n {
			for _, slope := range []float64{0, 0.5 / float64(n)} {
				a := diagonal[T](n, func(i int) float64 { return 1 - slope*float64((i+n-axis-1)%n) })
				a.Set(axis, axis, T(top))
				wantClose(t, fmt.Sprint(n, axis, slope), must(norms.Spectral(a))(t).Value, top, defaultTolerance[T]())
			}
		}
	}
}

// Sums of equal terms drift.
func TestLongConstantSums(t *testing.T) {
	skipIfShort(t)
	const long = 300_000
	for _, shape := range [][2]int{{long, 2}, {2, long}} {
		a := tabulate[float32](shape[0], shape[1], func(i, j int) float64 { return []float64{0.1, 0.7}[(i+j)%2] })
		want := (float64(float32(0.1)) + float64(float32(0.7))) * math.Sqrt(long/2)
		wantClose(t, "Value", must(norms.Spectral(a, norms.Tolerance(1e-6)))(t).Value, want, 1e-9)
	}
}

func TestUpperBoundAcrossBlocks(t *testing.T) {
	skipIfShort(t)
	for _, shape := range [][2]int{{530, 210}, {210, 530}} {
		a := uniform[float32](4, shape[0], shape[1])
		truth := singularValues(t, a)[0]
		for _, limit := range []int{2, 1000} {
			if upper := must(norms.SpectralUpper(a, norms.MaxIterations(limit)))(t); upper < truth || upper > 1.001*truth {
				t.Errorf("%v: the upper bound of %.17g is %.17g", shape, truth, upper)
			}
		}
	}
}

func TestRescale(t *testing.T) { asmtest.EachKernel(t, testRescale[float32], testRescale[float64]) }

func testRescale[T kernels.Float](t *testing.T, p asm.Path) {
	for _, target := range []float64{2.5, 0, asmtest.ByElement[T](1e38, 1e308), asmtest.ByElement[T](1e-30, 1e-300)} {
		parent := uniform[T](5, 9, 14)
		a, beside := parent.Slice(0, 9, 0, 13), parent.At(3, 13)
		before := singularValues(t, a)[0]
		wantClose(t, "the old norm", must(norms.Rescale(a, target, on(p)))(t).Value, before, defaultTolerance[T]())
		wantClose(t, "the new norm", singularValues(t, a)[0], target, defaultTolerance[T]())
		wantClose(t, "an entry beside the matrix", float64(parent.At(3, 13)), float64(beside), 0)
	}
	if _, err := norms.Rescale(kernels.NewMatrix[T](2, 2), 1, on(p)); err == nil {
		t.Error("a zero matrix was given the norm 1")
	}
	a := uniform[T](5, 70, 70)
	if _, err := norms.Rescale(a, 1, on(p), norms.MaxIterations(2)); !errors.Is(err, norms.ErrNotConverged) {
		t.Errorf("two iterations give the error %v", err)
	}
	asmtest.SameBits(t, "the matrix after an error", a.Data, uniform[T](5, 70, 70).Data)
}

func TestConcurrentCalls(t *testing.T) {
	var group sync.WaitGroup
	for seed := range 8 {
		a := uniform[float64](uint64(seed), 61+seed, 70)
		want := must(norms.Spectral(a))(t)
		group.Go(func() {
			for range 3 {
				if got, err := norms.Spectral(a); got != want || err != nil {
					t.Errorf("got %+v, %v; want %+v", got, err, want)
				}
			}
		})
	}
	group.Wait()
}

func TestCallersMistakes(t *testing.T) {
	a := uniform[float32](1, 2, 3)
	malformed := func(rows, cols, stride int) func() {
		return func() { norms.Frobenius(kernels.Matrix[float32]{Rows: rows, Cols: cols, Data: a.Data, Stride: stride}) }
	}
	wantPanic(t, "negative", malformed(-1, 3, 3))
	wantPanic(t, "a.Stride", malformed(2, 3, 2))
	wantPanic(t, "a.Data", malformed(3, 3, 3))
	wantPanic(t, "a.Data", malformed(5, 1, math.MaxInt/2+1))
	wantPanic(t, "tolerance", func() { norms.Tolerance(0) })
	wantPanic(t, "tolerance", func() { norms.Tolerance(math.NaN()) })
	wantPanic(t, "MaxIterations", func() { norms.MaxIterations(0) })
	wantPanic(t, "p = 0.5", func() { norms.PQ(a, 0.5, 1) })
	wantPanic(t, "target", func() { _, _ = norms.Rescale(a, -1) })
	wantPanic(t, "target", func() { _, _ = norms.Rescale(a, 1e39) })
	wantPanic(t, "dst has 0", func() { _ = norms.SpectralBatch(nil, []kernels.Matrix[float32]{a}) })
	wantPanic(t, "a[1].Data", func() {
		_ = norms.SpectralBatch(make([]float64, 2), []kernels.Matrix[float32]{a, {Rows: 1, Cols: 1, Stride: 1}})
	})
	wantPanic(t, "steps", func() { _, _ = new(norms.Solver[float32]).Power(a, 0) })
}
