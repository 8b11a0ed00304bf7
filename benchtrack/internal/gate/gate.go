// Package gate decides whether benchmarks have regressed between two runs.
package gate

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/basin/basin/benchtrack/internal/results"
)

// PairingKey is the configuration key that marks interleaved runs. Where two
// files give it the same value, their samples were taken in pairs, in order.
const PairingKey = "interleaved"

// Policy says what counts as a regression.
type Policy struct {
	Alpha      float64  // the chance of any false alarm, over all benchmarks together
	MinPercent float64  // smaller slowdowns pass
	AnyCPU     bool     // compare runs from different CPUs
	Strict     bool     // a pass must rule out the minimum, not twice that, and runs must show their ending
	Removed    []string // benchmarks and packages that may vanish
}

// DefaultPolicy is what the flags start from.
var DefaultPolicy = Policy{Alpha: 0.05, MinPercent: 5}

// Flags lets a command line change p.
func (p *Policy) Flags(flags *flag.FlagSet) {
	flags.Float64Var(&p.Alpha, "alpha", p.Alpha, "`chance` of any false alarm, over all benchmarks together")
	flags.Float64Var(&p.MinPercent, "min", p.MinPercent, "the least slowdown that counts, in `percent`")
	flags.BoolVar(&p.AnyCPU, "any-cpu", p.AnyCPU, "compare runs from different CPUs")
	flags.BoolVar(&p.Strict, "strict", p.Strict, "pass only what rules out a rise of the minimum, not of twice that")
	flags.Func("removed", "the `name` of a benchmark or package that is gone on purpose; may be repeated",
		func(name string) error {
			p.Removed = append(p.Removed, name)
			return nil
		})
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

// removes reports whether the user has named a benchmark, its parent or its package as removed.
func (p Policy) removes(id results.ID) bool {
	return slices.ContainsFunc(p.Removed, func(name string) bool {
		name = regexp.QuoteMeta(strings.TrimPrefix(name, "Benchmark"))
		matched, _ := regexp.MatchString(`(?:^| )`+name+`(?:-\d+$|$|[/ ])`, id.Package+" "+id.Name)
		return matched && name != ""
	})
}

// Report is the comparison of two runs.
type Report struct {
	Policy
	Findings                 []Finding
	Appeared, Vanished, Gone []results.ID // Gone have vanished on purpose
	Warnings                 []string

	label    func(results.ID) string
	cutShort bool     // one of the runs did not finish
	retaken  []string // what was seen of each suspect before it was measured afresh
}

// Compare judges every benchmark that is in both sets.
func (p Policy) Compare(before, after *results.Set) (*Report, error) {
	r := &Report{Policy: p, Warnings: slices.Concat(before.Warnings, after.Warnings)}
	r.label = results.Labeller(slices.Concat(before.Benchmarks, after.Benchmarks))
	if err := sameMachine(before, after); err != nil {
		if !p.AnyCPU && !errors.Is(err, errUnknownCPU) {
			return nil, fmt.Errorf("%w; -any-cpu compares them all the same", err)
		}
		r.Warnings = append(r.Warnings, err.Error())
	}
	paired := before.Setting(PairingKey) != "" && before.Setting(PairingKey) == after.Setting(PairingKey)
	for _, b := range before.Benchmarks {
		a := after.Find(b.ID)
		switch {
		case a == nil && p.removes(b.ID):
			r.Gone = append(r.Gone, b.ID)
		case a == nil:
			r.Vanished = append(r.Vanished, b.ID)
		case paired && len(b.Results) != len(a.Results):
			return nil, fmt.Errorf("the runs were taken in pairs, yet Benchmark%s has %d samples and then %d: "+
				"a file is incomplete", b.Name, len(b.Results), len(a.Results))
		default:
			r.Findings = append(r.Findings, weighSpeed(b, a, after.Metadata, paired))
			r.Findings = append(r.Findings, p.weighMemory(b, a, paired)...)
		}
	}
	for _, a := range after.Benchmarks {
		if before.Find(a.ID) == nil {
			r.Appeared = append(r.Appeared, a.ID)
		}
	}
	r.checkEndings(before, after)
	p.judge(r.Findings)
	return r, nil
}

// The exit statuses of a gate.
const (
	ExitClean      = 0
	ExitRegression = 1
	ExitUnusable   = 2
)

// ExitStatus is clean only if every benchmark of the old run was judged, and none has regressed.
func (r *Report) ExitStatus() int {
	switch {
	case r.count(Finding.Regressed) > 0:
		return ExitRegression
	case r.cutShort, len(r.Vanished) > 0, len(r.Findings) == 0, r.count(Finding.undecided) > 0:
		return ExitUnusable
	}
	return ExitClean
}

// count returns the number of benchmarks that have such a finding.
func (r *Report) count(is func(Finding) bool) int {
	found := map[results.ID]bool{}
	for _, f := range r.Findings {
		if is(f) {
			found[f.Before.ID] = true
		}
	}
	return len(found)
}
