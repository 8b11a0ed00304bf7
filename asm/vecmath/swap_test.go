package vecmath

import (
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

func TestSwap(t *testing.T) { asmtest.EachKernel(t, testSwap[float32], testSwap[float64]) }

func testSwap[T asm.Float](t *testing.T, p asm.Path) {
	for _, n := range []int{0, 1, 7, 16, 35, asm.ElementsPerCall + 5} {
		first, second := asmtest.Random[T](1, n), asmtest.Random[T](2, n)
		x, y := asmtest.Guarded(t, asmtest.Back, first), asmtest.Guarded(t, asmtest.Back, second)
		Swap(p, x, y)
		asmtest.SameBits(t, "x", x, second)
		asmtest.SameBits(t, "y", y, first)
	}
}
