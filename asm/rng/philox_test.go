package rng_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/rng"
	"github.com/basin/basin/internal/asmtest"
)

// The three known answers that Philox's authors publish with Random123.
func TestPhiloxKnownAnswers(t *testing.T) {
	const ones = math.MaxUint64
	for counter, want := range map[rng.Counter][2]uint64{
		{}:                                  {0x6627e8d5_e169c58d, 0xbc57ac4c_9b00dbd8},
		{Seed: ones, ID: ones, Block: ones}: {0x408f276d_41c83b0e, 0xa20bc7c6_6d5451fd},
		{Seed: 0x299f31d0_a4093822, ID: 0x03707344_13198a2e, Block: 0x85a308d3_243f6a88}: {0xd16cfe09_94fdcceb, 0x5001e420_24126ea1},
	} {
		asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
			// As the last of a run, so that it falls to the vector code.
			var words [2 * 48]uint64
			start := counter
			start.Block -= min(start.Block, 47)
			rng.Words(p, words[:], start)
			if got := [2]uint64(words[2*(counter.Block-start.Block):]); got != want {
				t.Errorf("%x gives %x, want %x", counter, got, want)
			}
		})
	}
}

func TestWordsAreConsecutiveBlocks(t *testing.T) {
	asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
		for _, first := range []uint64{0, 1<<32 - 100, 1<<32 - 3} {
			c := rng.Counter{Seed: 1<<63 + 5, ID: 1<<40 + 7, Block: first}
			words := make([]uint64, 2*13_000)
			rng.Words(p, words, c)
			for i := 0; i < len(words); i, c.Block = i+2, c.Block+1 {
				if a, b := c.Words(); words[i] != a || words[i+1] != b {
					t.Fatalf("block %#x differs from the scalar code", c.Block)
				}
			}
		}
	})
}

// transformWords runs the Box–Muller kernel on words as wide as T.
func transformWords[T asm.Float](p asm.Path, radius, angle []uint64) (cos, sin []T) {
	asBits := func(words []uint64) []T {
		values := make([]T, len(words))
		for i, w := range words {
			if at := unsafe.Pointer(&values[i]); asm.SizeOf[T]() == 4 {
				*(*uint32)(at) = uint32(w)
			} else {
				*(*uint64)(at) = w
			}
		}
		return values
	}
	cos, sin = asBits(radius), asBits(angle)
	rng.BoxMuller(p, cos, sin)
	return cos, sin
}

func TestBoxMullerAtTheEnds(t *testing.T) {
	asmtest.EachKernel(t, testBoxMuller[float32], testBoxMuller[float64])
}

func testBoxMuller[T asm.Float](t *testing.T, p asm.Path) {
	// Words near every power of two, and as near to 1 from below.
	random, width := rand.New(rand.NewPCG(3, 4)), 8*asm.SizeOf[T]()
	all := uint64(math.MaxUint64) >> (64 - width)
	var radius, angle []uint64
	for bit := range width {
		for _, r := range []uint64{1<<bit - 1, 1 << bit, 1<<bit + 1, random.Uint64() & all >> bit} {
			for _, a := range []uint64{0, all >> 1, all>>1 + 1, all, all >> 2, random.Uint64() & all} {
				radius, angle = append(radius, r, all-r), append(angle, a, a)
			}
		}
	}
	cos, sin := transformWords[T](p, radius, angle)
	portableCos, portableSin := transformWords[T](asm.Generic, radius, angle)
	asmtest.SameBits(t, "against the portable code", append(cos, sin...), append(portableCos, portableSin...))

	var farthest float64
	for i := range radius {
		wantCos, wantSin := asmtest.ExactNormals[T](radius[i], angle[i])
		if off := max(math.Abs(float64(cos[i])-wantCos), math.Abs(float64(sin[i])-wantSin)); !(off <= asmtest.ByElement[T](1e-5, 1e-13)) {
			t.Fatalf("words %#x and %#x give %v and %v, off by %.2g", radius[i], angle[i], cos[i], sin[i], off)
		}
		farthest = max(farthest, float64(cos[i]), math.Abs(float64(sin[i])))
	}
	if want := asmtest.ByElement[T](6.66, 8.57); math.Abs(farthest-want) > 0.005 {
		t.Errorf("the tail ends at %v, want %v", farthest, want)
	}
}
