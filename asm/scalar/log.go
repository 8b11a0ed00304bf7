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
	for _, coefficient := range atanhSeries {
		series = math.FMA(series, s*s, coefficient)
	}
	return math.FMA(float64(exponent), math.Ln2, s*series)
}

var atanhSeries = [...]float64{2. / 21, 2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11, 2. / 9, 2. / 7, 2. / 5, 2. / 3, 2}
