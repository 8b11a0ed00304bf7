package norms

import (
	"math"

	"github.com/basin/basin/asm/scalar"
)

// pow is x^p for finite x ≥ 0 and p > 0, where the result does not overflow.
// Unlike math.Pow it has the same bits on every platform. Its relative error is
// about 4e-16·(2 + |p·ln x|).
func pow(x, p float64) float64 {
	switch {
	case x == 0 || x == 1:
		return x
	case p == 2:
		return float64(x * x)
	case p == 0.5:
		return math.Sqrt(x)
	}
	return exp2(float64(p * math.Log2E * scalar.Log(x)))
}

// exp2 sums the series of e^z for |z| < 0.347. Unlike scalar.ExpScaled, it underflows gradually.
func exp2(x float64) float64 {
	whole := math.Round(max(x, -2000))
	z := math.Ln2 * (max(x, -2000) - whole)
	series := 1.0
	for k := 14.0; k > 0; k-- {
		series = 1 + float64(series*(z/k))
	}
	return math.Ldexp(series, int(whole))
}
