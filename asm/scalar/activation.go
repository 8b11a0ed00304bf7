package scalar

import (
	"math"

	"github.com/basin/basin/asm"
)

// Each activation has a function NAMESlope, its derivative.

// logistic returns the sigmoid and its slope, from an exponential that cannot overflow.
func logistic[T asm.Float](x T) (value, slope T) {
	e := PreciseExp(-abs(x))
	sum, top := e+1, e
	if x > 0 {
		top = 1
	}
	return top / sum, e / (sum * sum)
}

// Sigmoid is 1/(1 + e^-x).
func Sigmoid[T asm.Float](x T) T {
	value, _ := logistic(x)
	return value
}

// SigmoidSlope is the derivative of [Sigmoid].
func SigmoidSlope[T asm.Float](x T) T {
	_, slope := logistic(x)
	return slope
}

// PreciseTanhSlope is the derivative of [PreciseTanh].
func PreciseTanhSlope[T asm.Float](x T) T { return SigmoidSlope(x+x) * 4 }

// finiteBelow and finite stop x where the sigmoid is flat, so that no infinity is
// multiplied by 0.
func finiteBelow[T asm.Float](x T) T { return AtLeast(precise[T]().lowest, x) }
func finite[T asm.Float](x T) T      { return AtMost(precise[T]().farthest, finiteBelow(x)) }

// SiLU is x·sigmoid(x).
func SiLU[T asm.Float](x T) T { return finiteBelow(x) * Sigmoid(x) }

// SiLUSlope is the derivative of [SiLU].
func SiLUSlope[T asm.Float](x T) T {
	value, slope := logistic(x)
	return FMA(finite(x), slope, value)
}

// (1 + tanh(√(2/π)·(x + 0.044715x³)))/2 is the sigmoid of geluLinear·x + geluCubic·x³.
const (
	geluLinear     = 2 * math.Sqrt2 / math.SqrtPi
	geluCubic      = 0.044715 * geluLinear
	geluCubicSlope = 3 * geluCubic
)

// GELUTanh is the approximation of [GELU] that GPT-2 uses.
func GELUTanh[T asm.Float](x T) T {
	return finiteBelow(x) * Sigmoid(Rounded(x*FMA(x*x, geluCubic, geluLinear)))
}

// GELUTanhSlope is the derivative of [GELUTanh].
func GELUTanhSlope[T asm.Float](x T) T {
	x = finite(x)
	value, slope := logistic(Rounded(x * FMA(x*x, geluCubic, geluLinear)))
	return FMA(x*FMA(x*x, geluCubicSlope, geluLinear), slope, value)
}

// normalTail gives the chance that a standard normal exceeds a ≥ 0, as
// e^(-a²/2)·poly(u)/(a + knee) with u = a/(a + knee). poly is a minimax fit of the
// relative error, weighted by e^(-a²/2). At flat, [ExpScaled] has fallen to 0.
type normalTail[T asm.Float] struct {
	knee, flat T
	poly       []T
}

var (
	tail32 = normalTail[float32]{
		knee: 3.5, flat: 13.26,
		poly: []float32{1.75000035, -3.13705649, 2.69447457, -0.704131859, -0.527587628, 0.329964295},
	}
	tail64 = normalTail[float64]{
		knee: 6, flat: 37.655,
		poly: []float64{
			3, -11.361922094451597, 28.276155811100965, -50.42883141710307, 66.180051102439573,
			-63.110331124849634, 40.746757075968195, -13.429751873926168, -2.7702524384775674, 4.5927644917006512,
			-0.62562617924145062, -1.2230268802787625, 0.51863049475196367, -0.044810040682302854, 0.47035598579291044,
			-0.74570596648460843, 0.49618305897986906, -0.16423157420618935, 0.022533858291563539,
		},
	}
)

const (
	bellDecay  = -math.Log2E / 2
	bellHeight = 1 / (math.Sqrt2 * math.SqrtPi)
)

// GELU is x·Φ(x), with Φ the standard normal distribution function. That is
// relu(x) - |x|·Φ(-|x|).
func GELU[T asm.Float](x T) T {
	c := tableOf[T, normalTail[T]](&tail32, &tail64)
	a := AtMost(c.flat, abs(x))
	u := a / (a + c.knee)
	return FMA(-(u * Polynomial(c.poly, u)), ExpScaled(a*a, bellDecay), AtLeast(T(math.Copysign(0, -1)), x))
}

// GELUSlope is the derivative of [GELU]. Its values at x and -x sum to 1.
func GELUSlope[T asm.Float](x T) T {
	c := tableOf[T, normalTail[T]](&tail32, &tail64)
	a := AtMost(c.flat, abs(x))
	ratio := Polynomial(c.poly, a/(a+c.knee)) / (a + c.knee)
	below := Rounded(FMA(a, -bellHeight, ratio) * ExpScaled(a*a, bellDecay))
	if x > 0 {
		return 1 - below
	}
	return below
}
