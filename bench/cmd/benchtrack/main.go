// Benchtrack runs basin's benchmarks for the Makefile's bench targets.
//
//	benchtrack show     the speed of each beside the machine's limit
//	benchtrack compare  two revisions, interleaved, through the regression gate
//	benchtrack record   add a run to a history folder
//	benchtrack report   draw that history as an HTML page
//
// It exits with 0 when done, 1 on a regression and 2 on an error. Each command takes -h.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/basin/basin/bench/internal/gate"
)

// A command declares its flags and returns what to do once they are parsed.
type command func(*flag.FlagSet) func(context.Context) error

var commands = map[string]command{"show": show, "compare": compare, "record": record, "report": report}

// exitStatus is the error of a command that has said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func main() {
	// A signal cancels the work, so that the scratch folder is removed.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchtrack:", err)
		os.Exit(gate.ExitUnusable)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) == 0 || commands[args[0]] == nil {
		return errors.New("usage: benchtrack show|compare|record|report [flags]")
	}
	flags := flag.NewFlagSet("benchtrack "+args[0], flag.ExitOnError)
	action := commands[args[0]](flags)
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	return action(ctx)
}
