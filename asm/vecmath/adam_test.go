package vecmath_test

import (
	"fmt"
	"math"
	"math/rand/v2"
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

// The vector paths keep subnormal moments out of their arithmetic wherever that changes no bit.
func TestAdamOnFaintMoments(t *testing.T) {
	asmtest.EachKernel(t, testFaintMoments[float32], testFaintMoments[float64])
}

func testFaintMoments[T asm.Float](t *testing.T, p asm.Path) {
	ulp, least := T(asmtest.ByElement[T](0x1p-149, 0x1p-1074)), T(asmtest.ByElement[T](0x1p-126, 0x1p-1022))
	special := []T{0, ulp, 5 * ulp, least - ulp, least, least * 0x1p30, 0.3, T(math.Inf(1)), T(math.NaN())}
	const n, ordinary = 3001, 150
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(usual func() T) []T {
		values := slices.Repeat([]T{0.5}, ordinary)
		for len(values) < n {
			x := special[random.IntN(len(special))]
			if random.IntN(2) == 0 {
				x = usual()
			}
			values = append(values, x*T(1-2*random.IntN(2)))
		}
		return values
	}
	subnormal := func() T { return least * T(math.Exp2(-20*random.Float64())) }
	weight := func() T { return least * T(math.Exp2(80*random.Float64())) }
	for _, s := range []vecmath.AdamSettings{
		{Rate: 1e-3, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, Decay: 0.01},
		{Rate: 30, Beta1: 0.5, Beta2: 0, Epsilon: 1e-3},
		{Rate: 0, Beta1: 0.25, Beta2: 1 - 1e-9, Epsilon: 1},
		{Rate: 1e-3, Beta1: 0, Beta2: 0.9, Epsilon: 1e-8},
		{Rate: 1e-3, Beta1: 0.9, Beta2: 0.9, Epsilon: math.Sqrt(float64(least))},
	} {
		factors, grad := vecmath.NewAdamFactors[T](s, 4000), draw(func() T { return 0 })
		got := slices.Concat(draw(weight), draw(subnormal), draw(subnormal))
		copy(got[2*n:], slices.Repeat([]T{0.5}, n/2)) // so that m is faint for a while before v is
		want := slices.Clone(got)
		vecmath.Adam(asm.Generic, want[:n], want[n:], want[2*n:], grad, &factors)
		vecmath.Adam(p, got[:n], got[n:], got[2*n:], grad, &factors)
		asmtest.SameBits(t, fmt.Sprintf("w, m and v under %+v", s), got, want)
	}
}
