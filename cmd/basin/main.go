// Command basin runs the stagnation experiments, trains networks and measures
// the norms of saved weights. Run "basin --help" for its subcommands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/basin/basin/cmd/basin/internal/train"

	"github.com/alecthomas/kong"

	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/store"
)

// commands lists the subcommands. Each has a method Run(context.Context, *console) error.
type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Run     runCommand     `cmd:"" help:"Run experiments, and write their tables, figures and report."`
	List    listCommand    `cmd:"" help:"List the built-in experiments."`
	Show    showCommand    `cmd:"" help:"Print an experiment's settings, as TOML that run accepts."`
	Merge   mergeCommand   `cmd:"" help:"Join the shards of a run, and write its tables, figures and report."`
	Export  exportCommand  `cmd:"" help:"Replay a run's replicas, and write each one's outcome, weights, path and data."`
	Train   trainCommand   `cmd:"" help:"Train one network on a data file, and write its weights and learning curve."`
	Predict predictCommand `cmd:"" help:"Apply a trained network to the rows of a file, and write its predictions."`
	Norms   normsCommand   `cmd:"" help:"Print the norms of the matrices in a file of weights."`
	Info    infoCommand    `cmd:"" help:"Print the version, the CPU, and the kernel path in use and why."`
}

// The exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// execute runs one command line and returns its exit status.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	con := &console{stdout: stdout, stderr: stderr, args: args}
	err := dispatch(ctx, con)
	if err == nil {
		return exitDone
	}
	con.warnf("%v", err)
	if errors.As(err, new(usageError)) {
		return exitUsage
	}
	return exitFailed
}

func dispatch(ctx context.Context, con *console) error {
	helped := false
	parser, err := kong.New(new(commands),
		kong.Name("basin"),
		kong.Description("Fast CPU kernels for neural networks, and experiments on where SGD stagnates. To try it out: basin run --quick"),
		kong.Vars{"version": programVersion()},
		train.Words,
		kong.Writers(con.stdout, con.stderr),
		kong.Exit(func(int) { helped = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
	if err != nil {
		return err
	}
	command, err := parser.Parse(withHelpFlags(con.args))
	switch {
	case helped:
		return nil
	case err != nil:
		return usageError{withAdvice(err)}
	}
	if err := checkISA(); err != nil {
		return usageError{err}
	}
	return command.Run(con)
}

// console is a subcommand's link to the user: results go to stdout, progress and warnings to stderr.
type console struct {
	stdout, stderr io.Writer
	args           []string // the command line, without the program's name

	warning sync.Mutex // work that an interrupt left behind may still warn
}

// warnf prints one line on stderr.
func (c *console) warnf(format string, args ...any) {
	c.warning.Lock()
	defer c.warning.Unlock()
	fmt.Fprintln(c.stderr, "basin:", output.Printable(fmt.Sprintf(format, args...)))
}

// noteKept tells of the copies that package store has made in a folder.
func (c *console) noteKept(dir string, names []string) {
	if len(names) > 0 {
		c.warnf("%s had files that basin cannot tell from edited ones, so it kept them as %s; "+
			"delete those if you do not need them", dir, strings.Join(names, ", "))
	}
}

// unlessStopped says what an interruption or a failed write has left, for work that writes all or nothing.
func unlessStopped(ctx context.Context, work string, err error) error {
	switch {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("%s was interrupted, and nothing was written", work)
	case errors.As(err, new(*store.WriteError)):
		return fmt.Errorf("%w. What was there before is kept", err)
	}
	return err
}

// usageError is a mistake in the command line or the settings, as against a failure of the work.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
