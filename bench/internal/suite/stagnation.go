package suite

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
)

const stagnationReplicas, stagnationSteps = 1024, 12000

func stagnationCases() []Case { return []Case{{"stagnation/whole", runStagnation}} }

// stagnationEntry is the whole command, from its start to its report.
func (s *session) stagnationEntry(form string, threads int, path kernels.ISA) contest.Entry {
	once := func() (time.Duration, error) {
		// A fresh folder leaves it nothing to resume.
		out, err := os.MkdirTemp(s.scratch, "run")
		if err != nil {
			return 0, err
		}
		_, elapsed, err := s.basinCommand(threads, path, "run", "stagnation", "--out", out,
			"--set", fmt.Sprint("replicas=", stagnationReplicas), "--set", fmt.Sprint("steps=", stagnationSteps))
		if err != nil {
			return 0, err
		}
		return elapsed, verifyStagnation(filepath.Join(out, "stagnation", "probability.csv"))
	}
	return commandEntry(form, stagnationReplicas*stagnationSteps, once)
}

// verifyStagnation compares one cell of the table with a run of 32,768 replicas by a separate implementation.
func verifyStagnation(file string) error {
	const tbar, delta, reference = "10000", "1", 0.898
	table, err := os.Open(file)
	if err != nil {
		return err
	}
	defer table.Close() //nolint:errcheck // it is only read
	rows, err := csv.NewReader(table).ReadAll()
	if err != nil {
		return err
	}
	for _, row := range rows {
		if len(row) > 2 && row[0] == tbar && row[1] == delta {
			p, err := strconv.ParseFloat(row[2], 64)
			if err != nil {
				return err
			}
			return within([]float64{p}, []float64{reference}, 4.5*math.Sqrt(reference*(1-reference)/stagnationReplicas))
		}
	}
	return fmt.Errorf("%s has no row for tbar %s and delta %s", file, tbar, delta)
}

func runStagnation(s *session) error {
	const name, one, two, avx2 = "basin run stagnation", "on one thread", "on two threads", "on AVX2"
	best := kernels.ActiveISA()
	f := field{entries: []contest.Entry{s.stagnationEntry(one, 1, best)}}
	if runtime.NumCPU() > 1 {
		f.entries = append(f.entries, s.stagnationEntry(two, 2, best))
	}
	if best == kernels.AVX512 {
		f.entries = append(f.entries, s.stagnationEntry(avx2, 1, kernels.AVX2))
	}
	if err := flagship.newTask().enter(s, &f, jax); err != nil {
		return err
	}
	o, err := s.run(f)
	if err != nil {
		return err
	}
	s.add(scoreboard.Heading{Title: "The whole experiment / JAX's bare steps", Unit: replicaSteps}, name, 6, o.against(one, anyPeer))
	if o.ours(two) != nil {
		s.add(sgdOnTwoThreads, name, twoThreadGain, scoreboard.Row{Ours: o.ours(two), Theirs: o.ours(one)})
	}
	if o.ours(avx2) != nil {
		s.add(sgdOnAVX2, name, avx2Share, scoreboard.Row{Ours: o.ours(avx2), Theirs: o.ours(one)})
	}
	return nil
}
