package scalar

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestSinCos(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 40_000 {
		x := math.Ldexp(2*random.Float64()-1, i%45-4) // up to FarthestAngle
		if i%3 == 0 {
			x = float64(i) * math.Pi / 2 // where the series are weakest
		}
		sin, cos := SinCos(x)
		if !(math.Abs(sin-math.Sin(x)) <= 5e-16 && math.Abs(cos-math.Cos(x)) <= 5e-16) {
			t.Fatalf("SinCos(%v) is %v and %v, want %v and %v", x, sin, cos, math.Sin(x), math.Cos(x))
		}
	}
	if sin, cos := SinCos(0); sin != 0 || cos != 1 {
		t.Errorf("SinCos(0) is %v and %v", sin, cos)
	}
}
