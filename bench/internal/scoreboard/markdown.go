package scoreboard

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/basin/basin/benchtrack/texttable"
)

// Summary has a line for each table: its mean, its lowest ratio, and what was not measured.
func (b *Board) Summary() texttable.Table {
	summary := texttable.Table{{"comparison", "cases", "geometric mean", "lowest", "cases under 1", "not measured"}}
	for _, t := range b.tables {
		summary = append(summary, t.summary())
	}
	return summary
}

// Worst has a line for each of the first rows of the tables that are sorted.
func (b *Board) Worst(rows int) (lines []string) {
	for _, t := range b.tables {
		if t.WorstFirst {
			for _, r := range t.rows[:min(rows, len(t.rows))] {
				lines = append(lines, t.Line(r))
			}
		}
	}
	return lines
}

func (t *table) summary() []string {
	lowest, slower, unmeasured := math.Inf(1), 0, 0
	for _, r := range t.rows {
		if !r.measured() {
			unmeasured++
		} else if !r.OutsideMean {
			lowest = min(lowest, r.ratio().Median)
		}
		if r.isSlower() {
			slower++
		}
	}
	_, missing := t.libraries() // so that a win over a thinned field does not read as a full one
	if unmeasured > 0 {
		missing = append(missing, fmt.Sprintf("%d of the cases", unmeasured))
	}
	return []string{
		t.Title, fmt.Sprint(len(t.rows)), number(t.mean()), number(lowest), fmt.Sprint(slower), strings.Join(missing, ", "),
	}
}

// number leaves the cell of an absent ratio empty.
func number(x float64) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return ""
	}
	return fmt.Sprintf("%.2f", x)
}

func (t *table) cells() texttable.Table {
	ran, missing := t.libraries()
	peers := slices.Compact(slices.Sorted(slices.Values(append(ran, missing...))))
	cells := texttable.Table{append([]string{"case", "basin", "rival", "its figure", "ratio", "quartiles"}, peers...)}
	for _, r := range t.rows {
		rival := []string{"missing", "", "", ""}
		if r.measured() {
			ratio := r.ratio()
			rival = []string{r.Theirs.String(), t.Unit.format(r.Theirs.Rate()), number(ratio.Median), number(ratio.Low) + "–" + number(ratio.High)}
		}
		row := slices.Concat([]string{r.Case, t.Unit.format(r.Ours.Rate())}, rival)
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
	fmt.Fprintf(&out, "%s\n![Every ratio](%s)\n", b.Summary().Markdown(), chart)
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
