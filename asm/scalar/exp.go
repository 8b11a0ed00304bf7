package scalar

import (
	"math"

	"github.com/basin/basin/asm"
)

// The constants of exp. Adding rounder, 1.5·2^mantissa plus the exponent's bias,
// leaves round(x) + bias in the low bits. poly is a minimax fit of 2^f on
// [-½, ½]. At lowest and highest the power of two is 0 and +Inf.
var (
	exp32 = struct {
		log2e, lowest, highest, rounder float32
		poly                            [6]float32
	}{
		math.Log2E, -127 * math.Ln2, 128 * math.Ln2, 0x1.8p23 + 127,
		[...]float32{1, 0.693146978, 0.240222421, 0.0555073373, 0.00967151261, 0.00132647307},
	}
	exp64 = struct {
		log2e, lowest, highest, rounder float64
		poly                            [12]float64
	}{
		math.Log2E, -1023 * math.Ln2, 1024 * math.Ln2, 0x1.8p52 + 1023,
		[...]float64{
			1, 0.69314718055994529, 0.2402265069591013, 0.055504108664820084,
			0.0096181291075941207, 0.001333355814677462, 0.0001540353045711233, 1.5252733493128278e-05,
			1.3215435282214806e-06, 1.0178199571377485e-07, 7.0737832597593272e-09, 4.4347713628913246e-10,
		},
	}
)

// Exp is e^x, with a relative error under (2 + |x|/4)·eps. It gives 0 below -87.7
// and +Inf above 88.4 in float32; in float64 the limits are -708.8 and 709.5.
func Exp[T asm.Float](x T) T {
	lowest, highest := T(exp64.lowest), T(exp64.highest)
	if asm.SizeOf[T]() == 4 {
		lowest, highest = T(exp32.lowest), T(exp32.highest)
	}
	return ExpScaled(AtMost(highest, AtLeast(lowest, x)), math.Log2E)
}

// ExpScaled is 2^(c·x). The caller keeps c·x between -127 and 128 in float32,
// and between -1023 and 1024 in float64.
func ExpScaled[T asm.Float](x, c T) T {
	if asm.SizeOf[T]() == 4 {
		whole, power := splitPower(float32(x), float32(c), exp32.rounder, exp32.poly[:])
		return T(power * math.Float32frombits(math.Float32bits(whole)<<23))
	}
	whole, power := splitPower(float64(x), float64(c), exp64.rounder, exp64.poly[:])
	return T(power * math.Float64frombits(math.Float64bits(whole)<<52))
}

// splitPower returns rounder + round(c·x), and 2 to the power of what is left.
func splitPower[T asm.Float](x, c, rounder T, poly []T) (whole, power T) {
	whole = FMA(x, c, rounder)
	return whole, Polynomial(poly, FMA(x, c, -(whole-rounder)))
}

// BellLimit is the x at which ExpScaled(x, b), for a negative b, has fallen to 0.
func BellLimit[T asm.Float](b T) T {
	if asm.SizeOf[T]() == 4 {
		return -127 / b
	}
	return -1023 / b
}
