package norms

import "math"

// pow is x^p for finite x ≥ 0 and p > 0, where the result does not overflow.
// Unlike math.Pow it has the same bits on every platform. Its relative error is
// about 2e-16·(2 + |p·ln x|).
func pow(x, p float64) float64 {
	switch {
	case x == 0 || x == 1:
		return x
	case p == 2:
		return float64(x * x)
	case p == 0.5:
		return math.Sqrt(x)
	}
	return exp2(float64(p * log2(x)))
}

// log2 sums the series of 2·atanh(z), which is ln((1+z)/(1−z)), for |z| < 0.172.
func log2(x float64) float64 {
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = fraction+fraction, exponent-1
	}
	z := (fraction - 1) / (fraction + 1)
	series := 0.0
	for k := 21.0; k > 0; k -= 2 {
		series = float64(series*(z*z)) + 1/k
	}
	return float64(exponent) + float64(2*math.Log2E*z*series)
}

// exp2 sums the series of e^z for |z| < 0.347.
func exp2(x float64) float64 {
	whole := math.Round(max(x, -2000))
	z := math.Ln2 * (max(x, -2000) - whole)
	series := 1.0
	for k := 14.0; k > 0; k-- {
		series = 1 + float64(series*(z/k))
	}
	return math.Ldexp(series, int(whole))
}
