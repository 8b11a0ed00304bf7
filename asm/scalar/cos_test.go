package scalar

import (
	"math"
	"testing"
)

func TestCosPi(t *testing.T) {
	for x := -2.0; x <= 2; x += 1.0 / 256 {
		if got, want := CosPi(x), math.Cos(math.Pi*x); !(math.Abs(got-want) <= 1e-15) {
			t.Errorf("CosPi(%v) is %v, want %v", x, got, want)
		}
	}
}
