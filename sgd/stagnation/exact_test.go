package stagnation

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

var replicaFactor = flag.Int("replicas", 1, "multiply the replicas of the Monte Carlo tests by this")

func replicas(n int) int {
	if testing.Short() {
		return n / 100
	}
	return n * *replicaFactor
}

// agrees compares an estimate with a probability at 4.5 standard errors. The
// reference has an error of its own, and one more hit is always allowed, since
// few are far from normal.
func agrees(t *testing.T, what string, got Estimate, want, referenceError float64) {
	t.Helper()
	n := float64(got.Trials)
	near(t, what, got.Value(), want, 4.5*math.Hypot(math.Sqrt(want*(1-want)/n), referenceError)+1/n)
}

func TestQuadraticHasItsExactProbabilities(t *testing.T) {
	s := Study[float64]{
		Ensemble: sgd.Ensemble[float64]{
			Objective: bowl(8), Start: slices.Repeat([]float64{1}, 8),
			Rule: sgd.Gaussian{M: 4}, Schedule: sgd.Schedule{Rate: 0.2, Tau: 10, Gamma: 1}, Steps: 200,
		},
		Set: Points[float64]{make([]float64, 8)}, Delta: []float64{0.25}, TBar: []int{20, 40, 60, 100, 150},
	}
	stagnation := []float64{.009280, .338774, .736259, .977950, .999414}
	reach := []float64{.064528, .569363, .860681, .990071, .999752}
	for i, p := range s.Probabilities(runStudy(t, s, 0, replicas(10_000))) {
		agrees(t, fmt.Sprint("stagnation from ", p.TBar), p.Stagnation, stagnation[i], 0)
		agrees(t, fmt.Sprint("reach at ", p.TBar), p.Reach, reach[i], 0)
		if p.Stay.Trials > 0 {
			agrees(t, fmt.Sprint("stay from ", p.TBar), p.Stay, stagnation[i]/reach[i], 0)
		}
	}
}

func TestTwoWellsHaveTheirExactProbabilities(t *testing.T) {
	s := Study[float64]{
		Ensemble: sgd.Ensemble[float64]{
			Objective: wells{}, Start: []float64{1}, Box: 2,
			Rule: sgd.Gaussian{M: 0.25}, Schedule: sgd.Schedule{Rate: 0.1, Tau: 100, Gamma: 1}, Steps: 1000,
		},
		Set: Points[float64]{{-1}, {1}}, Delta: []float64{0.3}, TBar: []int{50, 100, 200, 400, 800},
	}
	records := runStudy(t, s, 0, replicas(4000))
	for i, p := range s.Probabilities(records) {
		agrees(t, fmt.Sprint("stagnation from ", p.TBar), p.Stagnation, []float64{.126270, .444194, .707478, .819378, .970388}[i], 0)
	}
	wide := Estimate{Trials: len(records)}
	for _, r := range records {
		if math.Abs(r.Weights[0]+1) <= 0.3 {
			wide.Hits++
		}
	}
	agrees(t, "the share of the wide well", wide, .245880, 0)
}

func TestOneUnitsOrbitHasItsExactProbabilities(t *testing.T) {
	n := sgd.Network{Widths: []int{1, 1, 1}, Loss: sgd.Squared}
	one := kernels.Matrix[float32]{Rows: 1, Cols: 1, Stride: 1, Data: []float32{1}}
	risk, err := sgd.NewRisk(n, sgd.Data[float32]{X: one, Y: one})
	if err != nil {
		t.Fatal(err)
	}
	s := Study[float32]{
		Ensemble: sgd.Ensemble[float32]{
			Objective: risk, Start: []float32{.5, .5}, Box: 2,
			Rule: sgd.Gaussian{M: 2}, Schedule: sgd.Schedule{Rate: 0.4, Tau: 10, Gamma: 1}, Steps: 40,
		},
		Set: newMinima(t, n, Geometry{Rho: DefaultRho}, []float32{1, 1}), Delta: []float64{0.3}, TBar: []int{5, 10, 20, 30, 40},
	}
	for i, p := range s.Probabilities(runStudy(t, s, 0, replicas(30_000))) {
		agrees(t, fmt.Sprint("stagnation from ", p.TBar), p.Stagnation, []float64{.1146, .3093, .6459, .8445, .9599}[i], 5e-4/2)
	}
}

// The reference is from 32,768 replicas of two other implementations, to three places.
func TestFlagshipMatchesItsReference(t *testing.T) {
	if testing.Short() || asm.Best() == asm.Generic {
		t.Skip("takes minutes without vectors")
	}
	stagnation := map[float64][]float64{
		0.25: {0, 0, 0, 0, .006, .036, .147},
		0.5:  {0, .001, .038, .184, .399, .532, .671},
		0.75: {0, .097, .367, .594, .761, .830, .882},
		1:    {.016, .379, .659, .809, .898, .931, .952},
		1.5:  {.351, .778, .903, .951, .975, .981, .985},
	}
	reach := []float64{.292, .588, .759, .855, .917, .941, .952}
	referenceError := func(p float64) float64 { return max(math.Sqrt(p*(1-p)/32768), 3e-4) }
	s := flagship[float32](t)
	for _, p := range s.Probabilities(runStudy(t, s, 0, replicas(512))) {
		i := slices.Index(s.TBar, p.TBar)
		want := stagnation[p.Delta][i]
		t.Logf("t̄ %5d, δ %4v: %.4f, reference %.3f", p.TBar, p.Delta, p.Stagnation.Value(), want)
		agrees(t, fmt.Sprintf("stagnation within %v from %d", p.Delta, p.TBar), p.Stagnation, want, referenceError(want))
		if p.Delta == 1 {
			agrees(t, fmt.Sprint("reach at ", p.TBar), p.Reach, reach[i], referenceError(reach[i]))
		}
	}
}

func TestIntervalIsClopperPearson(t *testing.T) {
	// atMost is the binomial distribution function.
	atMost := func(k, n int, p float64) (sum float64) {
		term := math.Exp(float64(n) * math.Log1p(-p))
		for i := range k + 1 {
			sum += term
			term *= float64(n-i) / float64(i+1) * p / (1 - p)
		}
		return sum
	}
	for _, e := range []Estimate{{1, 2}, {3, 10}, {150, 1024}, {100, 1_000_000}, {1, 100_000_000}} {
		low, high := e.Interval()
		near(t, fmt.Sprint("the tail below ", e), 1-atMost(e.Hits-1, e.Trials, low), 0.025, 1e-6)
		near(t, fmt.Sprint("the tail above ", e), atMost(e.Hits, e.Trials, high), 0.025, 1e-6)
	}
	edge := math.Pow(0.025, 1.0/20)
	for e, want := range map[Estimate][2]float64{{0, 20}: {0, 1 - edge}, {20, 20}: {edge, 1}, {}: {0, 1}} {
		low, high := e.Interval()
		near(t, fmt.Sprint("the low end of ", e), low, want[0], 1e-12)
		near(t, fmt.Sprint("the high end of ", e), high, want[1], 1e-12)
	}
	if low, _ := (Estimate{3, 2}).Interval(); !math.IsNaN(low) || !math.IsNaN(Estimate{}.Value()) {
		t.Error("impossible or empty counts give a number")
	}
}

func TestDescendFindsBothWells(t *testing.T) {
	e := sgd.Ensemble[float64]{
		Objective: wells{}, Schedule: sgd.Schedule{Rate: 0.04}, Steps: 500,
		DrawStart: func(w []float64, s kernels.Stream) { w[0] = []float64{-0.6, math.NaN(), 1.1}[s.ID/256] },
	}
	minima, err := Descend(t.Context(), e, 3)
	if err != nil || len(minima) != 2 {
		t.Fatalf("got %v and the error %v", minima, err)
	}
	// The wide well's tail lowers the narrow one.
	for i, at := range []float64{1, -1} {
		near(t, "a minimum", minima[i].Weights[0], at, 1e-4)
		near(t, "its risk", minima[i].Risk, 0.5, 2e-4)
		near(t, "its gradient", minima[i].GradientNorm, 0, 1e-12)
	}
	e.Limit = 0.1
	if _, err := Descend(t.Context(), e, 3); err == nil {
		t.Error("no error though every descent diverged")
	}
}
