package scalar

import "math"

// CosPi is cos(πx) for |x| ≤ 2, within 1e-15, with the same bits on every platform.
func CosPi(x float64) float64 {
	x = math.Abs(x)
	// It is sin(t), for a t within ±π/2, where a short series is enough.
	t := math.Pi * (0.5 - min(x, 2-x))
	series := 1.0
	for k := 22.0; k > 0; k -= 2 {
		series = math.FMA(-t*t/(k*(k+1)), series, 1)
	}
	return float64(t * series)
}
