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

// A stagnationRun is the whole command, from its start to its report.
type stagnationRun struct {
	flags           []string
	replicas, steps int
	// verify is given the stagnation at this tbar and delta.
	tbar, delta string
	verify      func(probability float64) error
}

// teacherRun is compared with a run of 32,768 replicas by a separate implementation.
var teacherRun = stagnationRun{replicas: stagnationReplicas, steps: stagnationSteps, tbar: "10000", delta: "1", verify: func(p float64) error {
	const reference = 0.898
	return within([]float64{p}, []float64{reference}, 4.5*math.Sqrt(reference*(1-reference)/stagnationReplicas))
}}

func (r stagnationRun) entry(s *session, build, form string, threads int, path kernels.ISA) contest.Entry {
	once := func() (time.Duration, error) {
		// A fresh folder leaves it nothing to resume.
		out, err := os.MkdirTemp(s.scratch, "run")
		if err != nil {
			return 0, err
		}
		args := []string{"run", "stagnation", "--out", out, "--set", fmt.Sprint("replicas=", r.replicas), "--set", fmt.Sprint("steps=", r.steps)}
		_, elapsed, err := s.runBuild(build, threads, path, append(args, r.flags...)...)
		if err != nil {
			return 0, err
		}
		p, err := r.probability(filepath.Join(out, "stagnation", "probability.csv"))
		if err != nil {
			return 0, err
		}
		return elapsed, r.verify(p)
	}
	entry := commandEntry(form, float64(r.replicas*r.steps), once)
	entry.Library = build
	return entry
}

func (r stagnationRun) probability(file string) (float64, error) {
	table, err := os.Open(file)
	if err != nil {
		return 0, err
	}
	defer table.Close() //nolint:errcheck // it is only read
	rows, err := csv.NewReader(table).ReadAll()
	if err != nil {
		return 0, err
	}
	for _, row := range rows {
		if len(row) > 2 && row[0] == r.tbar && row[1] == r.delta {
			return strconv.ParseFloat(row[2], 64)
		}
	}
	return 0, fmt.Errorf("%s has no row for tbar %s and delta %s", file, r.tbar, r.delta)
}

func runStagnation(s *session) error {
	const name, one, two, avx2 = "basin run stagnation", "on one thread", "on two threads", "on AVX2"
	best := kernels.ActiveISA()
	f := field{entries: []contest.Entry{teacherRun.entry(s, basin, one, 1, best)}}
	if runtime.NumCPU() > 1 {
		f.entries = append(f.entries, teacherRun.entry(s, basin, two, 2, best))
	}
	if best == kernels.AVX512 {
		f.entries = append(f.entries, teacherRun.entry(s, basin, avx2, 1, kernels.AVX2))
	}
	if err := flagship.newTask().enter(s, &f, jax); err != nil {
		return err
	}
	o, err := s.run(f)
	if err != nil {
		return err
	}
	s.add(scoreboard.Heading{Title: "The whole experiment / JAX's bare steps", Unit: replicaSteps}, name, o.against(one, anyPeer))
	if o.ours(two) != nil {
		s.add(sgdOnTwoThreads, name, scoreboard.Row{Ours: o.ours(two), Theirs: o.ours(one)})
	}
	if o.ours(avx2) != nil {
		s.add(sgdOnAVX2, name, scoreboard.Row{Ours: o.ours(avx2), Theirs: o.ours(one)})
	}
	return nil
}
