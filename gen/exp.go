package main

import (
	. "github.com/basin/basin/gen/simd"
)

// expScaled sets each power[i] to 2^(c·x[i]), as scalar.ExpScaled does. The caller
// keeps c·x within the normal exponents. It clobbers x, whole and spare.
func expScaled(t Target, power, x, whole []Vec, c, spare Vec) {
	constants, rounder := t.Table("scalar.exp"), spare
	t.Broadcast(rounder, constants.At("rounder"))
	fraction, result := x, power
	if t.IsNEON() {
		fraction, result = power, x // since an FMA overwrites its addend
	}
	for i := range x {
		// The sum's low bits are round(c·x) plus the exponent's bias.
		t.Move(whole[i], rounder)
		t.AddProduct(whole[i], x[i], c)
		t.Sub(power[i], rounder, whole[i])
		if t.IsNEON() {
			t.AddProduct(fraction[i], x[i], c)
		} else {
			t.MulAdd(fraction[i], c, power[i])
		}
		t.ShiftLeft(whole[i], whole[i], t.Mantissa)
	}
	t.Polynomial(result, fraction, constants.Each("poly"), spare)
	for i := range x {
		t.Mul(power[i], result[i], whole[i])
	}
}
