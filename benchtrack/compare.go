package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/basin/basin/benchtrack/internal/gate"
	"github.com/basin/basin/benchtrack/internal/results"
	"github.com/basin/basin/benchtrack/internal/runner"
)

// sampleFiles names the two sides of a comparison.
var sampleFiles = [2]string{"old.txt", "new.txt"}

func compare(flags *flag.FlagSet) action {
	m, j := measurementFlags(flags, 15), judgementFlags(flags)
	base := flags.String("base", "", "the `revision` to compare with")
	revision := flags.String("rev", "", "the `revision` under test (default the working tree)")
	out := flags.String("out", "", "a `folder` in which to keep the samples, as old.txt and new.txt")
	return func(ctx context.Context, packages []string, stdout, stderr io.Writer) error {
		if *base == "" {
			return errors.New("name the revision to compare with: -base main, or BASE=main for make")
		}
		if err := errors.Join(j.Validate(), clearSamples(*out)); err != nil {
			return err
		}
		return m.survey(ctx, []string{*base, *revision}, packages, stderr, func(samples *runner.Samples) error {
			c := comparison{j.Policy, samples, rand.Text()}
			report, err := c.confirm(ctx, m.rounds, stderr)
			if err != nil {
				return err
			}
			if err := c.save(*out); err != nil {
				return err
			}
			return j.pronounce(report, stdout)
		})
	}
}

// clearSamples keeps the samples of the last run from passing for those of one that fails.
func clearSamples(folder string) error {
	if folder == "" {
		return nil
	}
	for _, name := range sampleFiles {
		if err := os.Remove(filepath.Join(folder, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.MkdirAll(folder, 0o755)
}

// comparison is the samples of two revisions, taken in pairs.
type comparison struct {
	policy  gate.Policy
	samples *runner.Samples
	pairing string
}

func (c comparison) text(side int) string {
	return fmt.Sprintf("%s: %s\n%s", gate.PairingKey, c.pairing, c.samples.Output(side))
}

func (c comparison) save(folder string) error {
	if folder == "" {
		return nil
	}
	return errors.Join(
		os.WriteFile(filepath.Join(folder, sampleFiles[0]), []byte(c.text(0)), 0o644),
		os.WriteFile(filepath.Join(folder, sampleFiles[1]), []byte(c.text(1)), 0o644))
}

// judge measures some benchmarks, and judges all.
func (c comparison) judge(ctx context.Context, ids []results.ID, rounds int) (*gate.Report, error) {
	if err := c.samples.Take(ctx, ids, rounds); err != nil {
		return nil, err
	}
	before, beforeErr := results.Read(c.text(0), "the old run")
	after, afterErr := results.Read(c.text(1), "the new run")
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, err
	}
	return c.policy.Compare(before, after)
}

// confirm judges every benchmark, and then the suspects afresh, with twice the rounds each time.
func (c comparison) confirm(ctx context.Context, rounds int, stderr io.Writer) (*gate.Report, error) {
	first, err := c.judge(ctx, c.samples.IDs, rounds)
	if err != nil {
		return nil, err
	}
	return gate.Confirm(first, func(suspects []results.ID) (*gate.Report, error) {
		fmt.Fprintf(stderr, "measuring %d of %d afresh\n", len(suspects), len(c.samples.IDs))
		rounds *= 2
		return c.judge(ctx, suspects, rounds)
	})
}
