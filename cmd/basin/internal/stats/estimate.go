// Package stats has estimates with their 95% limits, and the verdicts and the text that follow from them.
package stats

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/sgd/stagnation"
)

// Estimate is a value with its 95% confidence limits. What is unknown is NaN.
type Estimate struct{ Value, Low, High float64 }

// Unknown has no value and no limits.
var Unknown = Estimate{math.NaN(), math.NaN(), math.NaN()}

// z95 is the half-width of a 95% interval, in standard errors.
const z95 = 1.959964

// Around has limits at the same distance on both sides.
func Around(value, halfWidth float64) Estimate {
	return Estimate{value, value - halfWidth, value + halfWidth}
}

// Proportion has Clopper–Pearson limits.
func Proportion(hits, trials int) Estimate {
	if trials == 0 {
		return Unknown
	}
	e := stagnation.Estimate{Hits: hits, Trials: trials}
	low, high := e.Interval()
	return Estimate{e.Value(), low, high}
}

// ShareOf is the proportion of the records for which something holds.
func ShareOf[R any](records []R, holds func(R) bool) Estimate {
	hits := 0
	for _, r := range records {
		if holds(r) {
			hits++
		}
	}
	return Proportion(hits, len(records))
}

// Moments accumulates a mean by Welford's method, passing over NaN.
type Moments struct{ count, average, squares float64 }

// Add takes one more value.
func (m *Moments) Add(v float64) {
	if !math.IsNaN(v) {
		m.count++
		step := v - m.average
		m.average += step / m.count
		m.squares += step * (v - m.average)
	}
}

// Mean has Student's limits.
func (m Moments) Mean() Estimate {
	switch m.count {
	case 0:
		return Unknown
	case 1:
		return Around(m.average, math.NaN())
	}
	t := distuv.StudentsT{Sigma: 1, Nu: m.count - 1}.Quantile(0.975)
	return Around(m.average, t*math.Sqrt(m.squares/(m.count-1)/m.count))
}

// MeanOf is the mean of a value of each record, passing over NaN.
func MeanOf[R any](records []R, value func(R) float64) Estimate {
	var m Moments
	for _, r := range records {
		m.Add(value(r))
	}
	return m.Mean()
}

// Minus combines the limits of independent estimates by Newcombe's method. The
// points of an experiment share seeds, which makes it err on the wide side.
func (e Estimate) Minus(o Estimate) Estimate {
	d := e.Value - o.Value
	return Estimate{d, d - math.Hypot(e.Value-e.Low, o.High-o.Value), d + math.Hypot(e.High-e.Value, o.Value-o.Low)}
}

// Times scales by a positive factor.
func (e Estimate) Times(factor float64) Estimate {
	return Estimate{e.Value * factor, e.Low * factor, e.High * factor}
}

// Widened allows for the estimate being the most extreme of several, by Bonferroni's rule.
func (e Estimate) Widened(comparisons int) Estimate {
	factor := distuv.UnitNormal.Quantile(1-0.025/float64(max(comparisons, 1))) / z95
	return Estimate{e.Value, e.Value - factor*(e.Value-e.Low), e.Value + factor*(e.High-e.Value)}
}

// Exponent fits y = c·x^k by least squares on the logarithms, and carries the limits of each y through to k.
func Exponent(xs []float64, ys []Estimate) Estimate {
	logs := make([]float64, len(xs))
	for i, x := range xs {
		logs[i] = math.Log(x)
	}
	mean := stat.Mean(logs, nil)
	var spread, slope, variance float64
	for i, y := range ys {
		lever := logs[i] - mean
		spread += lever * lever
		slope += lever * math.Log(y.Value)
		pull := lever * (y.High - y.Low) / (2 * y.Value)
		variance += pull * pull
	}
	if k := slope / spread; spread > 1e-12 && math.Abs(k) < math.Inf(1) {
		return Around(k, math.Sqrt(variance)/spread)
	}
	return Unknown
}

// Histogram counts steps.
type Histogram map[int]int

// Quantile returns the least step that a share q of the counts do not exceed,
// with limits from the order statistics. A step beyond last means never: +Inf.
func (h Histogram) Quantile(q float64, last int) Estimate {
	steps, total := slices.Sorted(maps.Keys(h)), 0.0
	for _, step := range steps {
		total += float64(h[step])
	}
	atRank := func(rank float64) float64 {
		for _, step := range steps {
			if rank -= float64(h[step]); rank <= 0 && step <= last {
				return float64(step)
			}
		}
		return math.Inf(1)
	}
	spread := z95 * math.Sqrt(total*q*(1-q))
	e := Estimate{atRank(math.Ceil(q*total - 1e-9)), 0, atRank(math.Ceil(q*total+spread) + 1)}
	if rank := math.Floor(q*total - spread); rank >= 1 {
		e.Low = atRank(rank)
	}
	return e
}

// Judge tests the claim that the true value lies from lowest to highest.
func (e Estimate) Judge(lowest, highest float64) report.Verdict {
	switch {
	case lowest <= e.Low && e.High <= highest:
		return report.Supports
	case e.High < lowest || highest < e.Low:
		return report.GoesAgainst
	}
	return report.CannotTell
}

// JudgePositive tests the claim that the true value is above zero.
func (e Estimate) JudgePositive() report.Verdict {
	return e.Judge(math.SmallestNonzeroFloat64, math.Inf(1))
}

// AllOf judges a claim that has several parts.
func AllOf(verdicts ...report.Verdict) report.Verdict {
	switch {
	case slices.Contains(verdicts, report.GoesAgainst):
		return report.GoesAgainst
	case len(verdicts) == 0 || slices.Contains(verdicts, report.CannotTell):
		return report.CannotTell
	}
	return report.Supports
}
