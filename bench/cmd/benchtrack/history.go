package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/basin/basin/bench/internal/history"
	"github.com/basin/basin/bench/internal/runner"
	"github.com/basin/basin/bench/internal/texttable"
)

func historyFlag(flags *flag.FlagSet) *string {
	return flags.String("history", "history", "the `folder` of recorded runs")
}

func record(flags *flag.FlagSet) func(context.Context) error {
	m := measurementFlags(flags, 10)
	folder := historyFlag(flags)
	revision := flags.String("rev", "", "the `revision` to record (default the working tree)")
	return func(ctx context.Context) error {
		repository, err := runner.FindRepository(".")
		if err != nil {
			return err
		}
		commit, err := repository.Describe(ctx, *revision)
		if err != nil {
			return err
		}
		// A folder that cannot be made should be known before minutes of measuring.
		if err := os.MkdirAll(*folder, 0o755); err != nil {
			return err
		}
		output, _, err := m.withLimits(ctx, *revision)
		if err != nil {
			return err
		}
		file, err := history.Record(*folder, commit, time.Now(), output)
		if err == nil {
			fmt.Println(file)
		}
		return err
	}
}

func report(flags *flag.FlagSet) func(context.Context) error {
	folder := historyFlag(flags)
	out := flags.String("out", "", "the `file` to write (default index.html in the history)")
	return func(context.Context) error {
		runs, warnings, loadErr := history.Load(*folder)
		for _, warning := range warnings {
			fmt.Fprintln(os.Stderr, "warning:", texttable.Printable(warning))
		}
		if os.IsNotExist(loadErr) {
			return fmt.Errorf("there is no history in %s yet: make bench-record starts one", *folder)
		} else if loadErr != nil && !errors.Is(loadErr, history.ErrIncomplete) {
			return loadErr
		}
		var page bytes.Buffer
		if err := history.WritePage(&page, runs, warnings); err != nil {
			return err
		}
		file := cmp.Or(*out, filepath.Join(*folder, "index.html"))
		if err := os.WriteFile(file, page.Bytes(), 0o644); err != nil {
			return err
		}
		fmt.Println(file)
		return loadErr // the page shows the runs that could be read
	}
}
