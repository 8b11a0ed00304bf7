package scoreboard

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/basin/basin/bench/internal/texttable"
)

// Summary has a line for each table: its mean, its lowest ratio and whether its targets are met.
func (b *Board) Summary() texttable.Table {
	summary := texttable.Table{{"comparison", "cases", "geometric mean", "target", "lowest", "cases under target", "met"}}
	for _, t := range b.tables {
		summary = append(summary, t.summary())
	}
	return summary
}

func (t *table) summary() []string {
	lowest, missed, unmeasured, targeted := math.Inf(1), 0, 0, t.MeanTarget > 0
	for _, r := range t.rows {
		targeted = targeted || r.Target > 0
		if !r.measured() {
			unmeasured++
		} else if !r.OutsideMean {
			lowest = min(lowest, r.ratio().Median)
		}
		if r.missed() {
			missed++
		}
	}
	_, missing := t.libraries()
	verdict := yesWithout(missing)
	switch {
	case missed > 0 || t.mean() < t.MeanTarget:
		verdict = "NO"
	case unmeasured > 0:
		verdict = "not measured"
	case !targeted:
		verdict = ""
	}
	return []string{t.Title, fmt.Sprint(len(t.rows)), number(t.mean()), number(t.MeanTarget), number(lowest), fmt.Sprint(missed), verdict}
}

// number leaves the cell of an absent ratio or target empty.
func number(x float64) string {
	if x == 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		return ""
	}
	return fmt.Sprintf("%.2f", x)
}

func (t *table) cells() texttable.Table {
	ran, missing := t.libraries()
	peers := slices.Compact(slices.Sorted(slices.Values(append(ran, missing...))))
	cells := texttable.Table{append([]string{"case", "basin", "rival", "its figure", "ratio", "quartiles", "target", "met"}, peers...)}
	for _, r := range t.rows {
		rival := []string{"missing", "", "", ""}
		if r.measured() {
			ratio := r.ratio()
			rival = []string{r.Theirs.String(), t.Unit.format(r.Theirs.Rate()), number(ratio.Median), number(ratio.Low) + "–" + number(ratio.High)}
		}
		row := slices.Concat([]string{r.Case, t.Unit.format(r.Ours.Rate())}, rival, []string{number(r.Target), r.verdict()})
		for _, peer := range peers {
			cell := ""
			if rate, ok := r.Peers[peer]; ok {
				cell = t.Unit.format(rate)
			} else if slices.Contains(r.Missing, peer) {
				cell = "missing"
			}
			row = append(row, cell)
		}
		cells = append(cells, row)
	}
	return cells
}

// Markdown returns the whole report, which shows the chart in the named file.
func (b *Board) Markdown(chart string) string {
	var out strings.Builder
	out.WriteString("# basin beside its peers\n\nA ratio is basin's speed over its rival's: above 1, basin is the faster.\n\n")
	fmt.Fprintf(&out, "%s\n![Every ratio beside its target](%s)\n", b.Summary().Markdown(), chart)
	writeList(&out, "Problems", b.Problems)
	writeList(&out, "Setting", b.Setting)
	for _, t := range b.tables {
		fmt.Fprintf(&out, "\n## %s\n\nFigures are in %s.\n\n%s", t.Title, t.Unit.Name, t.cells().Markdown())
	}
	return out.String()
}

func writeList(out *strings.Builder, title string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(out, "\n## %s\n\n", title)
	}
	for _, item := range items {
		fmt.Fprintf(out, "- %s\n", texttable.EscapeMarkdown(item))
	}
}
