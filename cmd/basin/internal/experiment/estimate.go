package experiment

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/sgd/stagnation"
)

// estimate is a value with its 95% confidence limits. What is unknown is NaN.
type estimate struct{ value, low, high float64 }

var (
	unknown   = estimate{math.NaN(), math.NaN(), math.NaN()}
	unlimited = math.Inf(1)
)

// z95 is the half-width of a 95% interval, in standard errors.
const z95 = 1.959964

func around(value, halfWidth float64) estimate {
	return estimate{value, value - halfWidth, value + halfWidth}
}

// proportion has Clopper–Pearson limits.
func proportion(hits, trials int) estimate {
	if trials == 0 {
		return unknown
	}
	e := stagnation.Estimate{Hits: hits, Trials: trials}
	low, high := e.Interval()
	return estimate{e.Value(), low, high}
}

func shareOf[R any](records []R, holds func(R) bool) estimate {
	return proportion(len(keep(records, holds)), len(records))
}

func keep[R any](records []R, holds func(R) bool) []R {
	return slices.DeleteFunc(slices.Clone(records), func(r R) bool { return !holds(r) })
}

// moments accumulates a mean by Welford's method, passing over NaN.
type moments struct{ count, average, squares float64 }

func (m *moments) add(v float64) {
	if !math.IsNaN(v) {
		m.count++
		step := v - m.average
		m.average += step / m.count
		m.squares += step * (v - m.average)
	}
}

// mean has Student's limits.
func (m moments) mean() estimate {
	switch m.count {
	case 0:
		return unknown
	case 1:
		return around(m.average, math.NaN())
	}
	t := distuv.StudentsT{Sigma: 1, Nu: m.count - 1}.Quantile(0.975)
	return around(m.average, t*math.Sqrt(m.squares/(m.count-1)/m.count))
}

func meanOf[R any](records []R, value func(R) float64) estimate {
	var m moments
	for _, r := range records {
		m.add(value(r))
	}
	return m.mean()
}

// minus combines the limits of independent estimates by Newcombe's method. The
// points of an experiment share seeds, which makes it err on the wide side.
func (e estimate) minus(o estimate) estimate {
	d := e.value - o.value
	return estimate{d, d - math.Hypot(e.value-e.low, o.high-o.value), d + math.Hypot(e.high-e.value, o.value-o.low)}
}

// times scales by a positive factor.
func (e estimate) times(factor float64) estimate {
	return estimate{e.value * factor, e.low * factor, e.high * factor}
}

// widened allows for the estimate being the most extreme of several, by Bonferroni's rule.
func (e estimate) widened(comparisons int) estimate {
	factor := distuv.UnitNormal.Quantile(1-0.025/float64(max(comparisons, 1))) / z95
	return estimate{e.value, e.value - factor*(e.value-e.low), e.value + factor*(e.high-e.value)}
}

// exponent fits y = c·x^k by least squares on the logarithms, and carries the limits of each y through to k.
func exponent(xs []float64, ys []estimate) estimate {
	logs := make([]float64, len(xs))
	for i, x := range xs {
		logs[i] = math.Log(x)
	}
	mean := stat.Mean(logs, nil)
	var spread, slope, variance float64
	for i, y := range ys {
		lever := logs[i] - mean
		spread += lever * lever
		slope += lever * math.Log(y.value)
		pull := lever * (y.high - y.low) / (2 * y.value)
		variance += pull * pull
	}
	if k := slope / spread; spread > 1e-12 && math.Abs(k) < unlimited {
		return around(k, math.Sqrt(variance)/spread)
	}
	return unknown
}

// histogram counts steps.
type histogram map[int]int

// quantile returns the least step that a share q of the counts do not exceed,
// with limits from the order statistics. A step beyond last means never: +Inf.
func (h histogram) quantile(q float64, last int) estimate {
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
		return unlimited
	}
	spread := z95 * math.Sqrt(total*q*(1-q))
	e := estimate{atRank(math.Ceil(q*total - 1e-9)), 0, atRank(math.Ceil(q*total+spread) + 1)}
	if rank := math.Floor(q*total - spread); rank >= 1 {
		e.low = atRank(rank)
	}
	return e
}

// judge tests the claim that the true value lies from lowest to highest.
func (e estimate) judge(lowest, highest float64) report.Verdict {
	switch {
	case lowest <= e.low && e.high <= highest:
		return report.Supports
	case e.high < lowest || highest < e.low:
		return report.GoesAgainst
	}
	return report.CannotTell
}

// judgePositive tests the claim that the true value is above zero.
func (e estimate) judgePositive() report.Verdict {
	return e.judge(math.SmallestNonzeroFloat64, unlimited)
}

// allOf judges a claim that has several parts.
func allOf(verdicts ...report.Verdict) report.Verdict {
	switch {
	case slices.Contains(verdicts, report.GoesAgainst):
		return report.GoesAgainst
	case len(verdicts) == 0 || slices.Contains(verdicts, report.CannotTell):
		return report.CannotTell
	}
	return report.Supports
}

func (e estimate) String() string {
	switch {
	case math.IsNaN(e.value):
		return "undefined"
	case math.IsNaN(e.low):
		return rounded(e.value) + " (no interval)"
	}
	digits := 3
	for digits < 6 && e.low < e.high && roundedTo(digits, e.low) == roundedTo(digits, e.high) {
		digits++
	}
	return fmt.Sprintf("%s (%s to %s)", roundedTo(digits, e.value), roundedTo(digits, e.low), roundedTo(digits, e.high))
}

// brief returns the value alone, for a summary table whose CSV has the limits.
func (e estimate) brief() string {
	if math.IsNaN(e.value) {
		return ""
	}
	return rounded(e.value)
}

// percent returns a share for a sentence. Only none and all are 0% and 100%.
func (e estimate) percent() string {
	switch whole := math.Round(100 * e.value); {
	case whole == 0 && e.value > 0:
		return "under 1%"
	case whole == 100 && e.value < 1:
		return "over 99%"
	default:
		return fmt.Sprint(whole, "%")
	}
}

// rounded formats a number for a sentence: three digits, or all those of a whole number.
func rounded(v float64) string { return roundedTo(3, v) }

// extent formats the range of some numbers for a sentence.
func extent(values []float64) string {
	return strings.Join(slices.Compact([]string{rounded(slices.Min(values)), rounded(slices.Max(values))}), " to ")
}

func roundedTo(digits int, v float64) string {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return "undefined"
	case size >= 999.5 && size < 1e9:
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strings.NewReplacer("e-0", "e-", "e+0", "e", "e+", "e", "+Inf", "∞", "-Inf", "-∞").Replace(strconv.FormatFloat(v, 'g', digits, 64))
}

// cells returns the value and its limits for a table, where only a finite number is defined.
func (e estimate) cells() []string {
	values := []float64{e.value, e.low, e.high}
	for i, v := range values {
		if math.IsInf(v, 0) {
			values[i] = math.NaN()
		}
	}
	return output.Numbers(values...)
}

func (e estimate) at(x float64) figure.Point {
	return figure.Point{X: x, Y: e.value, Low: e.low, High: e.high}
}
