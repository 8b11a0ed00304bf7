package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/basin/basin/benchtrack/internal/reference"
	"github.com/basin/basin/benchtrack/internal/results"
	"github.com/basin/basin/benchtrack/internal/runner"
)

// measurement holds the flags of the commands that run benchmarks.
type measurement struct {
	runner.Plan
	rounds     int
	references reference.Names
	loop       strings.Builder // a sample of the reference loop for each round
}

func measurementFlags(flags *flag.FlagSet, rounds int) *measurement {
	m := &measurement{}
	flags.StringVar(&m.Pattern, "bench", ".", "the benchmarks to run, a `pattern` as for go test -bench")
	flags.StringVar(&m.Skip, "skip", "", "the benchmarks to leave out, a `pattern` as for go test -skip")
	flags.IntVar(&m.CPU, "cpu", 1, "the benchmarks' GOMAXPROCS")
	flags.IntVar(&m.rounds, "rounds", rounds, "samples of each benchmark")
	flags.DurationVar(&m.Burst, "burst", 300*time.Microsecond, "least length of a burst; a sample is the fastest")
	return m
}

func (m *measurement) referenceFlag(flags *flag.FlagSet) {
	flags.Func("reference", "the `names` of your own benchmarks of the machine, with commas", func(names string) error {
		for name := range strings.SplitSeq(names, ",") {
			m.references = append(m.references, strings.TrimPrefix(name, "Benchmark"))
		}
		return nil
	})
}

// survey builds and finds the benchmarks of each revision ("" is the working
// tree). Their binaries last until use returns.
func (m *measurement) survey(
	ctx context.Context, revisions, packages []string, stderr io.Writer, use func(*runner.Samples) error,
) error {
	if m.rounds < 1 || m.Burst <= 0 || m.CPU < 1 {
		return errors.New("-rounds, -burst and -cpu must be positive")
	}
	if len(packages) == 0 {
		packages = []string{"./..."}
	}
	scratch, err := os.MkdirTemp("", "benchtrack-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // nothing depends on it
	builds, err := runner.BuildAll(ctx, revisions, packages, scratch)
	if err != nil {
		return err
	}
	plan := m.Plan
	for _, name := range m.references {
		plan.Pattern = "^Benchmark" + regexp.QuoteMeta(name) + "$|" + plan.Pattern
	}
	plan.BeforeRound = func(round, rounds int) {
		if round%max(1, rounds/5) == 0 {
			fmt.Fprintf(stderr, "round %d of %d\n", round+1, rounds)
		}
		m.loop.WriteString(reference.SampleLoop())
	}
	samples, err := plan.Survey(ctx, builds)
	if err != nil {
		return err
	}
	return use(samples)
}

// measure returns the samples of one revision, with those of the references that the user has named.
func (m *measurement) measure(
	ctx context.Context, revision string, packages []string, stderr io.Writer,
) (output string, err error) {
	err = m.survey(ctx, []string{revision}, packages, stderr, func(samples *runner.Samples) error {
		if !slices.ContainsFunc(samples.IDs, func(id results.ID) bool { return !m.references.Has(id) }) {
			return fmt.Errorf("no benchmark but the references matches %q", m.Pattern)
		}
		for _, name := range m.references {
			if !slices.ContainsFunc(samples.IDs, reference.Names{name}.Has) {
				return fmt.Errorf("-reference: there is no Benchmark%s", name)
			}
		}
		err := samples.Take(ctx, samples.IDs, m.rounds)
		output = samples.Output(0)
		return err
	})
	return output, err
}

func show(flags *flag.FlagSet) action {
	m := measurementFlags(flags, 10)
	m.referenceFlag(flags)
	return func(ctx context.Context, packages []string, stdout, stderr io.Writer) error {
		output, err := m.measure(ctx, "", packages, stderr)
		if err != nil {
			return err
		}
		set, err := results.Read(output, "the run")
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(stdout, "%s, %s; medians of %d\n\n%s",
			set.Setting("cpu"), set.Setting("go"), m.rounds, m.references.Table(set).Text())
		return err
	}
}
