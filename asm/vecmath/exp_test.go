package vecmath_test

import (
	"math"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/asmtest"
)

func TestExp(t *testing.T) { asmtest.EachKernel(t, testExp[float32], testExp[float64]) }

func testExp[T asm.Float](t *testing.T, p asm.Path) {
	x := asmtest.Random[T](1, 3001)
	for i := range x {
		x[i] *= []T{1, 10, T(asmtest.ByElement[T](87.0, 708.0))}[i%3]
	}
	for _, edge := range asmtest.Edges {
		got := asmtest.Guarded(t, edge, make([]T, len(x)))
		vecmath.Exp(p, got, asmtest.Guarded(t, edge, x))
		for i, v := range x {
			limit := (2 + math.Abs(float64(v))/4) * asmtest.Eps[T]()
			if off := float64(got[i])/math.Exp(float64(v)) - 1; !(math.Abs(off) <= limit) {
				t.Fatalf("exp(%v) is %v, off by %.2g", v, got[i], off)
			}
		}
		if hash, want := asmtest.Hash(got), asmtest.ByElement[T]("3312f2a9d483b7fb", "e79a9ba6b830fb78"); hash != want {
			t.Fatalf("hash is %s, want %s: trajectories would change", hash, want)
		}
	}

	inf, nan := T(math.Inf(1)), T(math.NaN())
	ends := []T{0, -800, 800, -inf, inf, nan}
	vecmath.Exp(p, ends, ends)
	asmtest.SameBits(t, "the ends of the range", ends, []T{1, 0, inf, 0, inf, nan})
}

func TestTanhAndBell(t *testing.T) {
	asmtest.EachKernel(t, testTanhAndBell[float32], testTanhAndBell[float64])
}

func testTanhAndBell[T asm.Float](t *testing.T, p asm.Path) {
	const decay = -0.7
	for i, n := range []int{1, 3, 8, 16, 37, 200, 5000} {
		x := asmtest.Guarded(t, asmtest.Edges[i%2], asmtest.Random[T](uint64(n), n))
		got, want := asmtest.Guarded(t, asmtest.Edges[i%2], make([]T, n)), make([]T, n)
		vecmath.Apply(p, vecmath.Tanh, got, x, nil)
		for j, v := range x {
			want[j], x[j] = scalar.Tanh(v), v*v
		}
		asmtest.SameBits(t, "tanh", got, want)
		vecmath.Bell(p, got, decay, x)
		for j, v := range x {
			want[j] = scalar.ExpScaled(v, decay)
			if off := float64(got[j]) - math.Exp2(decay*float64(v)); !(math.Abs(off) <= 4*asmtest.Eps[T]()) {
				t.Fatalf("the bell of %v is off by %.2g", v, off)
			}
		}
		asmtest.SameBits(t, "the bell", got, want)
	}

	nan, inf, negativeZero := T(math.NaN()), T(math.Inf(1)), T(math.Copysign(0, -1))
	ends, got := []T{nan, inf, 1e30, 0, negativeZero, -inf}, make([]T, 6)
	vecmath.Apply(p, vecmath.Tanh, got, ends, nil)
	asmtest.SameBits(t, "tanh", got, []T{nan, 1, 1, 0, negativeZero, -1})
	vecmath.Bell(p, got[:4], decay, ends)
	asmtest.SameBits(t, "the bell", got[:4], []T{nan, 0, 0, 1})
}

func TestTanhError(t *testing.T) {
	t.Run("float32", testTanhError[float32])
	t.Run("float64", testTanhError[float64])
}

func testTanhError[T asm.Float](t *testing.T) {
	x, y := asmtest.Random[T](1, 40_000), make([]T, 40_000)
	if testing.Short() {
		y = y[:400]
	}
	for _, scale := range []T{1e-3, 1, 25} {
		vecmath.Map(asm.Best(), vecmath.Mul, y, x, []T{scale}, nil)
		vecmath.Apply(asm.Best(), vecmath.Tanh, y, y, nil)
		for i, got := range y {
			if want := math.Tanh(float64(x[i] * scale)); math.Abs(float64(got)-want) > 2*asmtest.Eps[T]() {
				t.Fatalf("tanh(%v) is %v, want %v", x[i]*scale, got, want)
			}
		}
	}
}
