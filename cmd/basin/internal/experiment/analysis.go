package experiment

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/settings"
)

// analysis gathers an experiment's section of the report.
type analysis struct {
	ctx     context.Context
	source  Source
	points  []*point
	tallies map[*point]*tally
	err     error // the first failure to read records

	section report.Section
	tables  []*table
	drawn   map[string]int // figures so far, by name
}

// mostAlike caps the figures of one name, of which a large sweep could make hundreds.
const mostAlike = 8

// draw adds a figure. Those that repeat a name are numbered.
func (a *analysis) draw(name, caption string, chart figure.Chart) {
	if a.drawn == nil {
		a.drawn = map[string]int{}
	}
	a.drawn[name]++
	switch nth := a.drawn[name]; {
	case nth == mostAlike+1:
		a.warn("Only the first %d figures named %s are drawn; the tables have every point.", mostAlike, name)
	case nth > mostAlike:
	default:
		if nth > 1 {
			name = fmt.Sprintf("%s-%d", name, nth)
		}
		a.section.Figures = append(a.section.Figures, report.Figure{Name: name, Caption: caption, SVG: chart.SVG()})
	}
}

func (a *analysis) warn(format string, args ...any) {
	a.section.Warnings = append(a.section.Warnings, fmt.Sprintf(format, args...))
}

// divergence counts the replicas that diverged.
type divergence struct{ count, earliest int }

func (d *divergence) add(e ending) {
	if e.Diverged {
		if d.count++; d.count == 1 || e.Steps < d.earliest {
			d.earliest = e.Steps
		}
	}
}

func (a *analysis) warnOfDivergence(p *point, d divergence) {
	if d.count > 0 {
		a.warn("%s%d of %d replicas diverged, the first at step %d. "+
			"They count as outside B, and are left out of means.", lead(p.label()), d.count, p.Replicas, d.earliest)
	}
}

// survivors returns the records of the replicas that did not diverge, and warns of the others.
func survivors[R any](a *analysis, p *point, records []R, end func(R) ending) []R {
	var d divergence
	for _, r := range records {
		d.add(end(r))
	}
	a.warnOfDivergence(p, d)
	return keep(records, func(r R) bool { return !end(r).Diverged })
}

func (p *point) label() string { return p.spec.Label() }

// lead opens a sentence with the name of a point or a curve, if it has one.
func lead(label string) string {
	if label == "" {
		return ""
	}
	return label + ": "
}

// inBrackets closes a phrase with such a name.
func inBrackets(label string) string { return unless(label == "", " ("+label+")") }

// listed joins the parts of a sentence, leaving a long list's tail to the tables.
func listed(parts []string) string { return listedWith("; ", parts) }

func listedWith(separator string, parts []string) string {
	const most = 8
	if len(parts) > most {
		parts = append(parts[:most:most], fmt.Sprintf("and %d more in the tables", len(parts)-most))
	}
	return strings.Join(parts, separator)
}

// table is a tidy table whose leading columns say which point a row belongs to.
type table struct {
	name     string
	columns  []string
	sheet    output.Sheet
	hasCases bool
	swept    []string
}

func (a *analysis) newTable(name string, columns ...string) *table {
	t := &table{name: name, hasCases: a.points[0].spec.Case != ""}
	if t.hasCases {
		t.columns = []string{"case"}
	}
	for _, p := range a.points {
		for _, key := range p.spec.Swept {
			if slices.Contains(t.swept, key) {
				continue
			}
			t.swept = append(t.swept, key)
			if slices.Contains(columns, key) {
				key = "sweep_" + key
			}
			t.columns = append(t.columns, key)
		}
	}
	t.columns = append(t.columns, columns...)
	return t
}

// table starts one of the experiment's CSV files. A column name that ends in ± stands for a value and its limits.
func (a *analysis) table(name string, columns ...string) *table {
	var expanded []string
	for _, column := range columns {
		if stem, ok := strings.CutSuffix(column, "±"); ok {
			expanded = append(expanded, stem, stem+"_low", stem+"_high")
		} else {
			expanded = append(expanded, column)
		}
	}
	t := a.newTable(name, expanded...)
	t.sheet.Add(t.columns...)
	a.tables = append(a.tables, t)
	return t
}

func (t *table) row(p *point, cells ...[]string) { t.sheet.Add(t.line(p, cells...)...) }

// line puts the leading columns before a point's cells.
func (t *table) line(p *point, cells ...[]string) []string {
	var row []string
	if t.hasCases {
		row = append(row, p.spec.Case)
	}
	for _, key := range t.swept {
		row = append(row, settings.Text(p.spec.Values[key]))
	}
	return append(row, slices.Concat(cells...)...)
}

// summarise sets the short table, which is for the terminal and the report, from a function that adds a point's rows.
func (a *analysis) summarise(columns []string, rows func(p *point, add func(cells ...string))) {
	const most = 40
	t := a.newTable("", columns...)
	short := output.Table{Columns: t.columns}
	for _, p := range a.points {
		rows(p, func(cells ...string) { short.Add(t.line(p, cells)...) })
	}
	if len(short.Rows) > most {
		short.Rows = append(short.Rows[:most], []string{fmt.Sprintf("(%d more)", len(short.Rows)-most)})
	}
	a.section.Summary = short
}

func numbers[N int | float64](values ...N) []string {
	cells := make([]string, len(values))
	for i, v := range values {
		cells[i] = output.Number(float64(v))
	}
	return cells
}

// exactly formats a setting with all its digits, so that no two rows look alike.
func exactly(setting float64) []string { return []string{fmt.Sprint(setting)} }
