package kernels_test

import (
	"math"
	"math/big"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

var allActivations = []kernels.Activation{
	kernels.Identity, kernels.ReLU, kernels.GELU, kernels.GELUTanh, kernels.SiLU, kernels.Sigmoid, kernels.Tanh,
}

// A function is an element-wise kernel beside its definition in package math.
type function[T kernels.Float] struct {
	name      string
	call      func(dst, src []T, opts ...kernels.Option)
	reference func(x float64) float64
	// inULP says that the promise is in ulp, and not in parts of max(1, |y|).
	inULP bool
}

func functions[T kernels.Float]() []function[T] {
	value := func(a kernels.Activation, inULP bool, reference func(float64) float64) function[T] {
		return function[T]{a.String(), func(dst, src []T, opts ...kernels.Option) { kernels.Activate(dst, src, a, opts...) }, reference, inULP}
	}
	slope := func(a kernels.Activation, reference func(float64) float64) function[T] {
		return function[T]{"slope of " + a.String(), func(dst, src []T, opts ...kernels.Option) {
			for i := range dst {
				dst[i] = 1
			}
			kernels.ActivateGrad(dst, dst, src, a, opts...)
		}, reference, false}
	}
	cubic := func(x, c float64) float64 { return math.Sqrt(8/math.Pi) * (x + c*x*x*x) }
	normal := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	return []function[T]{
		{"exp", kernels.Exp[T], math.Exp, true},
		{"log", kernels.Log[T], math.Log, true},
		value(kernels.Sigmoid, true, sigmoid),
		value(kernels.Tanh, true, math.Tanh),
		value(kernels.GELU, false, func(x float64) float64 { return times(x, normal(x)) }),
		value(kernels.GELUTanh, false, func(x float64) float64 { return times(x, sigmoid(cubic(x, 0.044715))) }),
		value(kernels.SiLU, false, func(x float64) float64 { return times(x, sigmoid(x)) }),
		slope(kernels.Sigmoid, sigmoidSlope),
		slope(kernels.Tanh, func(x float64) float64 { return 1 / (math.Cosh(x) * math.Cosh(x)) }),
		slope(kernels.GELU, func(x float64) float64 { return normal(x) + times(x, math.Exp(-x*x/2)/math.Sqrt(2*math.Pi)) }),
		slope(kernels.GELUTanh, func(x float64) float64 {
			return sigmoid(cubic(x, 0.044715)) + times(cubic(x, 3*0.044715), sigmoidSlope(cubic(x, 0.044715)))
		}),
		slope(kernels.SiLU, func(x float64) float64 { return sigmoid(x) + times(x, sigmoidSlope(x)) }),
	}
}

func sigmoid(x float64) float64      { return 1 / (1 + math.Exp(-x)) }
func sigmoidSlope(x float64) float64 { return sigmoid(x) * sigmoid(-x) }

// times lets a factor that has decayed to 0 win against an infinite x.
func times(x, factor float64) float64 {
	if factor == 0 {
		return 0
	}
	return x * factor
}

// promise is the documented bound on [function.miss].
func (f *function[T]) promise() float64 {
	if f.inULP {
		return 4
	}
	return asmtest.ByElement[T](1e-6, 2e-15)
}

// unit is what an error at y is measured in.
func (f *function[T]) unit(y float64) float64 {
	if !f.inULP {
		return max(1, math.Abs(y))
	}
	power := math.Float64frombits(math.Float64bits(y) & (0x7ff << 52))
	return max(power, asmtest.ByElement[T](0x1p-126, 0x1p-1022)) * asmtest.Eps[T]()
}

// miss is the error in units. It is +Inf for the wrong kind of number.
func (f *function[T]) miss(got T, want float64) float64 {
	if got == T(want) || math.IsNaN(float64(got)) && math.IsNaN(want) {
		return 0
	}
	if miss := math.Abs(float64(got)-want) / f.unit(want); !math.IsNaN(miss) {
		return miss
	}
	return math.Inf(1)
}

// exact is f(x), correctly rounded where the promise is in ulp of a float64, which is
// finer than package math can judge.
func (f *function[T]) exact(x float64) float64 {
	if asm.SizeOf[T]() == 4 || !f.inULP {
		return f.reference(x)
	}
	var y *big.Float
	switch moderate := 1e-20 < math.Abs(x) && math.Abs(x) < 800; {
	case f.name == "log" && 0 < x && x <= math.MaxFloat64:
		fraction, exponent := math.Frexp(x)
		guess := math.Log(fraction) + float64(exponent)*math.Ln2
		y = wide(guess)
		for range 2 { // Newton's steps
			step := bigExp(new(big.Float).Neg(y))
			y.Add(y, step.Sub(step.Mul(step, wide(x)), wide(1)))
		}
	case f.name == "log" || !moderate:
		return f.reference(x)
	case f.name == "exp":
		y = bigExp(wide(x))
	case f.name == "sigmoid":
		y = bigExp(wide(-x))
		y.Quo(wide(1), y.Add(y, wide(1)))
	default:
		e := bigExp(wide(2 * x))
		y = new(big.Float).Sub(e, wide(1))
		y.Quo(y, e.Add(e, wide(1)))
	}
	rounded, _ := y.Float64()
	return rounded
}

func wide(x float64) *big.Float { return new(big.Float).SetPrec(192).SetFloat64(x) }

// bigExp sums Taylor's series at x/2²⁰, and squares that twenty times.
func bigExp(x *big.Float) *big.Float {
	small, y := new(big.Float).SetMantExp(x, -20), wide(1)
	for k := 12.0; k > 0; k-- {
		y.Add(y.Quo(y.Mul(y, small), wide(k)), wide(1))
	}
	for range 20 {
		y.Mul(y, y)
	}
	return y
}
