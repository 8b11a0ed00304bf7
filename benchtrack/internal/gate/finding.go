package gate

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/perf/benchfmt"

	"github.com/basin/basin/benchtrack/internal/results"
)

// Verdict is what the samples say of one of a benchmark's costs.
type Verdict string

// The verdicts. The last four mean that the data cannot tell.
const (
	Slower    Verdict = "SLOWER"
	Faster    Verdict = "faster"
	Small     Verdict = "change under the minimum"
	Same      Verdict = "no slowdown"
	Near      Verdict = "no slowdown of twice the minimum"
	TooNoisy  Verdict = "too noisy to tell"
	TooFew    Verdict = "too few samples to tell"
	NoTiming  Verdict = "no timing to compare"
	Uncounted Verdict = "counted in one run only"
)

// Finding is the comparison of one benchmark in one unit.
type Finding struct {
	Before, After *results.Benchmark
	Unit          string
	Evidence
	Verdict Verdict

	stray float64 // the rise that the runtime's own allocations could account for
}

// Regressed reports whether the benchmark fails the gate.
func (f Finding) Regressed() bool { return f.Verdict == Slower }

func (f Finding) weighed() bool { return f.Verdict != NoTiming && f.Verdict != Uncounted }

func (f Finding) undecided() bool {
	return f.Verdict == TooNoisy || f.Verdict == TooFew || !f.weighed()
}

// floors has the units of memory. A sample counts as at least so much, so that a rise from 0
// has a ratio, and so that the runtime's stray bytes, shared among many calls, have none.
var floors = map[string]float64{results.Bytes: 16, results.Allocs: 0.5}

// strays is what the runtime may allocate in a burst, as for new goroutines. It shows if the calls are few.
var strays = map[string]float64{results.Bytes: 4096, results.Allocs: 8}

// costs turns samples into positive values of which lower is better. better is 1 for a rate, and -1 for a cost.
func costs(b *results.Benchmark, unit string, better int) []float64 {
	const nearlyZero = 1e-30
	var out []float64
	for _, v := range b.Samples[unit] {
		out = append(out, math.Pow(max(v, floors[unit], nearlyZero), float64(-better)))
	}
	return out
}

func weigh(before, after []float64, paired bool) Evidence {
	if paired && len(before) == len(after) {
		return Paired(before, after)
	}
	return Independent(before, after)
}

// weighSpeed weighs the time, or failing that the first metric that has a better direction.
func weighSpeed(before, after *results.Benchmark, units benchfmt.UnitMetadataMap, paired bool) Finding {
	for _, unit := range append([]string{results.Time}, before.Units...) {
		better := units.GetBetter(unit)
		if better == 0 && results.IsRate(unit) {
			better = 1
		}
		measured := before.Median(unit) > 0 && after.Median(unit) > 0 &&
			sum(before.Samples[unit])+sum(after.Samples[unit]) < math.Inf(1)
		if better != 0 && measured && floors[unit] == 0 {
			evidence := weigh(costs(before, unit, better), costs(after, unit, better), paired)
			return Finding{Before: before, After: after, Unit: unit, Evidence: evidence}
		}
	}
	return Finding{Before: before, After: after, Verdict: NoTiming}
}

// weighMemory weighs bytes and allocations. Where all the samples lie within
// the minimum of each other, there is nothing to test or to correct for.
func (p Policy) weighMemory(before, after *results.Benchmark, paired bool) (findings []Finding) {
	for _, unit := range []string{results.Bytes, results.Allocs} {
		f := Finding{Before: before, After: after, Unit: unit}
		b, a := costs(before, unit, -1), costs(after, unit, -1)
		switch all := slices.Concat(b, a); {
		case (b == nil) != (a == nil):
			f.Verdict = Uncounted
		case b == nil || slices.Max(all) <= slices.Min(all)*(1+p.MinPercent/100):
			continue
		default:
			f.Evidence = weigh(b, a, paired)
			f.stray = strays[unit] / float64(after.Results[0].Iters) / results.Median(b)
		}
		findings = append(findings, f)
	}
	return findings
}

// judge gives the verdicts. Holm's method corrects for the number of tests: the
// k'th smallest of n p-values must be under alpha/(n-k), as must all before it.
//
// No number of samples could tell a change just under the minimum from one just over it.
// So a cost passes if its estimate is under the minimum, and its interval under twice that.
func (p Policy) judge(findings []Finding) {
	var tested []*Finding
	for i := range findings {
		if findings[i].weighed() {
			tested = append(tested, &findings[i])
		}
	}
	slices.SortStableFunc(tested, func(a, b *Finding) int { return cmp.Compare(a.P, b.P) })
	significant, least := true, p.MinPercent/100
	for k, f := range tested {
		significant = significant && f.P <= p.Alpha/float64(len(tested)-k)
		switch {
		case significant && f.Change > least:
			f.Verdict = Slower
		case significant && 1/(1+f.Change)-1 > least:
			f.Verdict = Faster
		case !significant && f.leastP > p.Alpha/float64(len(tested)):
			f.Verdict = TooFew
		case !significant && f.High < f.stray:
			f.Verdict = Same
		case f.Change > least, f.High > 2*least, f.High > least && p.Strict:
			f.Verdict = TooNoisy
		case f.High > least:
			f.Verdict = Near
		case significant:
			f.Verdict = Small
		default:
			f.Verdict = Same
		}
	}
}
