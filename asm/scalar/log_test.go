package scalar

import (
	"math"
	"testing"
)

func TestLogAgreesWithPackageMath(t *testing.T) {
	for x := 1e-300; x < 1e300; x *= 7.3 {
		for _, x := range []float64{x, 1 + x} {
			if got, want := Log(x), math.Log(x); !(math.Abs(got-want) <= 0x1p-51*math.Abs(want)) {
				t.Errorf("Log(%v) is %v, want %v", x, got, want)
			}
		}
	}
}
