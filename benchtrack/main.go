// Benchtrack finds regressions in the benchmarks of any Go repository, and keeps their history.
// Run it without arguments for its commands. The manual is docs/benchmarks.md in basin's repository.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/basin/basin/benchtrack/internal/gate"
	"github.com/basin/basin/benchtrack/texttable"
)

const usage = `usage:
  benchtrack compare -base REVISION [PACKAGES]  fail if the working tree is slower than a revision
  benchtrack gate OLD NEW                       judge two files of go test -bench output likewise
  benchtrack show [PACKAGES]                    time the benchmarks
  benchtrack record [PACKAGES]                  add a run to the history
  benchtrack report                             draw the history as an HTML page

PACKAGES is ./... unless given. Each command takes -h. The exit status is 0 if everything
was judged and nothing regressed, 1 on a regression, and 2 otherwise.
`

// A command declares its flags and returns what to do once they are parsed.
type command func(*flag.FlagSet) action

type action func(ctx context.Context, args []string, stdout, stderr io.Writer) error

var commands = map[string]command{
	"compare": compare, "gate": gateFiles, "show": show, "record": record, "report": report,
}

// exitStatus is the error of a command that has said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func main() {
	// A signal cancels the work, so that the scratch folder is removed.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 || commands[args[0]] == nil {
		fmt.Fprint(stderr, usage)
		return gate.ExitUnusable
	}
	flags := flag.NewFlagSet("benchtrack "+args[0], flag.ContinueOnError)
	flags.SetOutput(stderr)
	act := commands[args[0]](flags)
	args, err := parseAnywhere(flags, args[1:])
	if errors.Is(err, flag.ErrHelp) {
		return gate.ExitClean
	} else if err != nil {
		return gate.ExitUnusable
	}
	err = act(ctx, args, stdout, stderr)
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	for line := range strings.SplitSeq("benchtrack: "+err.Error(), "\n") {
		fmt.Fprintln(stderr, texttable.Printable(strings.ReplaceAll(line, "\t", "    ")))
	}
	return gate.ExitUnusable
}

// parseAnywhere takes flags after the other arguments too, as go test does, and returns those.
func parseAnywhere(flags *flag.FlagSet, args []string) (others []string, err error) {
	for {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		rest := flags.Args()
		if parsed := len(args) - len(rest); len(rest) == 0 || parsed > 0 && args[parsed-1] == "--" {
			return append(others, rest...), nil
		}
		others, args = append(others, rest[0]), rest[1:]
	}
}
