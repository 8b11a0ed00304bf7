package scalar

import "math"

// FarthestAngle bounds the size of [SinCos]'s argument.
const FarthestAngle = 0x1p40

// The constants of SinCos, which is float64's alone. pi and piRest sum to π. sin is the Taylor
// series of sin(r)/r in r², and cos that of cos(r).
var circle64 = struct {
	inversePi, pi, piRest float64
	sin, cos              [11]float64
}{
	1 / math.Pi, 0x1.921fb54442d18p1, math.Pi - 0x1.921fb54442d18p1,
	[...]float64{
		1, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800, 1.0 / 6227020800,
		-1.0 / 1307674368000, 1.0 / 355687428096000, -1.0 / 121645100408832000, 1.0 / 51090942171709440000,
	},
	[...]float64{
		1, -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800, 1.0 / 479001600,
		-1.0 / 87178291200, 1.0 / 20922789888000, -1.0 / 6402373705728000, 1.0 / 2432902008176640000,
	},
}

// SinCos is the sine and the cosine of x, each within 5e-16.
func SinCos(x float64) (sin, cos float64) {
	c, rounder := &circle64, precise64.rounder
	// x is n·π + r, with |r| ≤ π/2. An odd n changes both signs.
	whole := math.FMA(x, c.inversePi, rounder)
	n, sign := whole-rounder, math.Float64bits(whole)<<63
	r := math.FMA(-n, c.piRest, math.FMA(-n, c.pi, x))
	sin, cos = r*Polynomial(c.sin[:], r*r), Polynomial(c.cos[:], r*r)
	return math.Float64frombits(math.Float64bits(sin) ^ sign), math.Float64frombits(math.Float64bits(cos) ^ sign)
}
