package gate

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/mathx"
	"github.com/aclements/go-moremath/stats"

	"github.com/basin/basin/benchtrack/internal/results"
)

// Evidence is what two samples say of a change in cost. Both tests go by rank
// alone, since timings have long tails and often two modes.
type Evidence struct {
	Change    float64 // 0.1 means that the new code costs 10% more
	Low, High float64 // its 95% interval, infinite where the samples are too few
	P         float64 // two-sided

	leastP float64 // the lowest P that samples of this size can give
	paired bool
}

const confidence = 0.95

// Independent weighs samples of positive costs that were taken apart from each
// other: the Mann-Whitney test, with the Hodges-Lehmann estimate and its interval.
func Independent(before, after []float64) Evidence {
	before, after = thin(before), thin(after)
	var shifts []float64
	for _, b := range before {
		for _, a := range after {
			shifts = append(shifts, math.Log(a/b))
		}
	}
	m, n := float64(len(before)), float64(len(after))
	e := estimate(shifts, math.Sqrt(m*n*(m+n+1)/12))
	e.P = rankSumP(before, after)
	e.leastP = 2 / mathx.Choose(len(before)+len(after), len(before))
	return e
}

// Paired weighs samples of which the i'th of each were taken back to back, so
// that the machine's drift cancels: the Wilcoxon signed-rank test, with the
// Hodges-Lehmann estimate and its interval.
func Paired(before, after []float64) Evidence {
	before, after = thin(before), thin(after)
	var shifts []float64
	for i := range before {
		for j := range i + 1 {
			shifts = append(shifts, (math.Log(after[i]/before[i])+math.Log(after[j]/before[j]))/2)
		}
	}
	n := float64(len(before))
	e := estimate(shifts, math.Sqrt(n*(n+1)*(2*n+1)/24))
	e.P = signedRankP(before, after)
	e.leastP, e.paired = leastSignedRankP(len(before)), true
	return e
}

// estimate returns the median of the log shifts and the interval that inverts
// a rank test whose statistic has the given standard deviation.
func estimate(shifts []float64, deviation float64) Evidence {
	slices.Sort(shifts)
	e := Evidence{Change: math.Expm1(results.Median(shifts)), Low: math.Inf(-1), High: math.Inf(1)}
	outside := int(float64(len(shifts))/2 - stats.StdNormal.InvCDF((1+confidence)/2)*deviation + 0.5)
	if outside > 0 {
		e.Low, e.High = math.Expm1(shifts[outside-1]), math.Expm1(shifts[len(shifts)-outside])
	}
	return e
}

// thin keeps evenly spaced samples of a very long series, since the estimates take quadratic time.
func thin(values []float64) []float64 {
	const most = 500
	if len(values) <= most {
		return values
	}
	kept := make([]float64, most)
	for i := range kept {
		kept[i] = values[i*len(values)/most]
	}
	return kept
}
