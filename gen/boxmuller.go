package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"
)

// boxMuller records the way from vectors of random words to normals, step for
// step as in asm/boxmuller.go, which explains the arithmetic.
type boxMuller struct {
	*strand
	t         target
	constants constants
	// These hold the words before, and r·cos θ and r·sin θ after.
	radius, angle vec
	// Temporaries.
	x, y, z vec
}

func (b boxMuller) transform() {
	t, r, x, square, p := b.t, b.radius, b.angle, b.x, b.y
	byElement(t, b.squaredRadius32, b.squaredRadius64)()
	b.step(func() { t.sqrt(r, r) })

	halfTurn := b.z
	b.step(func() { t.move(halfTurn, b.angle) })
	byElement(t, b.quarterTurns32, b.quarterTurns64)()
	b.do(t.mul, square, x, x)
	b.polynomial(p, square, "sin")
	b.do(t.mul, x, x, p)
	b.polynomial(p, square, "cos")

	b.do(t.xorMasked, r, halfTurn, b.constant("signBit"))
	b.do(t.mul, x, x, r)
	b.do(t.mul, r, r, p)
}

func (b boxMuller) squaredRadius32() {
	t, u, shift, p := b.t, b.radius, b.x, b.y
	b.leadingZeros(shift, u, p)
	b.step(func() { VPSLLVD(shift, u, u) })
	b.convert(u)
	b.do(t.mul, u, u, b.constant("wordUnit"))
	b.convert(shift)
	b.polynomial(p, u, "log")
	b.do(t.mulAdd, u, p, shift)
}

func (b boxMuller) quarterTurns32() {
	b.do(b.t.addInt, b.angle, b.angle, b.angle)
	b.convert(b.angle)
	b.do(b.t.mul, b.angle, b.angle, b.constant("angleUnit"))
}

func (b boxMuller) squaredRadius64() {
	t, u, exponent, power, p := b.t, b.radius, b.x, b.y, b.z
	b.mantissaWith(u, "one")
	b.do(t.sub, u, u, b.constant("almostOne"))
	b.do(t.addInt, power, u, b.constant("recentre"))
	b.do(t.and, power, power, b.constant("exponentBits"))
	b.exponent(exponent, power)

	s, square := u, power
	b.do(t.add, p, u, power)
	b.do(t.sub, s, u, power)
	b.do(t.div, s, s, p)
	b.do(t.mul, square, s, s)
	b.polynomial(p, square, "log")
	b.do(t.mulSub, s, p, exponent)
}

// exponent is log₂ of a power of two. AVX2 puts its bits into the mantissa of 2⁵².
func (b boxMuller) exponent(dst, power vec) {
	if b.t.is512() {
		b.step(func() { VGETEXPPD(power, dst) })
		return
	}
	b.step(func() { b.t.shiftRight(dst, power, b.t.mantissa) })
	b.do(b.t.or, dst, dst, b.constant("integers"))
	b.do(b.t.sub, dst, dst, b.constant("integersAndBias"))
}

func (b boxMuller) quarterTurns64() {
	b.mantissaWith(b.angle, "two")
	b.do(b.t.sub, b.angle, b.angle, b.constant("three"))
}

func (b boxMuller) constant(name string) Op { return b.constants.operand(b.t.table("normal").at(name)) }

// polynomial is Horner's rule on one of the tables.
func (b boxMuller) polynomial(p, x vec, name string) {
	c := b.t.table("normal").each(name)
	leading := b.constants.pinned(c[len(c)-1])
	b.step(func() { b.t.set(p, leading) })
	for degree := len(c) - 2; degree >= 0; degree-- {
		b.do(b.t.mulAdd, p, x, b.constants.operand(c[degree]))
	}
}

// convert rounds signed 32-bit words to float32.
func (b boxMuller) convert(v vec) { b.step(func() { VCVTDQ2PS(v, v) }) }

// leadingZeros counts them in 32-bit words. AVX2 reads the count from the
// exponent of a conversion, and clobbers spare.
func (b boxMuller) leadingZeros(count, words, spare vec) {
	t := b.t
	if t.is512() {
		b.step(func() { VPLZCNTD(words, count) })
		return
	}
	// With a zero among the leading bits, rounding cannot reach the exponent.
	b.step(func() { t.shiftRight(spare, words, 8) })
	b.step(func() { VPANDN(words, spare, spare) })
	b.convert(spare)
	b.step(func() { t.shiftRight(spare, spare, t.mantissa) })
	// A word with its top bit set converts as negative, and saturates to 0 here.
	top, most := b.constant("topExponent"), b.constant("wordBits")
	b.step(func() {
		t.set(count, top)
		VPSUBUSW(spare, count, count)
	})
	b.step(func() { VPMINUD(most, count, count) })
}

// mantissaWith gives the words the sign and exponent of a constant.
func (b boxMuller) mantissaWith(words vec, name string) {
	mask, constant := b.constants.pinned(b.t.table("normal").at("mantissaBits")), b.constant(name)
	if b.t.is512() {
		b.step(func() { b.t.apply(x86.VPTERNLOGD, x86.VPTERNLOGQ, U8(0xea), constant, mask, words) })
		return
	}
	b.do(b.t.and, words, words, mask)
	b.do(b.t.or, words, words, constant)
}

// xorMasked is x ^= a & mask. It may clobber a.
func (t target) xorMasked(x, a vec, mask Op) {
	if t.is512() {
		t.apply(x86.VPTERNLOGD, x86.VPTERNLOGQ, U8(0x78), mask, a, x)
		return
	}
	t.and(a, a, mask)
	t.xor(x, x, a)
}
