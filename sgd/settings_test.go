package sgd

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
)

// A setting changes a small flagship. Its hashes never change.
type setting[T kernels.Float] struct {
	name           string
	single, double string
	apply          func(e *Ensemble[T])
}

func everySetting[T kernels.Float]() []setting[T] {
	type E = Ensemble[T]
	return []setting[T]{
		{"weight decay", "c7e0efafd4902846", "527beb22beae3969", func(e *E) { e.WeightDecay = 0.01 }},
		{"momentum", "3694015e3b9a371a", "42b28945855481fa", func(e *E) { e.Optimizer, e.WeightDecay = Momentum{Beta: 0.9}, 0.01 }},
		{"nesterov", "3ee7db64fdc9bcbb", "a83f62b447f54bf2", func(e *E) { e.Optimizer, e.Rule = Momentum{Beta: 0.9, Nesterov: true}, Minibatch{Size: 3} }},
		{"adam", "51437592bde5bf23", "dd518f8c53c8b3bf", func(e *E) { e.Optimizer, e.WeightDecay = usualAdam, 0.01 }},
		{"cosine", "e545126f65a1e36e", "51e2fd61da59104f", func(e *E) { e.Schedule = Schedule{Rate: 0.1, Warmup: 5, Hold: 9, Tau: 32, Cosine: true} }},
		{"initial scale", "912df84f880bd212", "be283382e6b9cb12", func(e *E) { e.InitScale = 0.3 }},
		{"reshuffling", "9b522b1fb8ddeec5", "65b4ab380659364c", func(e *E) { e.Rule = SGLD{Size: 3, Beta: math.Sqrt, Reshuffle: true} }},
		{"tails", "ca75d397f18fc543", "59750ffc8a8d5059", func(e *E) { e.Rule = Gaussian{M: 256, Tail: 2.5} }},
		{"correlated tails", "aca714a58b051d13", "cc189f5c2220764a", func(e *E) {
			e.Rule = Gaussian{M: 256, Tail: 1, Covariance: everyRule(10)["full"].(Gaussian).Covariance}
		}},
		{"gaussian inputs", "75e31d8fd44bb48a", "47e9d89f1705d9a1", func(e *E) { e.Population = gaussianPair[T]() }},
		{"gaussian population", "43fcaaf8b1ef3812", "ed67565c6dcdef19", func(e *E) {
			risk, err := gaussianPair[T]().Risk(e.Network, e.N)
			must(err)
			e.Objective, e.Network, e.Population, e.N = risk, Network{}, nil, 0
		}},
		{"biases", "b0603cc3635bdf1c", "5403b3ea3036c033", func(e *E) { e.Network = biased(ReLU, Bounded, 4, 2, 1) }},
		{"deep biases", "f8b1e8e13cdce8ca", "92f620872e286451", func(e *E) { e.Network, e.Rule = biased(Tanh, Squared, 4, 3, 2, 1), Minibatch{Size: 5} }},
		{"classes with biases", "2fdc3de670b207c0", "52d83bd562ab1e45", func(e *E) {
			e.Network, e.Optimizer = biased(ReLU, CrossEntropy, 2, 3, 3), usualAdam
			e.Population = randomData[T](e.Network, 20, 1)
		}},
		{"adam with matched noise", "643daab3e8680814", "56209ca09a896a72", func(e *E) {
			e.Optimizer, e.Rule = usualAdam, Gaussian{M: 4, Covariance: Matched{Ridge: 0.01}}
		}},
	}
}

func settingEnsemble[T kernels.Float](s setting[T]) Ensemble[T] {
	e := flagship[T](41) // more noise than the lanes draw at once
	e.N, e.Schedule.Rate = 7, 0.1
	s.apply(&e)
	return e
}

func TestEverySettingKeepsItsBitsOnEveryEngine(t *testing.T) {
	asmtest.EachKernel(t, testSettings[float32], testSettings[float64])
}

func testSettings[T kernels.Float](t *testing.T, path asm.Path) {
	for _, s := range everySetting[T]() {
		e := settingEnsemble(s)
		want := runOn(t, e, 4, 2, path, engine.Products)
		if got, want := asmtest.Hash(want[0].Weights, want[1].Weights), asmtest.ByElement[T](s.single, s.double); got != want {
			t.Errorf("%s: the hash is %s, want %s", s.name, got, want)
		}
		if testing.Short() {
			e.Steps = 2
			want = runOn(t, e, 4, 2, path, engine.Products)
		}
		for _, kind := range kinds(t, e, path)[1:] {
			if kind == engine.BlockLanes { // it pays for whole blocks
				if testing.Short() && path == asm.Generic {
					continue
				}
				e.Steps = 1
				want = runOn(t, e, 4, 2, path, engine.Products)
			}
			sameOutcomes(t, s.name+", "+string(kind), runOn(t, e, 5, 1, path, kind), want[1:])
		}
	}
}

func gaussianPair[T kernels.Float]() Teacher[T] {
	teacher := Pair[T](2, 0.3)
	teacher.GaussianInputs = true
	return teacher
}

func TestInitScaleMultipliesTheStart(t *testing.T) {
	e := flagship[float32](0)
	e.N, e.Box = 1, 0
	for _, draw := range []func([]float32, kernels.Stream){nil, func(w []float32, s kernels.Stream) { kernels.Uniform(w, s, 0) }} {
		e.DrawStart, e.InitScale = draw, 0
		want := run(t, e, 3, 1, nil)
		for d := range want[0].Weights {
			want[0].Weights[d] *= 3
		}
		e.InitScale = 3
		sameOutcomes(t, "the start", run(t, e, 3, 1, nil), want)
	}
}

func TestBiasesStartAtZeroAndEndTheirRows(t *testing.T) {
	n := biased(ReLU, Squared, 4, 1)
	want := append(randomWeights[float64](network(ReLU, Squared, 4, 1), 1), 0)
	asmtest.SameBits(t, "the start", randomWeights[float64](n, 1), want)
	n = biased(ReLU, Squared, 1, 2, 1)
	x := kernels.Matrix[float64]{Rows: 2, Cols: 1, Stride: 1, Data: []float64{1, -1}}
	// 5·relu(x + 2) + 6·relu(3x - 1) + 7
	asmtest.SameBits(t, "the outputs", Predict(n, []float64{1, 2, 3, -1, 5, 6, 7}, x).Data, []float64{34, 12})
}

// With Gaussian inputs, each unit of pair(2) is √2·relu(N(0, 2)), whose variance
// is 2 - 2/π. So f has twice that, and the mean 0.
func TestGaussianInputsHaveTheirExactRisk(t *testing.T) {
	teacher, student := gaussianPair[float64](), network(ReLU, Squared, 4, 1)
	const want = (4 - 4/math.Pi + 0.3*0.3) / 2
	points := replicas(1 << 16)
	risk, err := teacher.Risk(student, points)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the risk", risk.Evaluate(make([]float64, 4), nil), want, 60/float64(points))
	sample := newRisk(t, student, teacher.Sample(points, kernels.Stream{}))
	near(t, "a sample's risk", sample.Evaluate(make([]float64, 4), nil), want, 4.5*3/math.Sqrt(float64(points)))
	odd := quasiNormal[float64](points, 3)
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, mat.NewDense(points, 3, odd.Data), nil)
	if !mat.EqualApprox(&covariance, mat.NewDiagDense(3, []float64{1, 1, 1}), 60/float64(points)) {
		t.Errorf("three inputs have the covariance %v", covariance.RawSymmetric().Data)
	}
}

func TestTailsFollowStudentsDistribution(t *testing.T) {
	n := replicas(200_000)
	for _, freedom := range []float64{0.7, 1, 3, 50} {
		e := Ensemble[float64]{
			Objective: flat(n), Start: make([]float64, n), Schedule: Schedule{Rate: 1}, Steps: 1,
			Rule: Gaussian{M: 16, Covariance: Isotropic(4), Tail: freedom},
		}
		values := run(t, e, 0, 1, nil)[0].Weights
		slices.Sort(values)
		for _, p := range []float64{0.005, 0.05, 0.3, 0.5, 0.8, 0.99} {
			below, _ := slices.BinarySearch(values, distuv.StudentsT{Sigma: 0.5, Nu: freedom}.Quantile(p))
			near(t, fmt.Sprint("the share below a quantile, with ", freedom), float64(below)/float64(n), p, 4.5*math.Sqrt(p*(1-p)/float64(n)))
		}
	}
}

// Example i is the unit vector i with y = 1. From w = 0, a step of a linear network
// therefore moves the weights of just its examples.
func TestReshufflingTakesEachExampleOnceAnEpoch(t *testing.T) {
	const n = 3
	data := newData[float64](n, n, 1)
	for i := range n {
		data.X.Row(i)[i], data.Y.Data[i] = 1, 1
	}
	var rows []int
	e := Ensemble[float64]{
		Objective: newRisk(t, network(ReLU, Squared, n, 1), data), Start: make([]float64, n),
		Rule: Minibatch{Size: 1, Reshuffle: true}, Steps: n * replicas(7200),
		Optimizer: OptimizerFunc[float64](func(int) Update[float64] {
			return func(_ int, _ float64, _, grad []float64) { rows = append(rows, slices.Index(grad, -1)) }
		}),
	}
	run(t, e, 0, 1, nil)
	pairs, epochs := map[[2 * n]int]float64{}, float64(e.Steps/n/2)
	for two := range slices.Chunk(rows, 2*n) {
		for epoch := range slices.Chunk(two, n) {
			if !slices.Equal(slices.Sorted(slices.Values(epoch)), []int{0, 1, 2}) {
				t.Fatalf("an epoch has the rows %v", epoch)
			}
		}
		pairs[[2 * n]int(two)]++
	}
	for orders, count := range pairs {
		near(t, fmt.Sprint("the count of the orders ", orders), count, epochs/36, 4.5*math.Sqrt(epochs/36))
	}
}
