package vecmath

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

func TestMagnitudes(t *testing.T) {
	asmtest.EachKernel(t, testMagnitudes[float32], testMagnitudes[float64])
}

func testMagnitudes[T asm.Float](t *testing.T, p asm.Path) {
	for turn, n := range []int{1, 2, 7, 16, 33, 64, 95, 200, asm.ElementsPerCall + 5} {
		x := asmtest.Guarded(t, asmtest.Edges[turn%2], asmtest.Random[T](1, n))
		sizes := make([]T, n)
		for i := range x {
			sizes[i] = max(x[i], -x[i])
		}
		got, want := []T{AbsSum(p, x), AbsMax(p, x)}, []T{Dot(asm.Generic, sizes, slices.Repeat([]T{1}, n)), slices.Max(sizes)}
		largest := slices.Index(sizes, want[1])
		x[largest], sizes[largest] = T(math.NaN()), 0
		got, want = append(got, AbsMax(p, x)), append(want, slices.Max(sizes))
		asmtest.SameBits(t, fmt.Sprintf("the sum, the largest and the largest beside NaN of %d", n), got, want)
	}
}
