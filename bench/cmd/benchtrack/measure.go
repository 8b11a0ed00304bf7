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

func measurementFlags(flags *flag.FlagSet, rounds int) *measurement {
	m := &measurement{}
	flags.StringVar(&m.Pattern, "bench", ".", "the benchmarks to run, a `pattern` as for go test -bench")
	flags.IntVar(&m.Rounds, "rounds", rounds, "samples of each benchmark")
	flags.DurationVar(&m.Burst, "burst", 300*time.Microsecond, "length of the bursts of which a sample is the fastest")
	m.Progress = func(round, rounds int) {
		if round%max(1, rounds/5) == 0 {
			fmt.Fprintf(os.Stderr, "round %d of %d\n", round+1, rounds)
		}
	}
	return m
}

// measure builds and samples the benchmarks of each revision ("" is the working
// tree). Their binaries last until use returns.
func (m measurement) measure(ctx context.Context, revisions []string, use func(*runner.Samples) error) error {
	if m.Rounds < 1 || m.Burst <= 0 {
		return errors.New("-rounds and -burst must be positive")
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
	samples, err := m.Run(ctx, binaries)
	if err != nil {
		return err
	}
	return use(samples)
}

// withLimits runs the chosen benchmarks of a revision together with those of the machine.
func (m measurement) withLimits(ctx context.Context, revision string) ([]byte, *results.Set, error) {
	chosen := m.Pattern
	m.Pattern = limit.Pattern + "|" + chosen
	var output []byte
	err := m.measure(ctx, []string{revision}, func(samples *runner.Samples) error {
		output = samples.Output(0)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	set, err := results.Read(bytes.NewReader(output), "the run")
	if err != nil {
		return nil, nil, err
	}
	if !slices.ContainsFunc(set.Benchmarks, func(b *results.Benchmark) bool { return !limit.IsMachine(b.ID) }) {
		return nil, nil, fmt.Errorf("no benchmark of basin matches %q", chosen)
	}
	return output, set, nil
}

func show(flags *flag.FlagSet) func(context.Context) error {
	m := measurementFlags(flags, 10)
	return func(ctx context.Context) error {
		_, set, err := m.withLimits(ctx, "")
		if err == nil {
			_, err = fmt.Printf("%s, %s, best path %s; medians of %d\n\n%s",
				set.Setting("cpu"), set.Setting("go"), set.Setting("isa"), m.Rounds, limit.Table(set).Text())
		}
		return err
	}
}
