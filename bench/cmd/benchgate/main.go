// Benchgate compares two files of Go benchmark output and fails on a regression.
//
//	benchgate [flags] OLD NEW
//
// It exits with 0 if there is none, 1 if there is one, and 2 if the input is unusable.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/basin/basin/bench/internal/gate"
	"github.com/basin/basin/bench/internal/texttable"
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("benchgate", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: benchgate [flags] OLD NEW\n\nOLD and NEW hold the output of go test -bench, plain or with -json.\n"+
			"The exit status is 0 if clean, 1 on a regression and 2 for unusable input, such as a run that failed.")
		flags.PrintDefaults()
	}
	policy := gate.DefaultPolicy
	policy.Flags(flags)
	markdown := flags.Bool("markdown", false, "print Markdown, for a pull request")
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return gate.ExitClean
	case err != nil:
		return gate.ExitUnusable
	case flags.NArg() != 2:
		flags.Usage()
		return gate.ExitUnusable
	}
	report, err := policy.CompareFiles(flags.Arg(0), flags.Arg(1))
	if err != nil {
		fmt.Fprintln(stderr, "benchgate:", texttable.Printable(err.Error()))
		return gate.ExitUnusable
	}
	if _, err := fmt.Fprint(stdout, report.Format(*markdown)); err != nil {
		fmt.Fprintln(stderr, "benchgate:", err)
		return gate.ExitUnusable
	}
	return report.ExitStatus()
}
