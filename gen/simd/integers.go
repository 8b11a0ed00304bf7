package simd

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/basin/basin/gen/arm64"
)

// These treat a vector as 32-bit words, which may hold smaller integers. None saturates.

// AddByteDot adds to each word of sum the four products of b's bytes with those of a word
// of a. It needs VNNI, where b's bytes are unsigned and each word has its own a, or SDOT,
// where they are signed and lane 0 of a serves all.
func (t Target) AddByteDot(sum, a, b Vec) {
	if t.IsNEON() {
		arm64.Emit(arm64.SDOTLane, t.Size, 0, sum, b, a)
		return
	}
	VPDPBUSD(a, b, sum)
}

// AddPairDot adds to each word of sum the products of the integers in the same words of a
// and b: two int16s on x86, and on NEON four int8s, of which b's are above -128. It clobbers spare.
func (t Target) AddPairDot(sum, a, b, spare Vec) {
	if !t.IsNEON() {
		VPMADDWD(b, a, spare)
		t.AddInt(sum, sum, spare)
		return
	}
	t.NEON(arm64.SMULLBytes, spare, a, b)
	t.NEON(arm64.SMULL2Bytes, Scratch[0], a, b)
	t.NEON(arm64.ADDPHalves, spare, spare, Scratch[0])
	t.NEON(arm64.SADALPHalves, sum, spare)
}

// OddBytes turns v's odd bytes, without a sign, into int16s. Only x86 has it.
func (t Target) OddBytes(v Vec) { VPSRLW(U8(8), v, v) }

// StoreLowBytes stores the lowest byte of each word, and clobbers v. AVX2 lacks it.
func (t Target) StoreLowBytes(dst Mem, v Vec) {
	if t.IsNEON() {
		t.NEON(arm64.XTNWords, v, v)
		t.NEON(arm64.XTNHalves, v, v)
		t.StoreElement(dst, v)
		return
	}
	VPMOVDB(v, v.AsX())
	VMOVUPS(v.AsX(), dst)
}

// StoreLowHalves stores the lower half of each word, each four in the order 0, 2, 1, 3: the
// even bytes of a word, and then the odd. It clobbers v and spare. Only x86 has it.
func (t Target) StoreLowHalves(dst Mem, v, spare Vec) {
	halves := t.Half(v)
	if t.IsAVX512() {
		VPMOVDW(v, halves)
	} else {
		t.Zero(spare)
		VPBLENDW(U8(0xaa), spare, v, v)
		VEXTRACTI128(U8(1), v, t.Half(spare))
		VPACKUSDW(t.Half(spare), halves, halves)
	}
	const evensFirst = U8(0xd8)
	VPSHUFLW(evensFirst, halves, halves)
	VPSHUFHW(evensFirst, halves, halves)
	VMOVUPS(halves, dst)
}
