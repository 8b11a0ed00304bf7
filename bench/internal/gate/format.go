package gate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/aclements/go-moremath/mathx"
	"golang.org/x/perf/benchunit"

	"github.com/basin/basin/bench/internal/results"
	"github.com/basin/basin/bench/internal/texttable"
)

// Format returns the report for a terminal, or as Markdown for a pull request.
func (r *Report) Format(markdown bool) string {
	table, escape, bullet := texttable.Table.Text, texttable.Printable, "  "
	if markdown {
		table, escape, bullet = texttable.Table.Markdown, texttable.EscapeMarkdown, "- "
	}
	var blocks []string
	if len(r.Findings) > 0 {
		blocks = append(blocks, table(r.table()))
	}
	list := func(title string, items []string) {
		if len(items) == 0 {
			return
		}
		block := title + ":\n"
		for _, item := range items {
			block += bullet + escape(item) + "\n"
		}
		blocks = append(blocks, block)
	}
	list("Appeared", r.names(r.Appeared))
	list("Vanished", r.names(r.Vanished))
	list("Measured afresh", r.retaken)
	list("Warnings", r.Warnings)
	list("Regressions", r.regressions())
	if markdown {
		// The reader of a pull request starts at the top, that of a terminal at the bottom.
		slices.Reverse(blocks)
		return strings.Join(slices.Insert(blocks, 0, r.conclusion()), "\n")
	}
	return strings.Join(append(blocks, r.conclusion()), "\n")
}

func (r *Report) table() texttable.Table {
	table := texttable.Table{{"benchmark", "old", "new", "cost", "95% interval", "p", "samples", "verdict"}}
	for _, f := range r.Findings {
		row := []string{r.name(f.Before.ID), "", "", "", "", "", "", f.verdict()}
		if f.Verdict != NoTiming {
			copy(row[1:], []string{
				quantity(f.Before, f.Unit), quantity(f.After, f.Unit), percent(f.Change), f.interval(), fmt.Sprintf("%.2g", f.P),
				fmt.Sprintf("%d+%d", len(f.Before.Samples[f.Unit]), len(f.After.Samples[f.Unit])),
			})
		}
		table = append(table, row)
	}
	return table
}

func quantity(b *results.Benchmark, unit string) string {
	if unit == results.Time {
		return results.FormatTime(b.Median(unit))
	}
	return benchunit.Scale(b.Median(unit), benchunit.ClassOf(unit)) + " " + unit
}

func percent(change float64) string { return fmt.Sprintf("%+.1f%%", 100*change) }

func (f Finding) interval() string {
	if math.IsInf(f.High, 0) {
		return "unbounded"
	}
	return percent(f.Low) + " to " + percent(f.High)
}

func (f Finding) verdict() string {
	if !f.Allocates {
		return string(f.Verdict)
	}
	allocates := fmt.Sprintf("ALLOCATES: %g to %g allocs/op", f.Before.Median(results.Allocs), f.After.Median(results.Allocs))
	if f.Verdict == Slower {
		return string(Slower) + ", " + allocates
	}
	return allocates
}

func (r *Report) regressions() []string {
	var lines []string
	for _, f := range r.Findings {
		if !f.Regressed() {
			continue
		}
		line := r.name(f.Before.ID) + ": " + f.verdict()
		if f.Verdict == Slower {
			line += fmt.Sprintf(", cost %s (%s)", percent(f.Change), f.interval())
		}
		lines = append(lines, line)
	}
	return lines
}

// name adds the package where the report has several.
func (r *Report) name(id results.ID) string {
	if len(r.Findings) == 0 || slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Before.Package != id.Package }) {
		return strings.TrimSpace(id.Package + " " + id.Name)
	}
	return id.Name
}

func (r *Report) names(ids []results.ID) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = r.name(id)
	}
	return names
}

func (r *Report) conclusion() string {
	total := len(r.Findings)
	if total == 0 {
		return "Cannot tell: the runs have no benchmark in common.\n"
	}
	text := fmt.Sprintf("No regression found in %d compared.", total)
	if n := r.count(Finding.Regressed); n > 0 {
		text = fmt.Sprintf("REGRESSION in %d of %d compared.", n, total)
	} else if r.count(Finding.undecided) == total || r.cutShort || r.missesSome() {
		text = "Cannot tell."
	}
	if r.cutShort {
		text += " A run did not finish."
	}
	if r.missesSome() {
		text += fmt.Sprintf(" The new run lacks %d of the old one's benchmarks, which -strict does not allow.", len(r.Vanished))
	}
	with := func(v Verdict) int { return r.count(func(f Finding) bool { return f.Verdict == v }) }
	if n := with(TooFew); n > 0 {
		text += fmt.Sprintf(" Too few samples to tell for %d: take at least %d of each.", n, r.samplesNeeded())
	}
	if n := with(TooNoisy); n > 0 {
		text += fmt.Sprintf(" Too noisy to rule out a slowdown for %d: take more samples, or use a quieter machine.", n)
	}
	if n := with(NoTiming); n > 0 {
		text += fmt.Sprintf(" No timing to compare for %d.", n)
	}
	return text + fmt.Sprintf("\nA regression is a new allocation, or a slowdown of over %g%% that is significant at %g after Holm's correction.\n",
		r.MinPercent, r.Alpha)
}

// samplesNeeded returns the fewest samples with which the tests in use can reach significance.
func (r *Report) samplesNeeded() int {
	paired := slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.paired })
	for n := 2; ; n++ {
		leastP := 2 / mathx.Choose(2*n, n)
		if paired {
			leastP = leastSignedRankP(n)
		}
		if leastP <= r.Alpha/float64(len(r.Findings)) {
			return n
		}
	}
}
