package scalar

import "math"

// Log is the natural logarithm of a positive x, within 2·eps relatively. Unlike
// math.Log it has the same bits on every platform.
func Log(x float64) float64 {
	if math.IsInf(x, 1) {
		return x
	}
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, exponent = m+m, exponent-1
	}
	// ln m = 2·atanh(s) = 2(s + s³/3 + s⁵/5 + ...), and |s| < 0.172.
	s := (m - 1) / (m + 1)
	series := 0.0
	for odd := 21.0; odd > 0; odd -= 2 {
		series = math.FMA(series, s*s, 2/odd)
	}
	return math.FMA(float64(exponent), math.Ln2, s*series)
}
