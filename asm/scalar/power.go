package scalar

import "math"

// Power is x^y for a positive x, with the same bits on every platform. Results
// stop at e^±708.
func Power(x, y float64) float64 {
	switch y {
	case 0:
		return 1
	case 1:
		return x
	}
	const widest = 708
	return ExpScaled(max(-widest, min(y*Log(x), widest)), math.Log2E)
}
