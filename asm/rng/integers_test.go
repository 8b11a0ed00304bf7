package rng

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

func TestIntegersAreHighHalvesUnlessInDoubt(t *testing.T) {
	asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
		const count, untouched = 42, -1
		vectorised := (p == asm.AVX512 || p == asm.AVX2) && !asm.RaceDetector
		for _, n := range []uint64{1, 3, 512, 1001, math.MaxInt32, math.MaxUint32, 1 << 32, 1<<40 + 1} {
			words, dst := make([]uint64, count), slices.Repeat([]int{untouched}, count)
			Words(p, words, Counter{Seed: n})
			want := 0
			if vectorised && n < 1<<32 {
				want = 40
			}
			if done := Integers(p, dst, words, n); done != want {
				t.Fatalf("n = %d: %d are done, want %d", n, done, want)
			}
			for i, got := range dst {
				if high, _ := bits.Mul64(words[i], n); i < want && uint64(got) != high || i >= want && got != untouched {
					t.Errorf("n = %d: word %d, %#x, gives %d", n, i, words[i], got)
				}
			}
			for i := range want {
				doubtful := slices.Clone(words)
				doubtful[i] = math.MaxUint64/n + 1 // its product is 2⁶⁴ and less than n
				if done := Integers(p, dst, doubtful, n); done != 0 {
					t.Errorf("n = %d: %d are done, though word %d is in doubt", n, done, i)
				}
			}
		}
	})
}
