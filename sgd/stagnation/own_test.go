package stagnation

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// student is the flagship with another width, and the descent that the command makes by default.
func student[T kernels.Float](t *testing.T, width, points int) (Study[T], Own[T]) {
	t.Helper()
	s := flagship[T](t)
	s.Set, s.Ensemble.Network = nil, network(sgd.ReLU, 4, width, 1)
	risk, err := sgd.Pair[T](2, 0.3).Risk(s.Ensemble.Network, points)
	if err != nil {
		t.Fatal(err)
	}
	return s, Own[T]{
		Geometry: Geometry{Rho: DefaultRho}, Risk: risk,
		Schedule: sgd.Schedule{Rate: 0.2, Hold: 3000, Tau: 100, Gamma: 1}, Steps: 4000, Tolerance: 1e-3,
	}
}

func smallStudent[T kernels.Float](t *testing.T, width int) (Study[T], Own[T]) {
	t.Helper()
	s, own := student[T](t, width, 32)
	s.Ensemble.N, s.Ensemble.Steps, s.Ensemble.Schedule = 16, 60, sgd.Schedule{Rate: 0.5, Hold: 20, Tau: 5, Gamma: 1}
	s.Delta, s.TBar, s.FirstEntry = []float64{0.2, 0.5, 1}, []int{0, 30, 60}, true
	own.Steps, own.Tolerance = 40, 0.02
	return s, own
}

func runOwn[T kernels.Float](t *testing.T, s Study[T], own Own[T], first, count int, opts ...kernels.Option) ([]Record[T], []OwnMinimum[T]) {
	t.Helper()
	records, minima, err := s.RunOwn(t.Context(), own, first, count, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return records, minima
}

func TestKeptStepsGiveTheRecordsOfASecondRun(t *testing.T) {
	const replicas = 19
	s, own := smallStudent[float32](t, 3)
	s.Ensemble.Box, s.Ensemble.Limit = 0, 1.5 // so that some diverge
	var starts atomic.Int64
	s.Ensemble.DrawStart = func(w []float32, stream kernels.Stream) {
		starts.Add(1)
		sgd.RandomWeights(s.Ensemble.Network, w, stream)
	}
	kept, _ := runOwn(t, s, own, 5, replicas)
	once := starts.Load()
	defer func(most int) { mostTapeBytes = most }(mostTapeBytes)
	mostTapeBytes = 0
	again, _ := runOwn(t, s, own, 5, replicas)
	if fmt.Sprint(kept) != fmt.Sprint(again) || once != replicas || starts.Load() != 3*replicas {
		t.Errorf("after %d and %d starts, the records are\n%v\nand\n%v", once, starts.Load(), kept, again)
	}
}

func TestOwnMinimaAgreeWithTheReference(t *testing.T) {
	if testing.Short() || kernels.ActiveISA() == kernels.Generic {
		t.Skip("too long for -short or the portable path")
	}
	const replicas, referenceReplicas = 32, 192
	for _, want := range []struct {
		width      int
		boxed      bool
		stagnation []float64
		global     float64
	}{
		{2, true, []float64{0.40, 0.92, 0.99, 1}, 1},
		{4, true, []float64{0, 0.43, 0.88, 0.96}, 1},
		{2, false, []float64{0.81, 0.94, 0.96, 0.97}, 0.56},
		{8, false, []float64{0.02, 0.33, 0.74, 0.94}, 0.99},
	} {
		s, own := student[float32](t, want.width, 4096)
		s.Delta, s.TBar = []float64{0.5, 1, 1.5, 2}, []int{10000}
		if !want.boxed {
			s.Ensemble.Box, s.Ensemble.Schedule.Rate, s.Ensemble.Rule = 0, 0.25, sgd.Gaussian{M: 1024}
		}
		agrees := func(what string, hits int, reference float64) {
			pooled := (float64(hits) + reference*referenceReplicas) / (replicas + referenceReplicas)
			near(t, fmt.Sprint(what, " at width ", want.width), float64(hits)/replicas, reference, 4.5*math.Sqrt(pooled*(1-pooled)*(1.0/replicas+1.0/referenceReplicas)))
		}
		records, minima := runOwn(t, s, own, 0, replicas)
		for i, p := range s.Probabilities(records) {
			agrees(fmt.Sprint("stagnation within ", p.Delta), p.Stagnation.Hits, want.stagnation[i])
		}
		agrees("the share that is global", len(slices.DeleteFunc(minima, func(m OwnMinimum[float32]) bool { return m.Risk-0.042173715 >= 1e-3 })), want.global)
	}
}

func TestOwnRecordsAreThoseOfMeasuringEveryStep(t *testing.T) {
	for _, relative := range []bool{false, true} {
		s, own := smallStudent[float64](t, 5)
		own.Relative, own.Geometry.Columns = relative, relative
		if relative {
			s.Delta = []float64{0.05, 0.1, 0.2}
		}
		const first, count = 3, 12
		records, minima := runOwn(t, s, own, first, count)
		finished := 0
		for i, m := range minima {
			want, unit := s.newRecord(), 1.0
			if relative {
				unit = m.Norm
			}
			if _, err := s.Ensemble.Run(t.Context(), first+i, 1, func(_, step int, w []float64) bool {
				distance := m.Distance(w) / unit
				for d, delta := range s.Delta {
					if distance > delta {
						want.LastExit[d] = step
					} else if want.FirstEntry[d] == never {
						want.FirstEntry[d] = step
					}
				}
				if mark := slices.Index(s.TBar, step); mark >= 0 {
					want.Distance[mark] = distance
				}
				return true
			}); err != nil {
				t.Fatal(err)
			}
			if got := records[i]; !slices.Equal(got.LastExit, want.LastExit) || !slices.Equal(got.FirstEntry, want.FirstEntry) || !slices.Equal(got.Distance, want.Distance) {
				t.Errorf("replica %d has the record\n%+v, want\n%+v", first+i, got, want)
			}
			if m.Finished {
				finished++
			}
		}
		if finished == 0 || finished == count {
			t.Errorf("%d descents finished; the test needs both sorts", finished)
		}
	}
}

func TestOwnMinimaDependOnTheReplicaAlone(t *testing.T) {
	s, own := smallStudent[float32](t, 3)
	s.Ensemble.Box, s.Ensemble.Limit = 0, 1.3 // some diverge, at several steps
	describe := func(first, count int, opts ...kernels.Option) (lines []string) {
		records, minima := runOwn(t, s, own, first, count, opts...)
		for i, m := range minima {
			lines = append(lines, fmt.Sprint(records[i], m.Minimum, m.Norm, m.Slope, m.Finished, m.DeadUnits))
			if records[i].Diverged && (m.Finished || m.Weights != nil || records[i].LastExit[2] != s.Ensemble.Steps) {
				t.Errorf("a replica that diverged has %s", lines[i])
			}
		}
		return lines
	}
	want := describe(0, 20)
	for _, isa := range []kernels.ISA{kernels.Generic, kernels.AVX2} {
		if got := append(describe(0, 1, kernels.MaxISA(isa)), describe(1, 19, kernels.MaxISA(isa), kernels.Threads(3))...); !slices.Equal(got, want) {
			t.Errorf("%v gives\n%v, want\n%v", isa, got, want)
		}
	}
}

// The function a·relu(w·x) + b·relu(v·x) on the one example (1, 1), whose minima can be written down.
func TestOwnMinimaOfOneExample(t *testing.T) {
	n := sgd.Network{Widths: []int{1, 2, 1}, Loss: sgd.Squared}
	one := kernels.Matrix[float32]{Rows: 1, Cols: 1, Stride: 1, Data: []float32{1}}
	risk, err := sgd.NewRisk(n, sgd.Data[float32]{X: one, Y: one})
	if err != nil {
		t.Fatal(err)
	}
	descend := func(box, rate float64) OwnMinimum[float32] {
		s := Study[float32]{Ensemble: sgd.Ensemble[float32]{
			Objective: risk, Start: []float32{0.5, -0.25, 0.5, 0}, Box: box, Rule: sgd.Gaussian{M: 1}, Schedule: sgd.Schedule{Rate: 1},
		}}
		_, minima := runOwn(t, s, Own[float32]{Risk: risk, Schedule: sgd.Schedule{Rate: rate}, Steps: 200, Tolerance: 1e-3}, 0, 1)
		return minima[0]
	}
	free, walled := descend(0, 0.1), descend(0.75, 0.1)
	near(t, "the distance to (1, −¼, 1, 0)", Points[float32]{{1, -0.25, 1, 0}}.Distance(free.Weights), 0, 1e-5)
	near(t, "the norm", free.Norm, 2.25, 1e-5)
	near(t, "the gradient on the wall", walled.GradientNorm, (1-0.75*0.75)*0.75*math.Sqrt2, 1e-6)
	if !free.Finished || !walled.Finished || free.DeadUnits != 1 {
		t.Errorf("got %+v, and on the wall %+v", free, walled)
	}
	for _, rate := range []float64{1e-12, 1e-3, 1.2} { // lost in rounding; too slow; bouncing
		if m := descend(0, rate); m.Finished {
			t.Errorf("a descent at the rate %v has finished: %+v", rate, m)
		}
	}
}

func TestOwnMistakesAreNamed(t *testing.T) {
	for mention, spoil := range map[string]func(*Study[float32], *Own[float32]){
		"takes no Set":                           func(s *Study[float32], _ *Own[float32]) { s.Set = Points[float32]{} },
		"TBar":                                   func(s *Study[float32], _ *Own[float32]) { s.TBar = []int{-1} },
		"need a Risk":                            func(_ *Study[float32], o *Own[float32]) { o.Risk = nil },
		"the ensemble 15":                        func(s *Study[float32], _ *Own[float32]) { s.Ensemble.Network.Widths = []int{4, 3, 1} },
		"trains {Widths:[4 2 1] Activation:tanh": func(s *Study[float32], _ *Own[float32]) { s.Ensemble.Network.Activation = sgd.Tanh },
		"trains {Widths:[4 1 1 1 1 1 1 1]": func(s *Study[float32], _ *Own[float32]) {
			deep, err := sgd.Pair[float32](2, 0).Risk(network(sgd.ReLU, 4, 1, 1, 1, 1, 1, 1, 1), 4)
			if err != nil {
				t.Fatal(err)
			}
			s.Ensemble = sgd.Ensemble[float32]{Objective: deep, Rule: s.Ensemble.Rule, Steps: s.Ensemble.Steps}
		},
		"neither NewRisk": func(_ *Study[float32], o *Own[float32]) { o.Risk = new(sgd.Risk[float32]) },
		"rate is 0":       func(_ *Study[float32], o *Own[float32]) { o.Schedule = sgd.Schedule{} },
		"last tenth":      func(_ *Study[float32], o *Own[float32]) { o.Schedule = sgd.Schedule{Rate: 1, Tau: 30, Cosine: true} },
		"Steps is 0":      func(_ *Study[float32], o *Own[float32]) { o.Steps = 0 },
		"Tolerance":       func(_ *Study[float32], o *Own[float32]) { o.Tolerance = 0 },
		"in the descent":  func(_ *Study[float32], o *Own[float32]) { o.Schedule.Rate = -1 },
		"Rho":             func(_ *Study[float32], o *Own[float32]) { o.Geometry.Rho = -1 },
	} {
		s, own := smallStudent[float32](t, 2)
		spoil(&s, &own)
		if _, _, err := s.RunOwn(t.Context(), own, 0, 1); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("the error is %v, want it to mention %q", err, mention)
		}
	}
}
