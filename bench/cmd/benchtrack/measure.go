package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/basin/basin/bench/internal/limit"
	"github.com/basin/basin/bench/internal/results"
	"github.com/basin/basin/bench/internal/runner"
)

// measurement holds the flags of the commands that run benchmarks.
type measurement struct {
	runner.Plan
}

func measurementFlags(flags *flag.FlagSet, rounds int, sample time.Duration) *measurement {
	m := &measurement{}
	flags.StringVar(&m.Pattern, "bench", ".", "the benchmarks to run, a `pattern` as for go test -bench")
	flags.IntVar(&m.Rounds, "rounds", rounds, "samples of each benchmark")
	flags.DurationVar(&m.Sample, "sample", sample, "length of a sample")
	m.Progress = func(round int) {
		if round%max(1, m.Rounds/5) == 0 {
			fmt.Fprintf(os.Stderr, "round %d of %d\n", round+1, m.Rounds)
		}
	}
	return m
}

// withBinaries builds the benchmarks of each revision ("" is the working tree) and calls use.
func (m *measurement) withBinaries(ctx context.Context, revisions []string, use func([]runner.Binary) error) error {
	if m.Rounds < 1 || m.Sample <= 0 {
		return errors.New("-rounds and -sample must be positive")
	}
	repository, err := runner.FindRepository(".")
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "basin-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // nothing depends on it
	binaries := make([]runner.Binary, len(revisions))
	for i, revision := range revisions {
		if binaries[i], err = repository.Build(ctx, revision, scratch); err != nil {
			return err
		}
	}
	return use(binaries)
}

// withLimits runs the chosen benchmarks of a revision together with those of the machine.
func (m *measurement) withLimits(ctx context.Context, revision string) (output []byte, set *results.Set, err error) {
	plan := m.Plan
	plan.Pattern = limit.Pattern + "|" + m.Pattern
	err = m.withBinaries(ctx, []string{revision}, func(binaries []runner.Binary) (err error) {
		output, err = plan.Repeat(ctx, binaries[0])
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if set, err = results.Read(bytes.NewReader(output), "the run"); err != nil {
		return nil, nil, err
	}
	if !slices.ContainsFunc(set.Benchmarks, func(b *results.Benchmark) bool { return !limit.IsMachine(b.ID) }) {
		return nil, nil, fmt.Errorf("no benchmark of basin matches %q", m.Pattern)
	}
	return output, set, nil
}

func show(flags *flag.FlagSet) func(context.Context) error {
	m := measurementFlags(flags, 5, 30*time.Millisecond)
	return func(ctx context.Context) error {
		_, set, err := m.withLimits(ctx, "")
		if err == nil {
			fmt.Printf("%s, %s, best path %s; medians of %d\n\n%s",
				set.Setting("cpu"), set.Setting("go"), set.Setting("isa"), m.Rounds, limit.Table(set).Text())
		}
		return err
	}
}
