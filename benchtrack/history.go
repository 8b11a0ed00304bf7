package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/basin/basin/benchtrack/internal/history"
	"github.com/basin/basin/benchtrack/internal/reference"
	"github.com/basin/basin/benchtrack/internal/runner"
	"github.com/basin/basin/benchtrack/texttable"
)

// historyFlag returns a function that finds the history. The default lies outside the working tree.
func historyFlag(flags *flag.FlagSet) func(context.Context) (string, error) {
	folder := flags.String("history", "", "the `folder` of recorded runs (default benchtrack in the .git folder)")
	return func(ctx context.Context) (string, error) {
		if *folder != "" {
			return *folder, nil
		}
		git, err := runner.Git(ctx, "rev-parse", "--git-common-dir")
		return filepath.Join(git, "benchtrack"), err
	}
}

func record(flags *flag.FlagSet) action {
	m, findHistory := measurementFlags(flags, 10), historyFlag(flags)
	m.referenceFlag(flags)
	revision := flags.String("rev", "", "the `revision` to record (default the working tree)")
	return func(ctx context.Context, packages []string, stdout, stderr io.Writer) error {
		commit, err := runner.Describe(ctx, *revision)
		if err != nil {
			return err
		}
		folder, err := findHistory(ctx)
		if err != nil {
			return err
		}
		// A folder that cannot be made should be known before minutes of measuring.
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		output, err := m.measure(ctx, *revision, packages, stderr)
		if err != nil {
			return err
		}
		references := m.references
		if len(references) == 0 {
			references = reference.Names{reference.Loop}
			output += "pkg: benchtrack\n" + m.loop.String()
		}
		file, err := history.Record(folder, commit, time.Now(), references, output)
		if err == nil {
			fmt.Fprintln(stdout, file)
		}
		return err
	}
}

func report(flags *flag.FlagSet) action {
	findHistory := historyFlag(flags)
	out := flags.String("out", "", "the `file` to write (default index.html in the history)")
	return func(ctx context.Context, args []string, stdout, stderr io.Writer) error {
		if len(args) > 0 {
			return fmt.Errorf("unexpected argument %q", args[0])
		}
		folder, err := findHistory(ctx)
		if err != nil {
			return err
		}
		runs, warnings, loadErr := history.Load(folder)
		for _, warning := range warnings {
			fmt.Fprintln(stderr, "warning:", texttable.Printable(warning))
		}
		if os.IsNotExist(loadErr) {
			return fmt.Errorf("there is no history in %s yet: record a run first", folder)
		} else if loadErr != nil && !errors.Is(loadErr, history.ErrIncomplete) {
			return loadErr
		}
		var page bytes.Buffer
		if err := history.WritePage(&page, runs, warnings); err != nil {
			return err
		}
		file := cmp.Or(*out, filepath.Join(folder, "index.html"))
		if err := os.WriteFile(file, page.Bytes(), 0o644); err != nil {
			return err
		}
		fmt.Fprintln(stdout, file)
		return loadErr // the page shows the runs that could be read
	}
}
