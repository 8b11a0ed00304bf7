// Package gate decides whether benchmarks have regressed between two runs.
package gate

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/basin/basin/bench/internal/results"
)

// PairingKey is the configuration key that marks interleaved runs. Where two
// files give it the same value, their samples were taken in pairs, in order.
const PairingKey = "interleaved"

// Policy says what counts as a regression.
type Policy struct {
	Alpha      float64 // the chance of any false alarm, over all benchmarks together
	MinPercent float64 // smaller slowdowns pass
	AnyCPU     bool    // compare runs from different CPUs
	Strict     bool    // a benchmark that vanished or cannot be judged makes the input unusable
}

// DefaultPolicy is what the flags start from.
var DefaultPolicy = Policy{Alpha: 0.05, MinPercent: 5}

// Flags lets a command line change p.
func (p *Policy) Flags(flags *flag.FlagSet) {
	flags.Float64Var(&p.Alpha, "alpha", p.Alpha, "`chance` of any false alarm, over all benchmarks together")
	flags.Float64Var(&p.MinPercent, "min", p.MinPercent, "the least slowdown that counts, in `percent`")
	flags.BoolVar(&p.AnyCPU, "any-cpu", p.AnyCPU, "compare runs from different CPUs")
	flags.BoolVar(&p.Strict, "strict", p.Strict, "exit with 2 if any benchmark vanished or cannot be judged")
}

// Validate reports a setting that is out of range.
func (p Policy) Validate() error {
	if !(p.Alpha > 0 && p.Alpha < 1) {
		return fmt.Errorf("-alpha must lie between 0 and 1, not %v", p.Alpha)
	}
	if !(p.MinPercent >= 0) || math.IsInf(p.MinPercent, 0) {
		return fmt.Errorf("-min must be a percentage from 0 up, not %v", p.MinPercent)
	}
	return nil
}

// Verdict is the finding on one benchmark's speed.
type Verdict string

// The verdicts. The last three mean that the data cannot tell.
const (
	Slower   Verdict = "SLOWER"
	Faster   Verdict = "faster"
	Small    Verdict = "change under the minimum"
	Same     Verdict = "no slowdown"
	TooNoisy Verdict = "too noisy to tell"
	TooFew   Verdict = "too few samples to tell"
	NoTiming Verdict = "no timing to compare"
)

// Finding is the comparison of one benchmark.
type Finding struct {
	Before, After *results.Benchmark
	Unit          string // the one that was judged
	Evidence
	Verdict   Verdict
	Allocates bool // more often than before
}

// Regressed reports whether the benchmark fails the gate.
func (f Finding) Regressed() bool { return f.Verdict == Slower || f.Allocates }

func (f Finding) undecided() bool {
	return !f.Regressed() && (f.Verdict == TooNoisy || f.untestable())
}

func (f Finding) untestable() bool { return f.Verdict == TooFew || f.Verdict == NoTiming }

// Report is the comparison of two runs.
type Report struct {
	Policy
	Findings           []Finding
	Appeared, Vanished []results.ID
	Warnings           []string

	cutShort bool     // one of the runs did not finish
	retaken  []string // what was seen of each suspect before it was measured afresh
}

// CompareFiles is Compare for two files of benchmark output.
func (p Policy) CompareFiles(oldFile, newFile string) (*Report, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	before, err := results.ReadFile(oldFile)
	if err != nil {
		return nil, err
	}
	after, err := results.ReadFile(newFile)
	if err != nil {
		return nil, err
	}
	return p.Compare(before, after)
}

// Compare judges every benchmark that is in both sets.
func (p Policy) Compare(before, after *results.Set) (*Report, error) {
	r := &Report{Policy: p, Warnings: slices.Concat(before.Warnings, after.Warnings)}
	if err := sameMachine(before, after); err != nil {
		if !p.AnyCPU && !errors.Is(err, errUnknownCPU) {
			return nil, fmt.Errorf("%w; -any-cpu compares them all the same", err)
		}
		r.Warnings = append(r.Warnings, err.Error())
	}
	paired := before.Setting(PairingKey) != "" && before.Setting(PairingKey) == after.Setting(PairingKey)
	for _, b := range before.Benchmarks {
		a := after.Find(b.ID)
		if a == nil {
			r.Vanished = append(r.Vanished, b.ID)
			continue
		}
		if m, n := len(b.Samples[results.Time]), len(a.Samples[results.Time]); paired && m != n {
			return nil, fmt.Errorf("the runs were taken in pairs, yet Benchmark%s has %d samples and then %d: a file is incomplete", b.Name, m, n)
		}
		r.Findings = append(r.Findings, weigh(b, a, after, paired))
	}
	for _, a := range after.Benchmarks {
		if before.Find(a.ID) == nil {
			r.Appeared = append(r.Appeared, a.ID)
		}
	}
	r.checkEndings(before, after)
	r.checkAllocations()
	p.judge(r.Findings)
	return r, nil
}

// weigh judges the time, or failing that the first metric that has a better direction.
func weigh(before, after *results.Benchmark, set *results.Set, paired bool) Finding {
	f := Finding{Before: before, After: after, Verdict: NoTiming}
	if allocs := before.Samples[results.Allocs]; len(allocs) > 0 {
		f.Allocates = after.Median(results.Allocs) > slices.Max(allocs)
	}
	for _, unit := range append([]string{results.Time}, before.Units...) {
		better := set.Metadata.GetBetter(unit)
		if better == 0 && strings.HasSuffix(unit, "/s") {
			better = 1
		}
		b, a := costs(before.Samples[unit], better), costs(after.Samples[unit], better)
		if b == nil || a == nil || unit == results.Allocs || unit == "B/op" {
			continue
		}
		f.Unit, f.Verdict = unit, ""
		if paired && len(a) == len(b) {
			f.Evidence = Paired(b, a)
		} else {
			f.Evidence = Independent(b, a)
		}
		break
	}
	return f
}

// costs turns samples into values of which lower is better. It returns nil unless all are positive.
func costs(samples []float64, better int) []float64 {
	var out []float64
	for _, v := range samples {
		if better == 0 || !(v > 0) || math.IsInf(v, 0) {
			return nil
		}
		out = append(out, math.Pow(v, float64(-better)))
	}
	return out
}

// judge gives the verdicts. Holm's method corrects for the number of tests: the
// k'th smallest of n p-values must be under alpha/(n-k), as must all before it.
func (p Policy) judge(findings []Finding) {
	var tested []*Finding
	for i := range findings {
		if findings[i].Verdict != NoTiming {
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
		case significant:
			f.Verdict = Small
		case f.leastP > p.Alpha/float64(len(tested)):
			f.Verdict = TooFew
		case f.High > least:
			f.Verdict = TooNoisy
		default:
			f.Verdict = Same
		}
	}
}

// The exit statuses of a gate.
const (
	ExitClean      = 0
	ExitRegression = 1
	ExitUnusable   = 2
)

// ExitStatus returns the status that the report calls for. Input on which no
// test could have failed is unusable, so that a misconfigured gate does not pass.
func (r *Report) ExitStatus() int {
	switch {
	case r.count(Finding.Regressed) > 0:
		return ExitRegression
	case r.cutShort, r.missesSome(), r.count(Finding.untestable) == len(r.Findings), r.Strict && r.count(Finding.undecided) > 0:
		return ExitUnusable
	}
	return ExitClean
}

func (r *Report) missesSome() bool { return r.Strict && len(r.Vanished) > 0 }

func (r *Report) count(is func(Finding) bool) int {
	n := 0
	for _, f := range r.Findings {
		if is(f) {
			n++
		}
	}
	return n
}
