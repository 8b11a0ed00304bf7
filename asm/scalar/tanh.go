package scalar

import (
	"math"

	"github.com/basin/basin/asm"
)

// The constants of tanh(x) = (1 - e)/(1 + e), e = 2^(decay·|x|). Beyond flat it
// rounds to 1.
const (
	tanhDecay = -2 * math.Log2E
	tanhFlat  = 20
)

// Tanh is within 2·eps of tanh(x), absolutely.
func Tanh[T asm.Float](x T) T {
	e := Rounded(ExpScaled(AtMost(tanhFlat, T(math.Abs(float64(x)))), tanhDecay))
	return T(math.Copysign(float64((1-e)/(1+e)), float64(x)))
}

// TanhSlope carries delta back through a tanh that gave value.
func TanhSlope[T asm.Float](delta, value T) T { return delta * FMA(-value, value, 1) }
