package gate

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/aclements/go-moremath/mathx"
	"github.com/aclements/go-moremath/stats"
)

// twoSided doubles the smaller tail at observed, among equally likely statistics.
func twoSided(statistics []int, observed int) float64 {
	var below, above float64
	for _, s := range statistics {
		if s <= observed {
			below++
		}
		if s >= observed {
			above++
		}
	}
	return min(1, 2*min(below, above)/float64(len(statistics)))
}

// coarse returns values of few levels, as a coarse clock gives.
func coarse(random *rand.Rand, n, levels, least int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(least + random.IntN(levels))
	}
	return values
}

// The enumeration uses no ranks: it counts wins less losses under every relabelling.
func TestRankSumAgainstEnumeration(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		levels := []int{1, 2, 3, 5, 1000}[random.IntN(5)]
		before, after := coarse(random, 1+random.IntN(5), levels, 10), coarse(random, 1+random.IntN(7), levels, 10+random.IntN(2))
		if random.IntN(2) == 0 {
			before, after = after, before
		}
		all := slices.Concat(before, after)
		wins := func(chosen uint) (total int) {
			for i, x := range all {
				for j, y := range all {
					if chosen>>i&1 > chosen>>j&1 {
						total += cmp.Compare(x, y)
					}
				}
			}
			return total
		}
		var statistics []int
		for chosen := range uint(1) << len(all) {
			if bits.OnesCount(chosen) == len(before) {
				statistics = append(statistics, wins(chosen))
			}
		}
		if got, want := Independent(before, after).P, twoSided(statistics, wins(1<<len(before)-1)); math.Abs(got-want) > 1e-12 {
			t.Fatalf("%v against %v: p = %v, want %v", before, after, got, want)
		}
	}
}

// The enumeration swaps the sides of pairs, and compares whole products to count the pairs of pairs that rise.
func TestSignedRankAgainstEnumeration(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 300 {
		n, levels := 1+random.IntN(9), []int{1, 2, 3, 5, 1000}[random.IntN(5)]
		before, after := coarse(random, n, levels, 2), coarse(random, n, levels, 2+random.IntN(2))
		var statistics []int
		for swapped := range 1 << n {
			var pairs [][2]float64
			for i := range n {
				if pair, swap := [2]float64{before[i], after[i]}, swapped>>i&1; before[i] != after[i] {
					pairs = append(pairs, [2]float64{pair[swap], pair[1-swap]})
				}
			}
			rises := 0
			for i, p := range pairs {
				for _, q := range pairs[:i+1] {
					rises += cmp.Compare(p[1]*q[1], p[0]*q[0])
				}
			}
			statistics = append(statistics, rises)
		}
		if got, want := Paired(before, after).P, twoSided(statistics, statistics[0]); math.Abs(got-want) > 1e-12 {
			t.Fatalf("%v against %v: p = %v, want %v", before, after, got, want)
		}
	}
}

// With two levels, the test is Fisher's, whose tail is a sum of binomial coefficients.
func TestRankSumOfLargeSamples(t *testing.T) {
	twoLevels := func(n, high int) []float64 {
		return slices.Concat(slices.Repeat([]float64{1}, n-high), slices.Repeat([]float64{2}, high))
	}
	var tail float64
	for k := range 9 {
		tail += mathx.Choose(30, k) * mathx.Choose(60, 38-k) / mathx.Choose(90, 38)
	}
	if got := rankSumP(twoLevels(30, 8), twoLevels(60, 30)); math.Abs(got/(2*tail)-1) > 1e-9 {
		t.Errorf("p = %v, want %v", got, 2*tail)
	}

	random := rand.New(rand.NewPCG(9, 10))
	before, after := coarse(random, 80, 12, 10), coarse(random, 130, 12, 11)
	want, err := stats.MannWhitneyUTest(before, after, stats.LocationDiffers)
	if got := rankSumP(before, after); err != nil || math.Abs(got/want.P-1) > 1e-9 {
		t.Errorf("beyond the exact limit p = %v, want %v (%v)", got, want, err)
	}
}
