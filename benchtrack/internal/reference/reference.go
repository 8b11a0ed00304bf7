// Package reference sets benchmarks beside those that measure the machine.
package reference

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/basin/basin/benchtrack/internal/results"
	"github.com/basin/basin/benchtrack/texttable"
)

// Names lists the benchmarks that measure the machine and not the project, each without its "Benchmark".
type Names []string

// Has reports whether a benchmark is one of them, or a sub-benchmark of one.
func (n Names) Has(id results.ID) bool { return slices.Contains(n, id.Base()) }

// Others returns the benchmarks of a set that measure the project.
func (n Names) Others(set *results.Set) []*results.Benchmark {
	return slices.DeleteFunc(slices.Clone(set.Benchmarks), func(b *results.Benchmark) bool { return n.Has(b.ID) })
}

// Find returns the sub-benchmark of a reference that has the most parts of its
// name in common with id, such as a precision. It is nil if the set has none.
func Find(set *results.Set, reference string, id results.ID) *results.Benchmark {
	var best *results.Benchmark
	most, own := -1, id.Parts()
	for _, b := range set.Benchmarks {
		if b.Base() != reference {
			continue
		}
		shared := slices.DeleteFunc(b.Parts(), func(part string) bool { return !slices.Contains(own, part) })
		if len(shared) > most {
			best, most = b, len(shared)
		}
	}
	return best
}

// Speed returns a reference's first rate and its unit, or failing that its calls a second.
func Speed(b *results.Benchmark) (speed float64, unit string) {
	if i := slices.IndexFunc(b.Units, results.IsRate); i >= 0 {
		return b.Median(b.Units[i]), b.Units[i]
	}
	return 1 / b.Median(results.Time), "op/s"
}

// Table shows each benchmark's figures, and its share of the first reference that reports the same rate.
func (n Names) Table(set *results.Set) texttable.Table {
	table := texttable.Table{{"benchmark", "time", "other figures"}}
	if len(n) > 0 {
		table[0] = append(table[0], "limit", "share")
	}
	label := results.Labeller(set.Benchmarks)
	for _, b := range n.Others(set) {
		var figures []string
		for _, unit := range b.Units {
			if unit != results.Time && b.Median(unit) != 0 {
				figures = append(figures, results.Format(b.Median(unit), unit))
			}
		}
		row := []string{label(b.ID), results.Format(b.Median(results.Time), results.Time), strings.Join(figures, ", ")}
		table = append(table, append(row, n.share(set, b)...))
	}
	return table
}

func (n Names) share(set *results.Set, b *results.Benchmark) []string {
	for _, name := range n {
		machine := Find(set, name, b.ID)
		if machine == nil {
			continue
		}
		if speed, unit := Speed(machine); b.Samples[unit] != nil {
			limit := threads(b.ID) * speed
			share := fmt.Sprintf("%.0f%%", 100*b.Median(unit)/limit)
			return []string{results.Format(limit, unit) + " (" + name + ")", share}
		}
	}
	return make([]string, 2*min(1, len(n)))
}

// threads returns the N of a /threads=N in the name, or 1.
func threads(id results.ID) float64 {
	for _, part := range id.Parts() {
		if n, err := strconv.Atoi(strings.TrimPrefix(part, "/threads=")); err == nil && n > 0 {
			return float64(n)
		}
	}
	return 1
}
