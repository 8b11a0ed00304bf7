// Peers measures basin beside other libraries and writes the ratios
// to peers.md and peers.svg. "make peers" installs the libraries and runs it.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/bench/internal/suite"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
}

func run() error {
	config := suite.Config{Progress: os.Stderr}
	pattern := flag.String("run", "", "measure the cases whose names match this `regexp`")
	list := flag.Bool("list", false, "print the names of the cases and stop")
	seed := flag.Uint64("seed", 1, "seed of the random shapes")
	out := flag.String("out", "out", "`folder` for peers.md and peers.svg")
	flag.IntVar(&config.Schedule.Rounds, "rounds", 11, "interleaved rounds for each case")
	flag.DurationVar(&config.Schedule.Sample, "sample", contest.LeastSample, "how long a library is warmed up, and then timed, in each round")
	flag.StringVar(&config.Module, "module", ".", "`folder` of the bench module")
	flag.StringVar(&config.Peers, "peers", cmp.Or(os.Getenv("BASIN_PEERS"), ".peers"), "`folder` of the installed peers")
	flag.StringVar(&config.Fashion, "fashion", "/usr/share/datasets/fashion-mnist", "`folder` of the gzipped Fashion-MNIST files")
	flag.StringVar(&config.Tables, "tables", "", "`folder` of penguins.csv, wdbc.data and winequality-red.csv, in place of random tables of their sizes")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; choose cases with -run", flag.Arg(0))
	}
	if config.Schedule.Rounds < 1 || config.Schedule.Sample <= 0 {
		return errors.New("-rounds and -sample must be positive")
	}
	if config.Schedule.Sample < contest.LeastSample {
		fmt.Fprintf(os.Stderr, "peers: -sample is raised to %v, since shorter turns suffer from the library before\n", contest.LeastSample)
		config.Schedule.Sample = contest.LeastSample
	}
	cases, err := matching(suite.Cases(*seed), *pattern)
	if err != nil {
		return err
	}
	if *list {
		for _, c := range cases {
			fmt.Println(c.Name)
		}
		return nil
	}
	if err := os.MkdirAll(*out, 0o755); err != nil {
		return err
	}
	board, err := suite.Run(config, cases)
	if board == nil {
		return err
	}
	board.Setting = append(board.Setting, fmt.Sprintf("Random shapes are from seed %d.", *seed))
	return errors.Join(err, report(board, *out))
}

func matching(cases []suite.Case, pattern string) ([]suite.Case, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	cases = slices.DeleteFunc(cases, func(c suite.Case) bool { return !wanted.MatchString(c.Name) })
	if len(cases) == 0 {
		return nil, fmt.Errorf("no case matches %q; -list names them", pattern)
	}
	return cases, nil
}

func report(board *scoreboard.Board, folder string) error {
	const chart = "peers.svg"
	tables := filepath.Join(folder, "peers.md")
	fmt.Printf("\n%s\n", strings.Join(board.Worst(5), "\n"))
	fmt.Printf("\n%s\nThe tables and the chart: %s\n", board.Summary().Text(), tables)
	return errors.Join(os.WriteFile(tables, []byte(board.Markdown(chart)), 0o644), board.SaveChart(filepath.Join(folder, chart)))
}
