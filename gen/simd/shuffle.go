package simd

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/basin/basin/gen/arm64"
)

// QuadBytes is the part of a vector, 128 bits, that a shuffle stays within.
const QuadBytes = 16

// In each quad of four 32-bit words, a shuffle takes two words of a and then the same
// two of b.

// LowHalves takes words 0 and 1.
func (t Target) LowHalves(dst, a, b Vec) { t.Of(Float64).shuffle(0x44, arm64.ZIP1, dst, a, b) }

// HighHalves takes words 2 and 3.
func (t Target) HighHalves(dst, a, b Vec) { t.Of(Float64).shuffle(0xee, arm64.ZIP2, dst, a, b) }

// EvenWords takes words 0 and 2.
func (t Target) EvenWords(dst, a, b Vec) { t.Of(Float32).shuffle(0x88, arm64.UZP1, dst, a, b) }

// OddWords takes words 1 and 3.
func (t Target) OddWords(dst, a, b Vec) { t.Of(Float32).shuffle(0xdd, arm64.UZP2, dst, a, b) }

func (t Target) shuffle(words U8, neon arm64.Opcode, dst, a, b Vec) {
	if t.IsNEON() {
		t.NEON(neon, dst, a, b)
		return
	}
	VSHUFPS(words, b, a, dst)
}

// FoldToQuad takes vectors as one long one, and adds its upper half to its lower half
// until a quad is left, in the first. It clobbers them and spare, which on AVX-512
// must be among the first 16 registers.
func (t Target) FoldToQuad(vectors []Vec, spare Vec) Vec {
	return t.foldToQuad(Target.Add, vectors, spare)
}

func (t Target) foldToQuad(combine func(t Target, dst, a Vec, b Op), vectors []Vec, spare Vec) Vec {
	for half := len(vectors) / 2; half > 0; half /= 2 {
		for i := range half {
			combine(t, vectors[i], vectors[i], vectors[i+half])
		}
	}
	sum := vectors[0]
	for bytes := t.VectorBytes / 2; bytes >= QuadBytes; bytes /= 2 {
		lower := t.Narrowed(bytes)
		if bytes == QuadBytes {
			VEXTRACTF128(U8(1), sum, lower.View(spare))
		} else {
			VEXTRACTF64X4(U8(1), sum, lower.View(spare))
		}
		sum = lower.View(sum)
		combine(lower, sum, sum, lower.View(spare))
	}
	return sum
}

// QuadTotals adds neighbours within each quad until one number is left of it, and
// returns these in order, packed into the first of the quads' registers.
func (t Target) QuadTotals(quads []Vec) []Vec {
	for width := QuadBytes / t.Size; width > 1; width /= 2 {
		var merged []Vec
		for pair := range slices.Chunk(quads, 2) {
			if a, b := pair[0], pair[len(pair)-1]; t.IsNEON() {
				t.NEON(arm64.FADDP, a, a, b)
			} else {
				ByElement(t, VHADDPS, VHADDPD)(b, a, a)
			}
			merged = append(merged, pair[0])
		}
		quads = merged
	}
	return quads
}
