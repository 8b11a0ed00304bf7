package vecmath_test

import (
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/asmtest"
)

func TestAdam(t *testing.T) { asmtest.EachKernel(t, testAdam[float32], testAdam[float64]) }

func testAdam[T asm.Float](t *testing.T, p asm.Path) {
	s := vecmath.AdamSettings{Rate: 0.1, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-3, Decay: 0.2}
	for n, step := range map[int]int{0: 1, 1: 1, 7: 2, 16: 37, 35: 5000, 1<<15 + 3: math.MaxInt32} {
		if n > 100 && testing.Short() {
			continue
		}
		w, m, v, grad := asmtest.Random[T](1, n), asmtest.Random[T](2, n), asmtest.Random[T](3, n), asmtest.Random[T](4, n)
		for i := range v {
			v[i] += 1.5
		}
		factors := vecmath.NewAdamFactors[T](s, step)
		want := [][]T{slices.Clone(w), slices.Clone(m), slices.Clone(v)}
		vecmath.Adam(asm.Generic, want[0], want[1], want[2], grad, &factors)
		for i, got := range want[0] {
			g := float64(grad[i])
			mean := (s.Beta1*float64(m[i]) + (1-s.Beta1)*g) / (1 - math.Pow(s.Beta1, float64(step)))
			square := (s.Beta2*float64(v[i]) + (1-s.Beta2)*g*g) / (1 - math.Pow(s.Beta2, float64(step)))
			exact := float64(w[i]) - s.Rate*(s.Decay*float64(w[i])+mean/(math.Sqrt(square)+s.Epsilon))
			if !(math.Abs(float64(got)-exact) <= 8*asmtest.Eps[T]()) {
				t.Fatalf("step %d: weight %d is %v, want %v", step, i, got, exact)
			}
		}
		for _, edge := range asmtest.Edges {
			guarded := func(values []T) []T { return asmtest.Guarded(t, edge, values) }
			got := [][]T{guarded(w), guarded(m), guarded(v)}
			vecmath.Adam(p, got[0], got[1], got[2], guarded(grad), &factors)
			asmtest.SameBits(t, "w, m and v", slices.Concat(got...), slices.Concat(want...))
		}
	}
}
