package stagnation

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/internal/option"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// lookAtEveryStep makes a replica's record with no shortcut.
func lookAtEveryStep(t *testing.T, s Study[float32], replica int) Record[float32] {
	t.Helper()
	r := s.newRecord()
	var previous []float32
	squares, since := 0.0, 0
	outcomes, err := s.Ensemble.Run(t.Context(), replica, 1, func(_, step int, w []float32) bool {
		distance := s.Set.Distance(w)
		for i, delta := range s.Delta {
			if distance > delta {
				r.LastExit[i] = step
			} else if s.FirstEntry && r.FirstEntry[i] < 0 {
				r.FirstEntry[i] = step
			}
		}
		if step > 0 {
			squares += math.Pow(Points[float32]{previous}.Distance(w), 2)
		}
		if i := slices.Index(s.TBar, step); i >= 0 {
			r.Distance[i], r.SquaredStep[i] = distance, squares/float64(step-since)
			squares, since = 0, step
		}
		wall := float32(s.Ensemble.Box)
		r.TouchedWall = r.TouchedWall || wall > 0 && (slices.Max(w) == wall || slices.Min(w) == -wall)
		previous = append(previous[:0], w...)
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	if r.Outcome = outcomes[0]; r.Diverged {
		r.LastExit = slices.Repeat([]int{s.Ensemble.Steps}, len(s.Delta))
	}
	return r
}

// smallStudies are quick to run, cross their radii often, and between them fill
// the history more than once, match units, diverge and use a plain Set.
func smallStudies(t *testing.T, steps int) map[string]Study[float32] {
	study := func(n sgd.Network, steps int, change func(s *Study[float32])) Study[float32] {
		teacher := sgd.Teacher[float32]{Network: n, Weights: randomWeights[float32](n, 4), Noise: 0.1}
		s := Study[float32]{
			Ensemble: sgd.Ensemble[float32]{
				Network: n, Population: teacher, N: 8, Start: jitter(teacher.Weights, 0.1, 1), Box: 1.5, Steps: steps,
				Rule: sgd.Gaussian{M: float64(2 * steps)}, Schedule: sgd.Schedule{Rate: 0.3, Hold: steps / 2, Tau: 50, Gamma: 1},
			},
			Set: newMinima(t, n, Geometry{Rho: DefaultRho}, teacher.Weights), FirstEntry: true,
			Delta: []float64{2, 0.3, 0.45, 0.55, 0.7, 1, 1.4, 2.5, 3}, TBar: []int{0, 1, steps / 2, steps - 1, steps},
		}
		change(&s)
		return s
	}
	same := func(*Study[float32]) {}
	small := network(sgd.ReLU, 4, 2, 1)
	return map[string]Study[float32]{
		"enumerated": study(small, steps, same),
		"no entries": study(small, steps/4, func(s *Study[float32]) { s.FirstEntry, s.TBar = false, s.TBar[2:3] }),
		"matched":    study(network(sgd.ReLU, 3, 5, 1), steps/4, func(s *Study[float32]) { s.Ensemble.Start, s.Delta = nil, []float64{1.5, 2, 2.3, 2.6, 3, 3.3, 3.6, 4} }),
		"deep":       study(network(sgd.ReLU, 3, 2, 2, 1), steps/8, same),
		"biases":     study(biased(sgd.ReLU, 4, 2, 1), steps/2, same),
		"tanh":       study(network(sgd.Tanh, 3, 2, 1), steps/4, same),
		"points":     study(small, steps, func(s *Study[float32]) { s.Set = Points[float32]{jitter(s.Ensemble.Start, 0.1, 2)} }),
		"diverging": study(small, steps, func(s *Study[float32]) {
			s.Ensemble.Limit = float64(max(slices.Max(s.Ensemble.Start), -slices.Min(s.Ensemble.Start))) + 0.1
			s.Ensemble.Box = s.Ensemble.Limit + 1e-3
		}),
	}
}

func TestScanAgreesWithLookingAtEveryStep(t *testing.T) {
	steps, count := 800, 17
	if testing.Short() || asm.Best() == asm.Generic {
		steps, count = 32, 4
	}
	for name, s := range smallStudies(t, steps) {
		exits, entries := map[int]bool{}, map[int]bool{}
		records := runStudy(t, s, 3, count)
		for i, got := range records {
			want := lookAtEveryStep(t, s, 3+i)
			for k, square := range want.SquaredStep {
				if math.Abs(got.SquaredStep[k]-square) <= 1e-5*square {
					want.SquaredStep[k] = got.SquaredStep[k]
				}
			}
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("%s, replica %d:\n got %+v\nwant %+v", name, 3+i, got, want)
			}
			for k := range got.FirstEntry {
				exits[got.LastExit[k]], entries[got.FirstEntry[k]] = true, true
			}
		}
		diverged := slices.ContainsFunc(records, func(r Record[float32]) bool { return r.Diverged })
		if diverged != (name == "diverging") || steps > 100 && s.FirstEntry && len(exits)+len(entries) < 10 {
			t.Errorf("%s tests too little: %d different exits, %d entries, divergence %v", name, len(exits), len(entries), diverged)
		}
	}
}

// A seed names these records for good: a change here breaks every stored result.
var golden = map[string]string{
	"biases":     "ad5a6b1e1e3b7233",
	"deep":       "56ad10eb28f5eb4e",
	"diverging":  "1fb1502759cbcf7a",
	"enumerated": "ac5b1088825dbccc",
	"matched":    "112e799555823ede",
	"no entries": "b8807ab87c3291de",
	"points":     "9d5c5095e8c146c6",
	"tanh":       "2e5b158e44323374",
}

func hashRecords(records []Record[float32]) string {
	var values []float64
	for _, r := range records {
		for _, step := range slices.Concat(r.LastExit, r.FirstEntry) {
			values = append(values, float64(step))
		}
		values = slices.Concat(values, r.Distance, r.SquaredStep)
	}
	return asmtest.Hash(values)
}

func TestRecordsKeepTheirBits(t *testing.T) {
	asmtest.EachPath(t, func(t *testing.T, path asm.Path) {
		for name, s := range smallStudies(t, 32) {
			on := kernels.Option(option.MaxPath(path))
			whole := runStudy(t, s, 0, 6, on, kernels.Threads(1))
			shards := slices.Concat(runStudy(t, s, 0, 1, on), runStudy(t, s, 1, 5, on, kernels.Threads(3)))
			if got, split := hashRecords(whole), hashRecords(shards); got != golden[name] || split != got {
				t.Errorf("%q: %q, and in shards %s; want %s", name, got, split, golden[name])
			}
		}
	})
}
