package gate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/aclements/go-moremath/mathx"

	"github.com/basin/basin/benchtrack/internal/results"
	"github.com/basin/basin/benchtrack/texttable"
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
	list("Removed", r.names(r.Gone))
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
		row := []string{r.label(f.Before.ID), "", "", "", "", "", "", f.verdict()}
		if f.weighed() {
			copy(row[1:], []string{
				f.median(f.Before), f.median(f.After), f.cost(), f.interval(), fmt.Sprintf("%.2g", f.P),
				fmt.Sprintf("%d+%d", len(f.Before.Samples[f.Unit]), len(f.After.Samples[f.Unit])),
			})
		}
		table = append(table, row)
	}
	return table
}

func (f Finding) median(b *results.Benchmark) string { return results.Format(b.Median(f.Unit), f.Unit) }

// fromNothing reports whether the change has no size in percent.
func (f Finding) fromNothing() bool {
	return f.Before.Median(f.Unit) == 0 && f.After.Median(f.Unit) > 0
}

func (f Finding) cost() string {
	if f.fromNothing() {
		return "from 0"
	}
	return percent(f.Change)
}

func percent(change float64) string { return fmt.Sprintf("%+.1f%%", 100*change) }

func (f Finding) interval() string {
	if math.IsInf(f.High, 0) || f.fromNothing() {
		return "unbounded"
	}
	return percent(f.Low) + " to " + percent(f.High)
}

// verdict names the unit where that is one of memory.
func (f Finding) verdict() string {
	if floors[f.Unit] == 0 {
		return string(f.Verdict)
	}
	if f.Regressed() {
		return fmt.Sprintf("ALLOCATES: %s to %s", f.median(f.Before), f.median(f.After))
	}
	words := strings.NewReplacer("faster", "less", "slowdown", "rise").Replace(string(f.Verdict))
	return f.Unit + ": " + words
}

func (r *Report) regressions() []string {
	var lines []string
	for _, f := range r.Findings {
		if f.Regressed() {
			name := r.label(f.Before.ID)
			lines = append(lines, fmt.Sprintf("%s: %s, cost %s (%s)", name, f.verdict(), f.cost(), f.interval()))
		}
	}
	return lines
}

func (r *Report) names(ids []results.ID) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = r.label(id)
	}
	return names
}

func (r *Report) conclusion() string {
	total := r.count(func(Finding) bool { return true })
	if total == 0 {
		return "Cannot tell: the runs have no benchmark in common.\n"
	}
	text := fmt.Sprintf("No regression found in %d compared.", total)
	if n := r.count(Finding.Regressed); n > 0 {
		text = fmt.Sprintf("REGRESSION in %d of %d compared.", n, total)
	} else if r.ExitStatus() != ExitClean {
		text = "Cannot tell."
	}
	if r.cutShort {
		text += " A run did not finish."
	}
	if n := len(r.Vanished); n > 0 {
		text += fmt.Sprintf(" The new run lacks %d of the old one's benchmarks: -removed NAME allows that.", n)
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
	if n := with(Uncounted); n > 0 {
		text += fmt.Sprintf(" Only one run counts the memory of %d: give -benchmem to both.", n)
	}
	return text + fmt.Sprintf("\nA regression is a rise of over %g%% in time, bytes or allocations "+
		"that is significant at %g after Holm's correction.\n", r.MinPercent, r.Alpha)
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
