package simd

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"

	"github.com/basin/basin/gen/arm64"
)

// AtLeast sets dst to floor where x < floor, else to x: NaN and the sign of zero
// pass through.
func (t Target) AtLeast(dst, floor Vec, x Op) {
	if !t.IsNEON() {
		t.Max(dst, floor, x)
		return
	}
	value := t.inRegister(x)
	t.SelectGreater(dst, floor, value, floor, value)
}

// AtMost sets dst to ceiling where x > ceiling, else to x.
func (t Target) AtMost(dst, ceiling Vec, x Op) {
	if !t.IsNEON() {
		t.Min(dst, ceiling, x)
		return
	}
	value := t.inRegister(x)
	t.SelectGreater(dst, value, ceiling, ceiling, value)
}

// Max is [Target.AtLeast] in one instruction, for a floor that is not NaN. Where both
// are zeros, the result's sign depends on the target.
func (t Target) Max(dst, floor Vec, x Op) {
	t.binary(x86.VMAXPS, x86.VMAXPD, arm64.FMAX, dst, floor, x)
}

// Min is [Target.AtMost], as Max is AtLeast.
func (t Target) Min(dst, ceiling Vec, x Op) {
	t.binary(x86.VMINPS, x86.VMINPD, arm64.FMIN, dst, ceiling, x)
}

const greaterThan = U8(0x1e) // which NaN is not

// SelectGreater sets dst to yes where a > b, else to no. It clobbers K2. On AVX2, dst
// must be neither yes nor no.
func (t Target) SelectGreater(dst, a, b, yes, no Vec) {
	switch {
	case t.IsAVX512():
		ByElement(t, VCMPPS, VCMPPD)(greaterThan, b, a, reg.K2)
		ByElement(t, VBLENDMPS, VBLENDMPD)(yes, no, reg.K2, dst)
	case !t.IsNEON():
		if dst == yes || dst == no {
			panic("SelectGreater: dst holds the mask on AVX2")
		}
		ByElement(t, VCMPPS, VCMPPD)(greaterThan, b, a, dst)
		ByElement(t, VBLENDVPS, VBLENDVPD)(dst, yes, no, dst)
	case dst == no:
		t.NEON(arm64.FCMGT, Scratch[0], a, b)
		t.NEON(arm64.BIT, dst, yes, Scratch[0])
	case dst == yes:
		t.NEON(arm64.FCMGT, Scratch[0], a, b)
		t.NEON(arm64.BIF, dst, no, Scratch[0])
	default:
		t.NEON(arm64.FCMGT, dst, a, b)
		t.NEON(arm64.BSL, dst, yes, no)
	}
}

// SubWhereEqual is x -= amount where a == b. It clobbers spare and K2.
func (t Target) SubWhereEqual(x, amount, a, b, spare Vec) {
	const equal = U8(0)
	switch {
	case t.IsAVX512():
		ByElement(t, VCMPPS, VCMPPD)(equal, b, a, reg.K2)
		ByElement(t, VSUBPS, VSUBPD)(amount, x, reg.K2, x)
		return
	case t.IsNEON():
		t.NEON(arm64.FCMEQ, spare, a, b)
	default:
		ByElement(t, VCMPPS, VCMPPD)(equal, b, a, spare)
	}
	t.And(spare, spare, amount)
	t.Sub(x, x, spare)
}

// KeepWherePositive zeroes x unless gate > 0. It clobbers gate and K2.
func (t Target) KeepWherePositive(x, gate, zero Vec) {
	switch {
	case t.IsAVX512():
		ByElement(t, VCMPPS, VCMPPD)(greaterThan, zero, gate, reg.K2)
		ByElement(t, VMOVAPS_Z, VMOVAPD_Z)(x, reg.K2, x)
		return
	case t.IsNEON():
		t.NEON(arm64.FCMGT, gate, gate, zero)
	default:
		ByElement(t, VCMPPS, VCMPPD)(greaterThan, zero, gate, gate)
	}
	t.And(x, x, gate)
}

// KeepWhereSignClear zeroes x where gate's sign bit is set. It clobbers gate.
func (t Target) KeepWhereSignClear(x, gate, zero Vec) { t.whereSignClear(x, x, gate, zero, gate) }

// WhereSignClear sets dst to x where gate's sign bit is clear, else to +0. dst is not x.
func (t Target) WhereSignClear(dst, x, gate, zero Vec) { t.whereSignClear(dst, x, gate, zero, dst) }

func (t Target) whereSignClear(dst, x, gate, zero, spare Vec) {
	switch {
	case t.IsAVX512():
		ByElement(t, VPSRAD, VPSRAQ)(U8(8*t.Size-1), gate, spare)
		t.AndNot(dst, x, spare)
	case t.IsNEON():
		t.NEON(arm64.CMGE, spare, gate, zero)
		t.And(dst, x, spare)
	default:
		ByElement(t, VBLENDVPS, VBLENDVPD)(gate, zero, x, dst)
	}
}

// AnySign is a general register that is 0 unless a lane's sign bit is set. On x86 it
// has a bit for each lane. It clobbers K2.
func (t Target) AnySign(v Vec) reg.Register {
	bits := GP64()
	switch {
	case t.IsAVX512():
		ByElement(t, VPMOVD2M, VPMOVQ2M)(v, reg.K2)
		KMOVW(reg.K2, bits.As32())
	case t.IsNEON():
		t.ShiftRight(Scratch[0], v, 8*t.Size-1)
		t.Of(Float64).NEON(arm64.ADDP, Scratch[0], Scratch[0], Scratch[0])
		arm64.LowWord(bits, Scratch[0])
	default:
		ByElement(t, VMOVMSKPS, VMOVMSKPD)(v, bits.As32())
	}
	return bits
}
