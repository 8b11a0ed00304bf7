package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/basin/basin/bench/internal/results"
)

// Plan says which benchmarks are sampled and how.
//
// A sample is the fastest of a few short bursts in a process of its own. Other
// work on the machine only ever adds time, and a short burst has a fair chance
// of escaping it. A fresh process turns a lucky layout of memory from bias into noise.
type Plan struct {
	Pattern  string // as for go test -bench
	Rounds   int
	Burst    time.Duration // one call if that is longer
	Progress func(round, rounds int)
}

// Samples is what a plan has measured of some binaries.
type Samples struct {
	plan  Plan
	names []string // of the benchmarks that any side has
	sides []*side
}

// Run takes a sample of every benchmark in each round. The binaries run a
// benchmark back to back, and take turns to go first.
func (p Plan) Run(ctx context.Context, binaries []Binary) (*Samples, error) {
	s := &Samples{plan: p}
	for _, b := range binaries {
		survey, err := b.run(ctx, p.Pattern, "1x", 1)
		if err != nil {
			return nil, err
		}
		// Only running the benchmarks reveals the names of sub-benchmarks.
		side := &side{binary: b, header: survey.header, perCall: map[string]float64{}, lines: map[string][]string{}}
		for _, r := range survey.results {
			side.perCall[r.name] = r.seconds
			if !slices.Contains(s.names, r.name) {
				s.names = append(s.names, r.name)
			}
		}
		s.sides = append(s.sides, side)
	}
	if len(s.names) == 0 {
		return nil, fmt.Errorf("no benchmark matches %q", p.Pattern)
	}
	return s, s.take(ctx, s.names, p.Rounds)
}

// Retake replaces the samples of the named benchmarks. It runs new copies of the
// binaries, since every process of one file shares the memory that holds its code.
func (s *Samples) Retake(ctx context.Context, names []string, rounds int) error {
	for _, side := range s.sides {
		var err error
		if side.binary, err = side.binary.duplicate(); err != nil {
			return err
		}
		for _, name := range names {
			delete(side.lines, name)
		}
	}
	return s.take(ctx, names, rounds)
}

// Output returns the samples of one of the binaries, in the Go benchmark format.
func (s *Samples) Output(binary int) []byte {
	side := s.sides[binary]
	lines := slices.Clone(side.header)
	for _, name := range s.names {
		lines = append(lines, side.lines[name]...)
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}

func (s *Samples) take(ctx context.Context, names []string, rounds int) error {
	order := slices.Clone(s.sides)
	for round := range rounds {
		s.plan.Progress(round, rounds)
		for _, name := range names {
			for _, side := range order {
				if err := side.sample(ctx, name, s.plan.Burst, s.bursts(name)); err != nil {
					return err
				}
			}
		}
		slices.Reverse(order)
	}
	return nil
}

// bursts returns how many make a sample: fewer for long calls, and the same
// number on every side, since the fastest of more is faster.
func (s *Samples) bursts(name string) int {
	for _, side := range s.sides {
		if side.perCall[name] > 3*s.plan.Burst.Seconds() {
			return 3
		}
	}
	return 10
}

// side is one binary's part in a run.
type side struct {
	binary  Binary
	header  []string
	perCall map[string]float64  // a first timing of each benchmark that it has, in seconds
	lines   map[string][]string // the samples of each
}

func (s *side) sample(ctx context.Context, name string, burst time.Duration, count int) error {
	if _, has := s.perCall[name]; !has {
		return nil
	}
	p, err := s.binary.run(ctx, exactly(name), burst.String(), count)
	if err != nil {
		return err
	}
	if len(p.results) != count {
		return fmt.Errorf("%d bursts of Benchmark%s gave %d results", count, name, len(p.results))
	}
	fastest := slices.MinFunc(p.results, func(a, b result) int { return cmp.Compare(a.seconds, b.seconds) })
	s.lines[name] = append(s.lines[name], fastest.line)
	return nil
}

// Binary is a compiled set of benchmarks.
type Binary string

func (b Binary) duplicate() (Binary, error) {
	code, err := os.ReadFile(string(b))
	if err != nil {
		return "", err
	}
	dir, name := filepath.Split(string(b))
	name = filepath.Join(dir, "re-"+name)
	return Binary(name), os.WriteFile(name, code, 0o755)
}

// printout is what one process has printed.
type printout struct {
	header  []string
	results []result
}

type result struct {
	line, name string
	seconds    float64 // NaN if the benchmark reports no time
}

// run sets GOMAXPROCS to 1, which halves the cost of a short process and keeps
// the machine's number of cores out of the names. It leaves out the benchmark of
// the worst pause, of which a burst says nothing.
func (b Binary) run(ctx context.Context, pattern, benchtime string, count int) (printout, error) {
	out, err := output(ctx, "", []string{"GOMAXPROCS=1"}, string(b), "-test.run=^$", "-test.skip=GCPause", "-test.benchmem",
		"-test.bench="+pattern, "-test.benchtime="+benchtime, fmt.Sprint("-test.count=", count))
	if err != nil {
		return printout{}, err
	}
	return parsePrintout(string(out), "the output of -bench "+pattern)
}

// parsePrintout does not trust the exit status, which is 0 when a benchmark fails after its first burst.
func parsePrintout(text, source string) (printout, error) {
	var p printout
	lines, err := results.Lines(text, source)
	if err != nil {
		return p, err
	}
	if !slices.Contains(lines, results.Passed) {
		return p, fmt.Errorf("%s stops before its %s line", source, results.Passed)
	}
	for _, line := range lines {
		switch {
		case strings.HasPrefix(line, "Benchmark"):
			set, err := results.Read(strings.NewReader(line), source)
			if err != nil {
				return p, err
			}
			b := set.Benchmarks[0]
			p.results = append(p.results, result{line, b.Name, b.Median(results.Time)})
		case line != "" && line != results.Passed:
			p.header = append(p.header, line)
		}
	}
	return p, nil
}

// exactly returns the pattern that selects one benchmark, given its name in a result.
func exactly(name string) string {
	return "^Benchmark" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}
