package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"

	"github.com/basin/basin/gen/arm64"
	. "github.com/basin/basin/gen/simd"
)

// boxMuller records the way from vectors of random words to normals, step for
// step as in asm/rng/boxmuller.go, which explains the arithmetic.
type boxMuller struct {
	*Sequence
	t         Target
	constants Constants
	// These hold the words before, and r·cos θ and r·sin θ after.
	radius, angle Vec
	// Temporaries.
	x, y, z Vec
}

func (b boxMuller) transform() {
	t, r, x, square, p := b.t, b.radius, b.angle, b.x, b.y
	squaredRadius := ByElement(t, b.squaredRadius32, b.squaredRadius64)()
	b.Step(func() { t.Sqrt(r, squaredRadius) })

	halfTurn := b.z
	b.Step(func() { t.Move(halfTurn, b.angle) })
	ByElement(t, b.quarterTurns32, b.quarterTurns64)()
	b.Do(t.Mul, square, x, x)
	b.polynomial(p, square, "sin")
	b.Do(t.Mul, x, x, p)
	b.polynomial(p, square, "cos")

	b.Do(t.XorMasked, r, halfTurn, b.constant("signBit"))
	b.Do(t.Mul, x, x, r)
	b.Do(t.Mul, r, r, p)
}

func (b boxMuller) squaredRadius32() Vec {
	t, u, shift, p := b.t, b.radius, b.x, b.y
	b.leadingZeros(shift, u, p)
	b.Do(t.ShiftLeftBy, u, u, shift)
	b.fromFixedPoint(u, 32)
	b.Step(func() { t.FromInt32(shift, shift) })
	b.polynomial(p, u, "log")
	b.Do(t.AddProduct, shift, u, p)
	return shift
}

func (b boxMuller) quarterTurns32() {
	b.Do(b.t.AddInt, b.angle, b.angle, b.angle)
	b.fromFixedPoint(b.angle, 31)
}

func (b boxMuller) squaredRadius64() Vec {
	t, u, exponent, power, p := b.t, b.radius, b.x, b.y, b.z
	b.mantissaWith(u, "one")
	b.Do(t.Sub, u, u, b.constant("almostOne"))
	b.Do(t.AddInt, power, u, b.constant("recentre"))
	b.Do(t.And, power, power, b.constant("exponentBits"))
	b.exponent(exponent, power)

	s, square := u, power
	b.Do(t.Add, p, u, power)
	b.Do(t.Sub, s, u, power)
	b.Do(t.Div, s, s, p)
	b.Do(t.Mul, square, s, s)
	b.polynomial(p, square, "log")
	b.Do(t.MulSub, s, p, exponent)
	return s
}

// exponent is log₂ of a power of two. Without an instruction for that, its bits go into
// the mantissa of 2⁵².
func (b boxMuller) exponent(dst, power Vec) {
	if b.t.IsAVX512() {
		b.Step(func() { VGETEXPPD(power, dst) })
		return
	}
	b.Step(func() { b.t.ShiftRight(dst, power, b.t.Mantissa) })
	b.Do(b.t.Or, dst, dst, b.constant("integers"))
	b.Do(b.t.Sub, dst, dst, b.constant("integersAndBias"))
}

func (b boxMuller) quarterTurns64() {
	b.mantissaWith(b.angle, "two")
	b.Do(b.t.Sub, b.angle, b.angle, b.constant("three"))
}

func (b boxMuller) constant(name string) Op {
	return b.constants.Operand(b.t.Table("rng.normal").At(name))
}

// polynomial is Horner's rule on one of the tables.
func (b boxMuller) polynomial(p, x Vec, name string) {
	c := b.t.Table("rng.normal").Each(name)
	if b.t.IsNEON() {
		b.Step(func() { b.t.Polynomial([]Vec{p}, []Vec{x}, c, Scratch[0]) })
		return
	}
	leading := b.constants.Pinned(c[len(c)-1])
	b.Step(func() { b.t.Move(p, leading) })
	for degree := len(c) - 2; degree >= 0; degree-- {
		b.Do(b.t.MulAdd, p, x, b.constants.Operand(c[degree]))
	}
}

// fromFixedPoint rounds signed 32-bit words, with so many bits of fraction, to float32.
func (b boxMuller) fromFixedPoint(v Vec, bits int) {
	if b.t.IsNEON() {
		b.Step(func() { arm64.Emit(arm64.SCVTFFixed, b.t.Size, bits, v, v) })
		return
	}
	b.Step(func() { b.t.FromInt32(v, v) })
	b.Do(b.t.Mul, v, v, b.constants.Operand(b.t.Number(math.Ldexp(1, -bits))))
}

// leadingZeros counts them in 32-bit words. AVX2 reads the count from the
// exponent of a conversion, and clobbers spare.
func (b boxMuller) leadingZeros(count, words, spare Vec) {
	t := b.t
	if t.IsAVX512() {
		b.Step(func() { VPLZCNTD(words, count) })
		return
	}
	if t.IsNEON() {
		b.Step(func() { t.NEON(arm64.CLZ, count, words) })
		return
	}
	// With a zero among the leading bits, rounding cannot reach the exponent.
	b.Step(func() { t.ShiftRight(spare, words, 8) })
	b.Step(func() { VPANDN(words, spare, spare) })
	b.Step(func() { t.FromInt32(spare, spare) })
	b.Step(func() { t.ShiftRight(spare, spare, t.Mantissa) })
	// A word with its top bit set converts as negative, and saturates to 0 here.
	top, most := b.constant("topExponent"), b.constant("wordBits")
	b.Step(func() {
		t.Move(count, top)
		VPSUBUSW(spare, count, count)
	})
	b.Step(func() { VPMINUD(most, count, count) })
}

// mantissaWith gives the words the sign and exponent of a constant.
func (b boxMuller) mantissaWith(words Vec, name string) {
	mask, constant := b.constants.Pinned(b.t.Table("rng.normal").At("mantissaBits")), b.constant(name)
	if b.t.IsAVX512() {
		b.Step(func() { b.t.X86(x86.VPTERNLOGD, x86.VPTERNLOGQ, U8(0xea), constant, mask, words) })
		return
	}
	b.Do(b.t.And, words, words, mask)
	b.Do(b.t.Or, words, words, constant)
}
