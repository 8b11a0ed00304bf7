package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/perf/benchfmt"

	"github.com/basin/basin/bench/internal/results"
)

// Binary is a compiled set of benchmarks.
type Binary string

func (b Binary) run(ctx context.Context, pattern, benchtime string) ([]byte, error) {
	// A few milliseconds say nothing of the worst pause, so that benchmark is run by hand.
	return output(ctx, "", nil, string(b), "-test.run=^$", "-test.skip=GCPause", "-test.benchmem",
		"-test.bench="+pattern, "-test.benchtime="+benchtime)
}

// Plan says which benchmarks are sampled and how.
type Plan struct {
	Pattern  string // as for go test -bench
	Rounds   int
	Sample   time.Duration
	Progress func(round int)
}

// Repeat runs the benchmarks once in each round and returns their output.
func (p Plan) Repeat(ctx context.Context, b Binary) ([]byte, error) {
	var out transcript
	for round := range p.Rounds {
		p.Progress(round)
		if err := out.sample(ctx, b, p.Pattern, p.Sample); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

// Interleave returns the output of two binaries that ran each benchmark back to
// back in every round. Each sample has a fresh process, so a lucky layout of
// memory is noise and not bias, and the binaries take turns to go first.
func (p Plan) Interleave(ctx context.Context, binaries [2]Binary) ([2][]byte, error) {
	var names [2][]string
	var outs [2]transcript
	for side, b := range binaries {
		var err error
		if names[side], err = b.list(ctx, p.Pattern); err != nil {
			return [2][]byte{}, err
		}
	}
	all := slices.Clone(names[0])
	for _, name := range names[1] {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	if len(all) == 0 {
		return [2][]byte{}, fmt.Errorf("no benchmark matches %q", p.Pattern)
	}
	for round := range p.Rounds {
		p.Progress(round)
		for _, name := range all {
			for _, side := range []int{round % 2, 1 - round%2} {
				if !slices.Contains(names[side], name) {
					continue
				}
				if err := outs[side].sample(ctx, binaries[side], exactly(name), p.Sample); err != nil {
					return [2][]byte{}, err
				}
			}
		}
	}
	return [2][]byte{outs[0].Bytes(), outs[1].Bytes()}, nil
}

// list runs the benchmarks once, since only that reveals the names of sub-benchmarks.
func (b Binary) list(ctx context.Context, pattern string) ([]string, error) {
	out, err := b.run(ctx, pattern, "1x")
	if err != nil {
		return nil, err
	}
	set, err := results.Read(bytes.NewReader(out), string(b))
	if errors.Is(err, results.ErrEmpty) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var names []string
	for _, benchmark := range set.Benchmarks {
		names = append(names, benchmark.Name)
	}
	return names, nil
}

// exactly returns the pattern that selects one benchmark, given its name in a result.
func exactly(name string) string {
	base, parts := benchfmt.Name(name).Parts()
	levels := []string{"Benchmark" + regexp.QuoteMeta(string(base))}
	for _, part := range parts {
		// The one part without a slash is the -N of GOMAXPROCS.
		if level, ok := strings.CutPrefix(string(part), "/"); ok {
			levels = append(levels, regexp.QuoteMeta(level))
		}
	}
	return "^" + strings.Join(levels, "$/^") + "$"
}

// transcript joins the output of many processes, leaving out the header lines that repeat.
type transcript struct {
	bytes.Buffer
	headers []string
}

func (t *transcript) sample(ctx context.Context, b Binary, pattern string, length time.Duration) error {
	out, err := b.run(ctx, pattern, length.String())
	for line := range strings.Lines(string(out)) {
		if !strings.HasPrefix(line, "Benchmark") {
			if line == "PASS\n" || slices.Contains(t.headers, line) {
				continue
			}
			t.headers = append(t.headers, line)
		}
		t.WriteString(line)
	}
	return err
}
