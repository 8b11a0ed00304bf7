package runner

import (
	"bytes"
	"context"
	"fmt"
	"math"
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
	Progress func(round int)
}

// bursts returns how many make a sample: fewer for long calls, and the same
// number on every side, since the fastest of more is faster.
func (p Plan) bursts(name string, sides []*side) int {
	for _, s := range sides {
		if s.perCall[name] > 3*p.Burst.Seconds() {
			return 3
		}
	}
	return 10
}

// Run takes a sample of every benchmark in each round and returns the output of
// each binary. The binaries run a benchmark back to back, and take turns to go first.
func (p Plan) Run(ctx context.Context, binaries []Binary) ([][]byte, error) {
	var names []string
	sides := make([]*side, len(binaries))
	for i, b := range binaries {
		sides[i] = &side{binary: b, perCall: map[string]float64{}}
		err := sides[i].survey(ctx, p.Pattern, func(name string) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("no benchmark matches %q", p.Pattern)
	}
	order := slices.Clone(sides)
	for round := range p.Rounds {
		p.Progress(round)
		for _, name := range names {
			count := p.bursts(name, sides)
			for _, s := range order {
				if err := s.sample(ctx, name, p.Burst, count); err != nil {
					return nil, err
				}
			}
		}
		slices.Reverse(order)
	}
	outputs := make([][]byte, len(sides))
	for i, s := range sides {
		outputs[i] = s.output.Bytes()
	}
	return outputs, nil
}

// side is one binary's part in a run.
type side struct {
	binary  Binary
	perCall map[string]float64 // a first timing of each benchmark that it has, in seconds
	output  bytes.Buffer
}

// survey runs the benchmarks once, since only that reveals the names of
// sub-benchmarks, and keeps the header lines.
func (s *side) survey(ctx context.Context, pattern string, found func(name string)) error {
	lines, err := s.binary.run(ctx, pattern, "1x", 1)
	for _, line := range lines {
		if name, seconds, ok := parseResult(line); ok {
			s.perCall[name] = seconds
			found(name)
		} else if line != "PASS\n" {
			s.output.WriteString(line)
		}
	}
	return err
}

func (s *side) sample(ctx context.Context, name string, burst time.Duration, count int) error {
	if _, has := s.perCall[name]; !has {
		return nil
	}
	lines, err := s.binary.run(ctx, exactly(name), burst.String(), count)
	if err != nil {
		return err
	}
	fastest, least := "", math.Inf(1)
	for _, line := range lines {
		if _, seconds, ok := parseResult(line); ok && seconds < least {
			fastest, least = line, seconds
		}
	}
	s.output.WriteString(fastest)
	return nil
}

func parseResult(line string) (name string, seconds float64, ok bool) {
	set, err := results.Read(strings.NewReader(line), "")
	if err != nil {
		return "", 0, false
	}
	return set.Benchmarks[0].Name, set.Benchmarks[0].Median(results.Time), true
}

// Binary is a compiled set of benchmarks.
type Binary string

// run sets GOMAXPROCS to 1, which halves the cost of a short process and keeps
// the machine's number of cores out of the names. It leaves out the benchmark of
// the worst pause, of which a burst says nothing.
func (b Binary) run(ctx context.Context, pattern, benchtime string, count int) (lines []string, err error) {
	out, err := output(ctx, "", []string{"GOMAXPROCS=1"}, string(b), "-test.run=^$", "-test.skip=GCPause", "-test.benchmem",
		"-test.bench="+pattern, "-test.benchtime="+benchtime, fmt.Sprint("-test.count=", count))
	return slices.Collect(strings.Lines(string(out))), err
}

// exactly returns the pattern that selects one benchmark, given its name in a result.
func exactly(name string) string {
	return "^Benchmark" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}
