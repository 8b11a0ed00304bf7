package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/basin/basin/benchtrack/internal/gate"
	"github.com/basin/basin/benchtrack/internal/results"
)

// judgement holds the flags of the commands that give verdicts.
type judgement struct {
	gate.Policy
	markdown bool
}

func judgementFlags(flags *flag.FlagSet) *judgement {
	j := &judgement{Policy: gate.DefaultPolicy}
	j.Flags(flags)
	flags.BoolVar(&j.markdown, "markdown", false, "print Markdown, for a pull request")
	return j
}

// pronounce prints a report, and returns its exit status as an error.
func (j judgement) pronounce(report *gate.Report, stdout io.Writer) error {
	if _, err := fmt.Fprint(stdout, report.Format(j.markdown)); err != nil {
		return err
	}
	return exitStatus(report.ExitStatus())
}

func gateFiles(flags *flag.FlagSet) action {
	j := judgementFlags(flags)
	return func(_ context.Context, files []string, stdout, _ io.Writer) error {
		if len(files) != 2 {
			return fmt.Errorf("want two files, got %d\nusage: benchtrack gate [flags] OLD NEW", len(files))
		}
		before, beforeErr := results.ReadFile(files[0])
		after, afterErr := results.ReadFile(files[1])
		if err := cmp.Or(j.Validate(), beforeErr, afterErr); err != nil {
			return err
		}
		report, err := j.Compare(before, after)
		if err != nil {
			return err
		}
		return j.pronounce(report, stdout)
	}
}
