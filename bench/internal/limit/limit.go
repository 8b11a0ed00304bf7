// Package limit sets basin's benchmarks beside those that measure the machine.
package limit

import (
	"fmt"
	"strconv"

	"golang.org/x/perf/benchunit"

	"github.com/basin/basin/bench/internal/results"
	"github.com/basin/basin/bench/internal/texttable"
)

// The benchmarks of the machine: a loop of FMAs on registers, and a copy within the cache.
const (
	Peak = "Peak"
	Copy = "Copy"

	// Pattern selects them for go test -bench.
	Pattern = "^Benchmark(" + Peak + "|" + Copy + ")$"
)

// Flops is the unit of the peak loop.
const Flops = "GFLOP/s"

// IsMachine reports whether a benchmark measures the machine and not basin.
func IsMachine(id results.ID) bool { return id.Base() == Peak || id.Base() == Copy }

// Find returns the machine's benchmark of the given base name that has the
// precision and the path of id, as far as both name them. It is nil if there is none.
func Find(set *results.Set, base string, id results.ID) *results.Benchmark {
	for _, b := range set.Benchmarks {
		agrees := func(key string) bool { return id.Part(key) == "" || b.Part(key) == "" || b.Part(key) == id.Part(key) }
		if b.Base() == base && agrees("type") && agrees("isa") {
			return b
		}
	}
	return nil
}

// Table shows each benchmark's speed as a share of the limit that binds it.
func Table(set *results.Set) texttable.Table {
	table := texttable.Table{{"benchmark", "time", "", "speed", "limit", "share"}}
	for _, b := range set.Benchmarks {
		if IsMachine(b.ID) {
			continue
		}
		row := []string{b.Name, results.FormatTime(b.Median(results.Time)), ownFigure(b)}
		for _, l := range limits {
			if machine := Find(set, l.benchmark, b.ID); machine != nil && b.Samples[l.unit] != nil {
				speed, limit := b.Median(l.unit)/l.scale, threads(b.ID)*machine.Median(l.unit)/l.scale
				row = append(row, fmt.Sprintf("%.1f %s", speed, l.shown), fmt.Sprintf("%.1f (%s)", limit, l.name),
					fmt.Sprintf("%.0f%%", 100*speed/limit))
				break
			}
		}
		table = append(table, append(row, make([]string, len(table[0])-len(row))...))
	}
	return table
}

func threads(id results.ID) float64 {
	n, err := strconv.Atoi(id.Part("threads"))
	if err != nil {
		return 1
	}
	return float64(n)
}

var limits = []struct {
	benchmark, name, unit, shown string
	scale                        float64
}{
	{Peak, "FMA loop", Flops, Flops, 1},
	{Copy, "copy", "B/s", "GB/s", 1e9},
}

// ownFigure returns the metric by which a benchmark's users know it, if that is not one of the limits'.
func ownFigure(b *results.Benchmark) string {
	if b.Samples["sec/sample"] != nil {
		return fmt.Sprintf("%.3g ns/sample", 1e9*b.Median("sec/sample"))
	}
	if b.Samples["steps/s"] != nil {
		return benchunit.Scale(b.Median("steps/s"), benchunit.Decimal) + " steps/s"
	}
	return ""
}
