package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// boxMuller turns vectors of random words into normals, step for step as
// asm/boxmuller.go does, which explains the arithmetic. Each field has one
// register for each vector, and every step is emitted for all of them at once.
type boxMuller struct {
	t target
	// These hold the words before, and r·cos θ and r·sin θ after.
	radius, angle []vec
	// Temporaries; only float64 needs z.
	x, y, z []vec
	spare   []vec
}

func (t target) boxMullerRegisters() int { return byElement(t, 4, 5) }

func (b boxMuller) transform() {
	byElement(b.t, b.radius32, b.radius64)()
	byElement(b.t, b.angle32, b.angle64)()
	b.rotate()
}

// each emits dst[i] = op(a[i], c[i]).
func each(op func(dst, a vec, c Op), dst, a, c []vec) {
	for i := range dst {
		op(dst[i], a[i], c[i])
	}
}

// constant broadcasts one of the transform's constants, for use with each.
func (b boxMuller) constant(slot int, name string) []vec {
	b.t.broadcast(b.spare[slot], b.t.table("normal").at(name))
	same := make([]vec, len(b.radius))
	for i := range same {
		same[i] = b.spare[slot]
	}
	return same
}

func (b boxMuller) polynomial(p, x []vec, name string) {
	b.t.polynomial(p, x, b.t.table("normal").each(name), b.spare[0])
}

func (b boxMuller) radius32() {
	t, u, shift, p := b.t, b.radius, b.x, b.y
	each(t.or, u, u, b.constant(0, "lowestBit"))
	b.convertUnsigned(shift, u, p)
	each(t.subInt, shift, b.constant(0, "shiftOrigin"), shift)
	for i := range u {
		t.shiftRight(shift[i], shift[i], t.mantissa)
		VPSLLVD(shift[i], u[i], u[i])
		VCVTDQ2PS(u[i], u[i])
		VCVTDQ2PS(shift[i], shift[i])
	}
	each(t.mul, u, u, b.constant(0, "wordUnit"))
	b.polynomial(p, u, "log")
	b.radiusFrom(p, shift)
}

// convertUnsigned rounds 32-bit words to float32. AVX2 converts only signed
// ones, so it joins two exact halves.
func (b boxMuller) convertUnsigned(dst, words, high []vec) {
	t := b.t
	if t.is512() {
		for i := range dst {
			VCVTUDQ2PS(words[i], dst[i])
		}
		return
	}
	each(t.and, dst, words, b.constant(0, "lowHalf"))
	for i := range dst {
		t.shiftRight(high[i], words[i], 16)
		VCVTDQ2PS(high[i], high[i])
		VCVTDQ2PS(dst[i], dst[i])
	}
	each(t.addProduct, dst, high, b.constant(0, "highUnit"))
}

func (b boxMuller) radius64() {
	t, u, shift, m, p := b.t, b.radius, b.x, b.y, b.z
	b.mantissaWith(u, "one")
	each(t.sub, u, u, b.constant(0, "almostOne"))

	each(t.addInt, m, u, b.constant(0, "recentre"))
	for i := range m {
		t.shiftRight(shift[i], m[i], t.mantissa)
	}
	each(t.or, shift, shift, b.constant(0, "integers"))
	each(t.sub, shift, b.constant(0, "integersAndBias"), shift)
	each(t.and, m, m, b.constant(0, "mantissaBits"))
	each(t.addInt, m, m, b.constant(0, "sqrtHalf"))

	one := b.constant(0, "one")
	each(t.sub, u, m, one)
	each(t.add, m, m, one)
	each(t.div, u, u, m)
	each(t.mul, m, u, u)
	b.polynomial(p, m, "log")
	b.radiusFrom(p, shift)
}

// radiusFrom is radius = √(radius·p + shift·2 ln 2).
func (b boxMuller) radiusFrom(p, shift []vec) {
	each(b.t.mul, shift, shift, b.constant(0, "twoLn2"))
	each(b.t.mulAdd, b.radius, p, shift)
	for _, r := range b.radius {
		b.t.sqrt(r, r)
	}
}

// mantissaWith gives the words the sign and exponent of a constant.
func (b boxMuller) mantissaWith(words []vec, name string) {
	mask, constant := b.constant(0, "mantissaBits")[0], b.constant(1, name)[0]
	for _, w := range words {
		if b.t.is512() {
			VPTERNLOGQ(U8(0xea), constant, mask, w) // w&mask | constant
			continue
		}
		b.t.and(w, w, mask)
		b.t.or(w, w, constant)
	}
}

// halfTurn negates the radius where the angle's top bit is set.
func (b boxMuller) halfTurn() {
	sign := b.constant(0, "signBit")[0]
	for i, r := range b.radius {
		if b.t.is512() {
			VPTERNLOGD(U8(0x78), sign, b.angle[i], r) // r ^ angle&sign
			continue
		}
		b.t.and(b.x[i], b.angle[i], sign)
		b.t.xor(r, r, b.x[i])
	}
}

func (b boxMuller) angle32() {
	b.halfTurn()
	for _, a := range b.angle {
		b.t.addInt(a, a, a)
		VCVTDQ2PS(a, a)
	}
	each(b.t.mul, b.angle, b.angle, b.constant(0, "angleUnit"))
}

func (b boxMuller) angle64() {
	b.halfTurn()
	b.mantissaWith(b.angle, "two")
	each(b.t.sub, b.angle, b.angle, b.constant(0, "three"))
}

// rotate takes the radius r and the angle x, in quarter turns from -1 to 1.
func (b boxMuller) rotate() {
	t, square, p := b.t, b.x, b.y
	each(t.mul, square, b.angle, b.angle)
	b.polynomial(p, square, "sin")
	each(t.mul, b.angle, b.angle, p)
	b.polynomial(p, square, "cos")
	each(t.mul, b.angle, b.angle, b.radius)
	each(t.mul, b.radius, b.radius, p)
}
