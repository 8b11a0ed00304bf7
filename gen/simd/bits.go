package simd

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"

	"github.com/basin/basin/gen/arm64"
)

// These treat each element as an integer of its own width.

// And is dst = a & b.
func (t Target) And(dst, a Vec, b Op) { t.binary(x86.VANDPS, x86.VANDPD, arm64.AND, dst, a, b) }

// Or is dst = a | b.
func (t Target) Or(dst, a Vec, b Op) { t.binary(x86.VORPS, x86.VORPD, arm64.ORR, dst, a, b) }

// Xor is dst = a ^ b.
func (t Target) Xor(dst, a Vec, b Op) { t.binary(x86.VXORPS, x86.VXORPD, arm64.EOR, dst, a, b) }

// AndNot is dst = a &^ b.
func (t Target) AndNot(dst, a, b Vec) {
	if t.IsNEON() {
		t.NEON(arm64.BIC, dst, a, b)
		return
	}
	t.X86(x86.VANDNPS, x86.VANDNPS, a, b, dst)
}

// XorBoth is x ^= a ^ b.
func (t Target) XorBoth(x, a Vec, b Op) {
	if t.IsAVX512() {
		t.X86(x86.VPTERNLOGD, x86.VPTERNLOGQ, U8(0x96), b, a, x)
		return
	}
	t.Xor(x, x, b)
	t.Xor(x, x, a)
}

// XorMasked is x ^= a & mask. It may clobber a.
func (t Target) XorMasked(x, a Vec, mask Op) {
	if t.IsAVX512() {
		t.X86(x86.VPTERNLOGD, x86.VPTERNLOGQ, U8(0x78), mask, a, x)
		return
	}
	t.And(a, a, mask)
	t.Xor(x, x, a)
}

// AddInt is dst = a + b.
func (t Target) AddInt(dst, a Vec, b Op) { t.binary(x86.VPADDD, x86.VPADDQ, arm64.ADD, dst, a, b) }

// SubInt is dst = a - b.
func (t Target) SubInt(dst, a Vec, b Op) { t.binary(x86.VPSUBD, x86.VPSUBQ, arm64.SUB, dst, a, b) }

// ShiftLeft is dst = a << bits.
func (t Target) ShiftLeft(dst, a Vec, bits int) {
	if t.IsNEON() {
		arm64.Emit(arm64.SHL, t.Size, bits, dst, a)
		return
	}
	t.X86(x86.VPSLLD, x86.VPSLLQ, U8(bits), a, dst)
}

// ShiftRight is dst = a >> bits, without a sign.
func (t Target) ShiftRight(dst, a Vec, bits int) {
	if t.IsNEON() {
		arm64.Emit(arm64.USHR, t.Size, bits, dst, a)
		return
	}
	t.X86(x86.VPSRLD, x86.VPSRLQ, U8(bits), a, dst)
}

// ShiftLeftBy is dst = a << bits lane by lane, for up to the element's width.
func (t Target) ShiftLeftBy(dst, a Vec, bits Op) {
	t.binary(x86.VPSLLVD, x86.VPSLLVQ, arm64.USHL, dst, a, bits)
}
