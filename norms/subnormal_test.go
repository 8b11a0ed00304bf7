package norms_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/norms"
)

// No power of two in float64 brings the smallest subnormals near 1.
func TestSpectralOfSubnormalMatrices(t *testing.T) {
	asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
		for _, size := range [][2]int{{2, 9000}, {1, 3000}, {50, 50}, {66, 140}} {
			random := uniform[float64](1, size[0], size[1])
			whole := tabulate[float64](size[0], size[1], func(i, j int) float64 { return math.Round(2 * random.At(i, j)) })
			want := singularValues(t, whole)[0]
			for _, exponent := range []int{-1074, -1073, -1050} {
				a, what := timesPowerOfTwo[float64](whole, exponent), fmt.Sprint(size, " times 2^", exponent)
				// The result is subnormal too, and is rounded to a whole number at worst.
				wantClose(t, what, math.Ldexp(must(norms.Spectral(a, on(p), norms.MaxIterations(100)))(t).Value, -exponent), want, 0.5/want+1e-6)
				wantClose(t, what, must(norms.StableRank(a, on(p)))(t), must(norms.StableRank(whole, on(p)))(t), 1e-5)
			}
		}
	})
}
