package vecmath_test

import (
	"math"
	"testing"

	"github.com/basin/basin/asm"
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
