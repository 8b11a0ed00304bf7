package vecmath_test

import (
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/asmtest"
)

func TestUpdate(t *testing.T) { asmtest.EachKernel(t, testUpdate[float32], testUpdate[float64]) }

func testUpdate[T asm.Float](t *testing.T, p asm.Path) {
	const rate, sigma, box = 0.3, 0.7, 0.75
	for _, n := range []int{0, 1, 7, 16, 35, 1<<15 + 3} {
		if n > 100 && testing.Short() {
			continue
		}
		for _, edge := range asmtest.Edges {
			random := func(seed uint64) []T { return asmtest.Guarded(t, edge, asmtest.Random[T](seed, n)) }
			for _, noise := range [][]T{nil, random(3)} {
				w, grad, want := random(1), random(2), make([]T, n)
				for i := range want {
					want[i] = scalar.FMA(-rate, grad[i], w[i])
					if noise != nil {
						want[i] = scalar.FMA(sigma, noise[i], want[i])
					}
					want[i] = max(-box, min(want[i], box))
				}
				if !vecmath.Update(p, w, grad, noise, rate, sigma, box, box) {
					t.Errorf("n %d: weights in the box are reported beyond it", n)
				}
				asmtest.SameBits(t, "w", w, want)
			}
		}
	}
}

func TestUpdateKeepsItsBits(t *testing.T) {
	asmtest.EachKernel(t, testUpdateBits[float32], testUpdateBits[float64])
}

func testUpdateBits[T asm.Float](t *testing.T, p asm.Path) {
	const n = 101
	w := asmtest.Random[T](1, n)
	vecmath.Update(p, w, asmtest.Random[T](2, n), asmtest.Random[T](3, n), 0.3, 0.7, 0.75, 1)
	if got, want := asmtest.Hash(w), asmtest.ByElement[T]("a20cbb72a682c449", "453dc13a5588abb2"); got != want {
		t.Errorf("the hash is %s, want %s: trajectories would change", got, want)
	}
}

func TestUpdateFindsWeightsBeyondTheLimit(t *testing.T) {
	asmtest.EachKernel(t, testUpdateLimit[float32], testUpdateLimit[float64])
}

func testUpdateLimit[T asm.Float](t *testing.T, p asm.Path) {
	const n, limit = 21, 2
	inf, nan := T(math.Inf(1)), T(math.NaN())
	for _, bad := range []T{nan, -nan, inf, -inf, T(limit + 2*asmtest.Eps[T]()), -3} {
		for i := range n {
			w := slices.Repeat([]T{-limit}, n)
			w[i] = bad
			if vecmath.Update(p, w, make([]T, n), nil, 1, 0, inf, limit) {
				t.Fatalf("%v at index %d passes", bad, i)
			}
		}
	}
}
