package norms

import (
	"math"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/internal/tridiagonal"
	"github.com/basin/basin/kernels"
)

// The start is nearly as far from the top vector as one in a million is. The iteration soon has a
// small residual at the second value, which is too low by just more than the tolerance.
func TestTopValueThatTheStartNearlyMisses(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testNearMiss[float32](t, defaultTolerance32) })
	t.Run("float64", func(t *testing.T) { testNearMiss[float64](t, defaultTolerance64) })
}

func testNearMiss[T kernels.Float](t *testing.T, tolerance float64) {
	const n, seed = 100, 7
	s, start := resolve[T](nil), make([]T, n)
	setRandom(s.path, start, seed)
	// A is diagonal but for a rotation of the first two axes, which leaves the start almost on the second.
	length := math.Hypot(float64(start[0]), float64(start[1]))
	angle := math.Atan2(float64(start[0]), float64(start[1])) + 2e-6/math.Sqrt(n)/length
	sin, cos := math.Sincos(angle)
	for _, rest := range []float64{0.5, 0.9, 0.99} {
		top, a := 1+1.1*tolerance, asm.Matrix[T](kernels.NewMatrix[T](n, n))
		copy(rowOf(a, 0), []T{T(top * cos), T(-top * sin)})
		copy(rowOf(a, 1), []T{T(sin), T(cos)})
		for i, x := range asmtest.Random[float64](1, n)[2:] {
			rowOf(a, i+2)[i+2] = T(rest * x)
		}
		var tri tridiagonal.Matrix
		g := newOperator(new(buffers[T]), a, &s)
		steps, converged := g.lanczos(&tri, seed, tolerance, n)
		if got := math.Sqrt(tri.Top()); !converged || math.Abs(got/top-1) > tolerance {
			t.Errorf("the rest below %g: got %.9f after %d steps, want %.9f", rest, got, steps, top)
		}
	}
}
