package gate

import (
	"math"
	"slices"
	"sort"

	"github.com/aclements/go-moremath/stats"
)

// Both tests give twice the smaller tail of their statistic, among all the
// relabellings of the very values at hand. Ties are thereby allowed for exactly.

// doubledRanks returns twice the rank of each value. Ties share their mean rank, which doubling keeps whole.
func doubledRanks(values []float64) []int {
	sorted := slices.Sorted(slices.Values(values))
	ranks := make([]int, len(values))
	for i, v := range values {
		below := sort.SearchFloat64s(sorted, v)
		upTo := sort.Search(len(sorted), func(j int) bool { return sorted[j] > v })
		ranks[i] = below + 1 + upTo
	}
	return ranks
}

func sum[T int | float64](values []T) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}

// exactLimit bounds the smaller sample's size times that of both, whose square
// is the work of an exact rank-sum test. It allows 70 samples a side.
const exactLimit = 10_000

// rankSumP is the two-sided Mann-Whitney test.
func rankSumP(a, b []float64) float64 {
	if len(a) > len(b) {
		a, b = b, a
	}
	ranks := doubledRanks(slices.Concat(a, b))
	observed := sum(ranks[:len(a)])
	if len(a)*len(ranks) > exactLimit {
		return normalRankSumP(ranks, len(a), observed)
	}
	ways := subsetSums(ranks, len(a))
	return min(1, 2*min(sum(ways[:observed+1]), sum(ways[observed:]))/sum(ways))
}

// subsetSums counts, for each sum, the subsets of the given size that have it.
func subsetSums(ranks []int, size int) []float64 {
	largest := slices.Max(ranks)
	ways := make([][]float64, size+1)
	for k := range ways {
		ways[k] = make([]float64, k*largest+1)
	}
	ways[0][0] = 1
	for i, rank := range ranks {
		for k := min(i+1, size); k > 0; k-- {
			for total, count := range ways[k-1] {
				ways[k][total+rank] += count
			}
		}
	}
	return ways[size]
}

// normalRankSumP takes the sum of a subset of the ranks for normal, with its true mean and variance.
func normalRankSumP(ranks []int, size, observed int) float64 {
	m, n := float64(size), float64(len(ranks))
	var squares float64
	for _, rank := range ranks {
		squares += (float64(rank) - (n + 1)) * (float64(rank) - (n + 1))
	}
	const continuity = 1 // half a rank
	distance := math.Abs(float64(observed)-m*(n+1)) - continuity
	if distance <= 0 {
		return 1
	}
	return 2 * stats.StdNormal.CDF(-distance/math.Sqrt(squares*m*(n-m)/(n*(n-1))))
}

// signedRankP is the two-sided Wilcoxon test on the ratios of the pairs. Equal pairs are left out.
func signedRankP(before, after []float64) float64 {
	var sizes []float64
	var rose []bool
	for i, b := range before {
		if a := after[i]; a != b {
			// A rise and the same fall must tie, which their logarithms may not.
			sizes, rose = append(sizes, max(a, b)/min(a, b)), append(rose, a > b)
		}
	}
	ranks, rises := doubledRanks(sizes), 0
	for i, rank := range ranks {
		if rose[i] {
			rises += rank
		}
	}
	// chance[s] is that of the ranks so far, each taken on the toss of a coin, summing to s.
	chance := make([]float64, min(rises, sum(ranks)-rises)+1)
	chance[0] = 1
	for _, rank := range ranks {
		for total := len(chance) - 1; total >= 0; total-- {
			if total >= rank {
				chance[total] += chance[total-rank]
			}
			chance[total] /= 2
		}
	}
	return min(1, 2*sum(chance))
}

// leastSignedRankP is the p-value of n pairs that all go one way.
func leastSignedRankP(n int) float64 { return math.Ldexp(2, -n) }
