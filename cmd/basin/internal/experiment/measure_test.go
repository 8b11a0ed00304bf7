package experiment

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

func mustBeNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

func flagship(t *testing.T, assignments ...string) *problem[float64] {
	t.Helper()
	return newCache[float64](Resources{}).problem(builtin(t, "stagnation", assignments...).points[0])
}

func TestShownTOMLDescribesTheSameExperiment(t *testing.T) {
	for _, name := range Names() {
		plan, err := Builtin(name)
		if err != nil {
			t.Fatal(err)
		}
		shown, err := settings.Parse(plan.TOML())
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if !reflect.DeepEqual(build(t, shown).Manifest, build(t, plan).Manifest) {
			t.Errorf("%s changes when shown and read back", name)
		}
	}
}

func TestCopiesKeepTheFunctionAndTheSpectralProduct(t *testing.T) {
	plain, split := flagship(t, "scale=3"), flagship(t, "scale=3", "copies=5")
	want, got := plain.examples(0).Y.Data, split.examples(0).Y.Data
	mustBeNear(t, "the labels' distance", length(minus(got, want)), 0, 1e-12)
	product, err := split.spectralProduct(split.teacher().Weights)
	if err != nil || split.network.Dim() != 50 {
		t.Fatal(split.network, err)
	}
	mustBeNear(t, "S", product, 3*2*math.Sqrt2, 1e-6)
}

func TestExamplesAndStartAreThoseTheReplicaTrainsFrom(t *testing.T) {
	w := flagship(t, "steps=1", "box=0.3", "init_scale=0.7", "bias=true")
	e, err := w.ensemble(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := e.Run(t.Context(), 7, 1, func(_, step int, weights []float64) bool {
		mustBeNear(t, "the start's distance", length(minus(weights, w.startOf(e, 7))), 0, 0)
		return step > 0
	}); err != nil || !reflect.DeepEqual(e.Data(7), w.examples(7)) {
		t.Errorf("the examples differ, or %v", err)
	}
}

func TestFrankWolfeFindsTheBestCorner(t *testing.T) {
	slope := []float64{3, 0, 0, 0, 4, 0, 0, 2, 0, 1}
	linear := func(w []float64) (float64, []float64) { return dot(slope, w), slope }
	for norm, steepest := range map[string]float64{"rows": math.Sqrt(20), "columns": 5} {
		centre := make([]float64, 10)
		rise := climb(t.Context(), linear, centre, centre, flagship(t, "norm="+norm).groups(), 0.5, 0, 4)
		mustBeNear(t, "the rise by "+norm, rise, 0.5*steepest, 1e-12)
	}
}

func TestWellsAreTheStatedFunction(t *testing.T) {
	stated := func(x float64) float64 { return 1 - math.Exp(-(x+1)*(x+1)/0.5)/2 - math.Exp(-(x-1)*(x-1)/0.045)/2 }
	for _, x := range []float64{-30, -1.4, 0.3, 1.1} {
		gradient := []float64{0}
		mustBeNear(t, "R", twoWells[float64]{0.5, 0.045}.Evaluate([]float64{x}, gradient), stated(x), 1e-14)
		mustBeNear(t, "R′", gradient[0], fd.Derivative(stated, x, &fd.Settings{Formula: fd.Central}), 1e-7)
	}
}

func TestTailMeasuresOnKnownSamples(t *testing.T) {
	// For a constant z, exp(z²/τ²) = 2.
	mustBeNear(t, "the sub-Gaussian norm of a constant", orliczNorm([]float64{2, 2, 2}), 2/math.Sqrt(math.Ln2), 1e-3)
	uniform := kernels.NewMatrix[float64](20000, 3)
	kernels.Uniform(uniform.Data, kernels.Stream{Seed: 1}, 0)
	trace, kurtosis := spreadOf(uniform)
	mustBeNear(t, "the trace", trace, 3.0/12, 0.005)
	mustBeNear(t, "the excess kurtosis", kurtosis, -1.2, 0.03)
}

func TestSegmentsShowConvexityAndCurvature(t *testing.T) {
	var wells sgd.Objective[float64] = twoWells[float64]{0.5, 0.045}
	inside, across := walkSegment(wells, []float64{-1.1}, []float64{-1}), walkSegment(wells, []float64{0}, []float64{-1})
	if !inside.Convex || across.Convex {
		t.Errorf("the well is convex only within 0.5 of its centre: %+v, %+v", inside, across)
	}
	mustBeNear(t, "the curvature at the centre", inside.Fine, 2, 0.01)
}

func TestBallsShowConvexityAndFlatness(t *testing.T) {
	if testing.Short() {
		t.Skip("too long for -short")
	}
	for line, want := range map[string]struct{ isConvex, isFlat bool }{
		"delta=0.1": {true, false}, "delta=1": {false, false}, "delta=0.001": {true, true},
		"delta=0.1 label_noise=100": {true, true},
		// R bends where a unit's incoming weights are scaled down, which a small ρ leaves out.
		"delta=0.25": {false, false}, "delta=0.25 rho=0.01": {true, false},
	} {
		e := builtin(t, "stagnation", append(strings.Fields(line), "points=4096")...)
		a := &analysis{ctx: t.Context(), source: onDemand(e.Jobs)}
		balls := []ballRecord{}
		each(a, e.points[0], convexityJob, func(r []ballRecord) { balls = r })
		if len(balls) != 1 || balls[0].IsConvex != want.isConvex || balls[0].isFlat() != want.isFlat {
			t.Errorf("%s gave %+v, %v", line, balls, a.err)
		}
	}
}

func TestSignedRiskIsASignedMeanOfTheLosses(t *testing.T) {
	w := flagship(t, "n=9")
	data, at := w.examples(3), []float64{0.9, -1.1, 0.1, 0, 0.2, 0, 1.2, -0.8, 1.5, -1.2}
	signed, err := w.signedRisk(3, data)
	if err != nil {
		t.Fatal(err)
	}
	value, gradient := signed(at)
	// It must be the mean loss with the sign turned from some example on.
	outputs, nearest, sum := sgd.Predict(w.network, at, data.X).Data, math.Inf(1), 0.0
	losses := mapped(minus(outputs, data.Y.Data), func(r float64) float64 { return (1 - math.Exp(-r*r/2)) / 9 })
	for _, loss := range losses[:8] {
		sum += loss
		nearest = min(nearest, math.Abs(2*sum-floats.Sum(losses)-value))
	}
	mustBeNear(t, "its distance from such a mean", nearest, 0, 1e-14)
	want := fd.Gradient(nil, func(at []float64) float64 { value, _ := signed(at); return value }, at, &fd.Settings{Formula: fd.Central})
	mustBeNear(t, "the gradient's error", length(minus(gradient, want)), 0, 1e-8)
}

func TestShufflingKeepsEveryRowAndMovesMost(t *testing.T) {
	m := kernels.NewMatrix[float64](100, 2)
	for i := range m.Data {
		m.Data[i] = float64(i / 2)
	}
	shuffled(m)
	seen, unmoved := map[float64]bool{}, 0
	for i := range m.Rows {
		seen[m.At(i, 0)] = m.At(i, 0) == m.At(i, 1)
		unmoved += either(m.At(i, 0) == float64(i), 1, 0)
	}
	if len(seen) != 100 || slices.Contains(slices.Collect(maps.Values(seen)), false) || unmoved > 6 {
		t.Errorf("the rows are now %v", m.Data)
	}
}

func TestOneTrainingServesEveryJobThatIsDue(t *testing.T) {
	p := builtin(t, "optimizers", "steps=20", "points=64", "measure=gap,sharpness").points[0]
	w := newCache[float32](Resources{}).problem(p)
	all, b := optimizerJobs(w), &batch[float32]{problem: w, count: 3}
	all["gap"] = trainedJob(oneRecord, finalGap[float32])
	var final *float32
	for _, name := range []string{replicaJob, batchNoiseJob, finalJob, "gap"} {
		shared, err := all[name].encode(t.Context(), b)
		alone, errAlone := all[name].encode(t.Context(), &batch[float32]{problem: w, count: 3})
		if err != nil || errAlone != nil || !slices.Equal(shared, alone) {
			t.Errorf("%s has other records when it shares its training: %v, %v", name, err, errAlone)
		}
		final = cmp.Or(final, &b.replicas[0].Weights[0])
		if final != &b.replicas[0].Weights[0] {
			t.Errorf("%s trained the replicas again", name)
		}
	}
}

func TestNoiseAloneGivesTheTeachersRisk(t *testing.T) {
	for _, loss := range []string{"bounded", "squared"} {
		w := flagship(t, "teacher=[[[1,0],[0,1]],[[1,0],[0,1],[1,-1]]]", "points=64", "loss="+loss)
		risk, err := w.risk()
		if err != nil {
			t.Fatal(err)
		}
		mustBeNear(t, "the "+loss+" risk", w.noiseRisk(), risk.Evaluate(w.teacher().Weights, nil), 1e-9)
	}
}
