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
	files, err := parseAnywhere(flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return gate.ExitClean
	case err != nil:
		return gate.ExitUnusable
	case len(files) != 2:
		fmt.Fprintf(stderr, "benchgate: want two files, got %d\n", len(files))
		flags.Usage()
		return gate.ExitUnusable
	}
	report, err := policy.CompareFiles(files[0], files[1])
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

// parseAnywhere takes flags after the files too, as basin does, and returns the files.
func parseAnywhere(flags *flag.FlagSet, args []string) (files []string, err error) {
	for {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		rest := flags.Args()
		if parsed := len(args) - len(rest); len(rest) == 0 || parsed > 0 && args[parsed-1] == "--" {
			return append(files, rest...), nil
		}
		files, args = append(files, rest[0]), rest[1:]
	}
}
