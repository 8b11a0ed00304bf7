// Package suite defines the comparisons of basin with its peers.
package suite

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/klauspost/cpuid/v2"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/cores"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
)

// basin is our own name in a contest.
const basin = "basin"

// Case is one contest, which adds one or more rows to the board.
type Case struct {
	Name string // the suite, then the case's parameters, joined by slashes
	run  func(*session) error
}

// Cases lists every comparison. The seed chooses the random shapes.
func Cases(seed uint64) []Case {
	return slices.Concat(
		denseCases(single, seed), denseCases(double, seed),
		peakCases[float32](), peakCases[float64](),
		transposeCases[float32](), transposeCases[float64](),
		threadCases[float32](), threadCases[float64](),
		gonumCases(),
		noiseCases[float32](), noiseCases[float64](),
		sweepCases(append(sweptFamilies[float32](), formatCalls()...), seed), sweepCases(sweptFamilies[float64](), seed),
		goCases(append(drawCalls[float32](), dotCall()...)), goCases(drawCalls[float64]()),
		batchCases[float32](seed), batchCases[float64](seed), commandCases(seed),
		spectralCases(),
		fusedCases(), encoderCases(), decoderCases(), adamCases(), formatCases(),
		sgdCases(), minibatchCases(), classifierCases(), optimizerCases(), stagnationCases(), tableCases(), trainCases(),
	)
}

// Config says where the peers are and how long to time them.
type Config struct {
	Schedule contest.Schedule
	Module   string    // the folder of the bench module, with workers/ and out/bin/
	Peers    string    // the folder of the installed environments
	Fashion  string    // the folder of the Fashion-MNIST files
	Tables   string    // the folder of the public tables, or empty for stand-ins
	Progress io.Writer // gets each row as it is measured
}

type session struct {
	Config
	board   scoreboard.Board
	scratch string // the workers' working folder
	workers map[*peer]startedPeer
	current string // the name of the case in progress

	useAllCores func() // undoes useOneCore
}

// Run measures the cases on one core. A case in which basin fails does not
// stop the others: the board is returned together with the error.
func Run(config Config, cases []Case) (*scoreboard.Board, error) {
	s := &session{Config: config, workers: map[*peer]startedPeer{}, useAllCores: func() {}}
	defer s.close()
	if err := s.open(); err != nil {
		return nil, err
	}
	var failures []error
	for _, c := range cases {
		s.current = c.Name
		if err := c.run(s); err != nil {
			s.problem(err)
			failures = append(failures, fmt.Errorf("%s: %w", c.Name, err))
		}
		runtime.GC() // now, and not during the next case's timing
	}
	return &s.board, errors.Join(failures...)
}

func (s *session) open() (err error) {
	s.board.Setting = []string{
		fmt.Sprintf("%s (family %d, model %d), %d cores, %s; basin's path is %v.",
			cpuid.CPU.BrandName, cpuid.CPU.Family, cpuid.CPU.Model, runtime.NumCPU(), runtime.Version(), kernels.ActiveISA()),
		fmt.Sprintf("Medians of %d interleaved rounds (fewer where calls are long), each warmed up and then timed for at least %v, on one core unless said.",
			s.Schedule.Rounds, s.Schedule.Sample),
	}
	for _, folder := range []*string{&s.Module, &s.Peers, &s.Fashion} {
		if *folder, err = filepath.Abs(*folder); err != nil {
			return err
		}
	}
	if s.scratch, err = os.MkdirTemp("", "basin-peers-"); err != nil {
		return err
	}
	return s.useOneCore()
}

func (s *session) useOneCore() error {
	release, err := cores.Pin()
	if err != nil {
		return err
	}
	threads := runtime.GOMAXPROCS(1)
	s.useAllCores = func() {
		release()
		runtime.GOMAXPROCS(threads)
		s.useAllCores = func() {}
	}
	return nil
}

func (s *session) close() {
	s.useAllCores()
	for _, started := range s.workers {
		if started.worker != nil {
			started.worker.Stop()
		}
	}
	_ = os.RemoveAll(s.scratch) // nothing depends on it
}

func (s *session) problem(err error) {
	text := fmt.Sprintf("%s: %v", s.current, err)
	s.board.Problems = append(s.board.Problems, text)
	fmt.Fprintln(s.Progress, "PROBLEM", text)
}

// field is the entries of a contest, with the peers that could not enter.
type field struct {
	entries []contest.Entry
	missing []string
}

// outcome is a field after its contest.
type outcome struct {
	contest.Results
	missing []string
}

// run holds the contest. A peer's failure costs it its place; one of ours is an error.
func (s *session) run(f field) (outcome, error) {
	results, failures := s.Schedule.Run(f.entries)
	for _, failure := range failures {
		if failure.Entry.Library == basin {
			return outcome{}, failure
		}
		s.problem(failure)
		f.missing = append(f.missing, failure.Entry.Library)
	}
	slices.Sort(f.missing)
	missing := slices.DeleteFunc(slices.Compact(f.missing), func(library string) bool { return len(results.Of(library)) > 0 })
	return outcome{results, missing}, nil
}

// runOnAllCores is run for a field that has no workers in it.
func (s *session) runOnAllCores(f field) (outcome, error) {
	s.useAllCores()
	o, err := s.run(f)
	return o, errors.Join(err, s.useOneCore())
}

// ours returns one of basin's forms.
func (o outcome) ours(form string) *contest.Result { return o.Find(basin, form) }

// against compares a form of basin with the fastest of the peers that eligible accepts.
func (o outcome) against(form string, eligible func(*contest.Result) bool) scoreboard.Row {
	rivals := o.Where(func(r *contest.Result) bool { return r.Library != basin && eligible(r) })
	row := scoreboard.Row{Ours: o.ours(form), Peers: map[string]float64{}, Missing: o.missing}
	row.Theirs = rivals.Where(func(r *contest.Result) bool { return len(r.Rates) > 0 }).Fastest()
	for _, r := range rivals {
		row.Peers[r.Library] = rivals.Of(r.Library).Fastest().Rate()
	}
	return row
}

func anyPeer(*contest.Result) bool { return true }

func (s *session) add(h scoreboard.Heading, name string, row scoreboard.Row) {
	row.Case = name
	s.board.Add(h, row)
	fmt.Fprintln(s.Progress, h.Line(row))
}

// addContest holds the contest of a field in which basin has one form, and adds its row.
func (s *session) addContest(f field, h scoreboard.Heading, name string) error {
	o, err := s.run(f)
	if err == nil {
		s.add(h, name, o.against("", anyPeer))
	}
	return err
}

// vectorPaths lists the SIMD paths that this process may use, best first.
func vectorPaths() []kernels.ISA {
	return slices.DeleteFunc([]kernels.ISA{kernels.AVX512, kernels.AVX2, kernels.NEON},
		func(isa kernels.ISA) bool { return kernels.ActiveISA(kernels.MaxISA(isa)) != isa })
}

var oneThread = kernels.Threads(1)
