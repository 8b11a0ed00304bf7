// Package results reads Go benchmark output into samples.
package results

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchunit"
)

// The units that benchfmt gives to what "go test" prints as ns/op, B/op and allocs/op.
const (
	Time   = "sec/op"
	Bytes  = "B/op"
	Allocs = "allocs/op"
)

// IsRate reports whether a unit is so much a second.
func IsRate(unit string) bool { return strings.HasSuffix(unit, "/s") }

// HistoryKey is the configuration key that opens a file of a history, with the version of its format.
const HistoryKey = "basin-history"

// ID tells apart benchmarks of one name in different packages.
type ID struct{ Package, Name string }

// Benchmark holds every sample of one benchmark.
type Benchmark struct {
	ID
	Units   []string // in the order printed
	Samples map[string][]float64
	Results []*benchfmt.Result // the lines that they come from
}

// Median returns the median of the samples in a unit, NaN if there are none.
func (b *Benchmark) Median(unit string) float64 { return Median(b.Samples[unit]) }

// Median returns the median of values, NaN if there are none.
func Median(values []float64) float64 { return stats.Sample{Xs: values}.Quantile(0.5) }

// Format writes a value with an SI prefix and its unit.
func Format(value float64, unit string) string {
	scaled := benchunit.Scale(value, benchunit.Decimal)
	switch per, isTime := strings.CutPrefix(unit, "sec/"); {
	case unit == Time:
		return scaled + "s"
	case isTime:
		return scaled + "s/" + per
	case value == math.Trunc(value) && value < 1000:
		return fmt.Sprint(value, " ", unit)
	case strings.HasPrefix(unit, "B/"):
		return scaled + unit
	}
	return scaled + " " + unit
}

// Labeller returns a function that names benchmarks, with their package if these have several.
func Labeller(benchmarks []*Benchmark) func(ID) string {
	if slices.ContainsFunc(benchmarks, func(b *Benchmark) bool { return b.Package != benchmarks[0].Package }) {
		return func(id ID) string { return strings.TrimSpace(id.Package + " " + id.Name) }
	}
	return func(id ID) string { return id.Name }
}

// Base returns the name up to its first slash.
func (id ID) Base() string { return string(benchfmt.Name(id.Name).Base()) }

// Parts returns the rest of the name, in pieces that keep their slash.
func (id ID) Parts() (parts []string) {
	_, pieces := benchfmt.Name(id.Name).Parts()
	for _, piece := range pieces {
		parts = append(parts, string(piece))
	}
	return parts
}

// Set is the contents of one file.
type Set struct {
	Benchmarks []*Benchmark        // in order of first appearance
	Config     map[string][]string // the values that each "key: value" line took
	Metadata   benchfmt.UnitMetadataMap
	Warnings   []string    // lines that look like descriptions of units and are not
	Skipped    map[ID]bool // the benchmarks that called b.Skip after their first call
	Finished   bool        // a PASS follows the results of every package

	byID map[ID]*Benchmark
}

// Find returns the benchmark with the given ID, or nil.
func (s *Set) Find(id ID) *Benchmark { return s.byID[id] }

// Setting returns the value of a configuration key; several are joined by " and ".
func (s *Set) Setting(key string) string { return strings.Join(s.Config[key], " and ") }

// ReadFile is [Read] for the named file.
func ReadFile(name string) (*Set, error) {
	text, err := FileText(name)
	if err != nil {
		return nil, err
	}
	return Read(text, name)
}

// Read is [Parse] for output that must hold a result.
func Read(text, name string) (*Set, error) {
	set, err := Parse(text, name)
	if err == nil && len(set.Benchmarks) == 0 {
		return nil, fmt.Errorf("%s: no benchmark results", name)
	}
	return set, err
}

// Parse reads the output of a run, plain or from go test -json. It is an error
// if the run failed, or if a result cannot be read. The name is for messages.
func Parse(text, name string) (*Set, error) {
	lines, err := mendedLines(text, name)
	if err != nil {
		return nil, err
	}
	set := &Set{Config: map[string][]string{}, Skipped: map[ID]bool{}, byID: map[ID]*Benchmark{}}
	reader := benchfmt.NewReader(strings.NewReader(strings.Join(lines, "\n")), name)
	for reader.Scan() {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			if line := lines[record.Line-1]; strings.HasPrefix(line, "Benchmark") {
				return nil, fmt.Errorf("%w, in the result of %s", record, strings.Fields(line)[0])
			}
			set.Warnings = append(set.Warnings, "skipped "+record.Error())
		case *benchfmt.Result:
			if err := set.add(record); err != nil {
				_, line := record.Pos()
				return nil, fmt.Errorf("%s:%d: %w, in the result of Benchmark%s", name, line, err, record.Name)
			}
		}
	}
	if err := reader.Err(); err != nil {
		return nil, err
	}
	set.Metadata, set.Finished = reader.Units(), finished(lines)
	return set, nil
}

func finished(lines []string) bool {
	running := false
	for _, line := range lines {
		if running && strings.HasPrefix(line, "goos:") {
			return false // the next run has begun
		}
		running = strings.HasPrefix(line, "Benchmark") || running && line != Passed
	}
	return !running
}

func (s *Set) add(result *benchfmt.Result) error {
	for _, config := range result.Config {
		if value := strings.TrimSpace(string(config.Value)); !slices.Contains(s.Config[config.Key], value) {
			s.Config[config.Key] = append(s.Config[config.Key], value)
		}
	}
	id := ID{result.GetConfig("pkg"), result.Name.String()}
	if result.Iters == 0 {
		s.Skipped[id] = true
		return nil
	}
	b := s.byID[id]
	first := b == nil
	if first {
		b = &Benchmark{ID: id, Samples: map[string][]float64{}}
		s.byID[id], s.Benchmarks = b, append(s.Benchmarks, b)
	}
	b.Results = append(b.Results, result.Clone())
	timings := len(b.Samples[Time])
	for _, v := range result.Values {
		if v.Unit == "ns/op" { // benchfmt leaves the unit of a zero as it was
			v.Unit = Time
		}
		if slices.Contains([]string{Time, Bytes, Allocs}, v.Unit) && (!(v.Value >= 0) || math.IsInf(v.Value, 0)) {
			return fmt.Errorf("%v %s is not a measurement", v.Value, v.Unit)
		}
		if b.Samples[v.Unit] == nil {
			b.Units = append(b.Units, v.Unit)
		}
		b.Samples[v.Unit] = append(b.Samples[v.Unit], v.Value)
	}
	if timed := len(b.Samples[Time]) > timings; !first && timed != (timings > 0) {
		return errors.New("only some samples have a time in ns/op")
	}
	return nil
}
