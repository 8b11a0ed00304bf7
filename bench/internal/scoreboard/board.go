// Package scoreboard holds measured ratios and writes them as Markdown and as a chart.
package scoreboard

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/basin/basin/bench/internal/contest"
)

// Unit turns a rate, in work a second, into the figure that a table shows.
type Unit struct {
	Name     string
	FromRate func(rate float64) float64
}

// Rate is a unit that counts work a second in multiples of scale.
func Rate(name string, scale float64) Unit {
	return Unit{name, func(rate float64) float64 { return rate / scale }}
}

// Time is a unit that gives the time of one piece of work in multiples of seconds.
func Time(name string, seconds float64) Unit {
	return Unit{name, func(rate float64) float64 { return 1 / rate / seconds }}
}

func (u Unit) format(rate float64) string {
	value := u.FromRate(rate)
	return fmt.Sprintf("%.*f", max(0, 2-int(math.Floor(math.Log10(value)))), value)
}

// Heading describes a table. Rows added under the same title share one.
type Heading struct {
	Title string
	Unit  Unit
	// WorstFirst sorts the rows by their ratios.
	WorstFirst bool
}

// Row is one comparison. A ratio above 1 means that basin is the faster.
type Row struct {
	Case         string
	Ours, Theirs *contest.Result    // Theirs is nil if no rival ran
	OutsideMean  bool               // the row is left out of its table's mean and lowest ratio
	Peers        map[string]float64 // each library's best rate
	Missing      []string           // the libraries that should have run and did not
}

func (r Row) measured() bool { return r.Theirs != nil }

func (r Row) ratio() contest.Ratio { return r.Ours.Over(r.Theirs) }

func (r Row) isSlower() bool { return r.measured() && r.ratio().Median < 1 }

// rank puts a row without a rival before all others.
func (r Row) rank() float64 {
	if !r.measured() {
		return 0
	}
	return r.ratio().Median
}

// Line formats a row for a terminal.
func (h Heading) Line(r Row) string {
	line := fmt.Sprintf("%-46s %-26s %8s %s", h.Title, r.Case, h.Unit.format(r.Ours.Rate()), h.Unit.Name)
	if r.measured() {
		line += fmt.Sprintf("  ratio %5.2f to %s (%s)", r.ratio().Median, r.Theirs.Entry, h.Unit.format(r.Theirs.Rate()))
	}
	return line
}

type table struct {
	Heading
	rows []Row
}

// mean returns the geometric mean of the ratios, NaN if none counts.
func (t *table) mean() float64 {
	var sum, count float64
	for _, r := range t.rows {
		if r.measured() && !r.OutsideMean {
			sum += math.Log(r.ratio().Median)
			count++
		}
	}
	return math.Exp(sum / count)
}

// libraries returns, sorted, the peers that ran in some row and those that were missing from some row.
func (t *table) libraries() (ran, missing []string) {
	for _, r := range t.rows {
		ran = slices.AppendSeq(ran, maps.Keys(r.Peers))
		missing = append(missing, r.Missing...)
	}
	slices.Sort(ran)
	slices.Sort(missing)
	return slices.Compact(ran), slices.Compact(missing)
}

// Board collects the tables of a run.
type Board struct {
	Setting  []string // the machine, the method and each peer's version
	Problems []string // wrong results and cases that could not run

	tables []*table
}

// Add appends a row to the table with h's title.
func (b *Board) Add(h Heading, r Row) {
	i := slices.IndexFunc(b.tables, func(t *table) bool { return t.Title == h.Title })
	if i < 0 {
		i = len(b.tables)
		b.tables = append(b.tables, &table{Heading: h})
	}
	t := b.tables[i]
	t.rows = append(t.rows, r)
	if h.WorstFirst {
		slices.SortStableFunc(t.rows, func(a, b Row) int { return cmp.Compare(a.rank(), b.rank()) })
	}
}
