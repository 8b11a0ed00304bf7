package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/basin/basin/bench/internal/gate"
	"github.com/basin/basin/bench/internal/results"
	"github.com/basin/basin/bench/internal/runner"
)

// sampleFiles names the two sides of a comparison.
var sampleFiles = [2]string{"old.txt", "new.txt"}

func compare(flags *flag.FlagSet) func(context.Context) error {
	m := measurementFlags(flags, 15)
	base := flags.String("base", "", "the `revision` to compare with")
	revision := flags.String("rev", "", "the `revision` under test (default the working tree)")
	out := flags.String("out", "out", "`folder` for the samples, old.txt and new.txt")
	markdown := flags.Bool("markdown", false, "print Markdown, for a pull request")
	policy := gate.DefaultPolicy
	policy.Flags(flags)
	return func(ctx context.Context) error {
		if *base == "" {
			return errors.New("name the revision to compare with: make bench-compare BASE=main")
		}
		if err := errors.Join(policy.Validate(), os.MkdirAll(*out, 0o755)); err != nil {
			return err
		}
		// If this run fails, the samples of the last must not pass for its own.
		for _, name := range sampleFiles {
			if err := os.Remove(filepath.Join(*out, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return m.measure(ctx, []string{*base, *revision}, func(samples *runner.Samples) error {
			c := comparison{policy, samples, rand.Text()}
			report, err := c.confirm(ctx, 2*m.Rounds)
			if err != nil {
				return err
			}
			for side, name := range sampleFiles {
				if err := os.WriteFile(filepath.Join(*out, name), []byte(c.text(side)), 0o644); err != nil {
					return err
				}
			}
			if _, err := fmt.Print(report.Format(*markdown)); err != nil {
				return err
			}
			return exitStatus(report.ExitStatus())
		})
	}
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

func (c comparison) judge() (*gate.Report, error) {
	var sets [2]*results.Set
	for side, name := range sampleFiles {
		var err error
		if sets[side], err = results.Read(strings.NewReader(c.text(side)), name); err != nil {
			return nil, err
		}
	}
	return c.policy.Compare(sets[0], sets[1])
}

// confirm judges the samples, after giving the suspects so many fresh rounds.
func (c comparison) confirm(ctx context.Context, rounds int) (*gate.Report, error) {
	first, err := c.judge()
	if err != nil {
		return nil, err
	}
	return gate.Confirm(first, func(suspects []results.ID) (*gate.Report, error) {
		fmt.Fprintf(os.Stderr, "measuring %d of %d afresh\n", len(suspects), len(first.Findings))
		var names []string
		for _, id := range suspects {
			names = append(names, id.Name)
		}
		if err := c.samples.Retake(ctx, names, rounds); err != nil {
			return nil, err
		}
		return c.judge()
	})
}
