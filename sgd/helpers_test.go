package sgd

import (
	"math"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
	"github.com/basin/basin/sgd/internal/machine"
	"github.com/basin/basin/sgd/internal/mlp"
	"github.com/basin/basin/sgd/internal/trainer"
)

func network(a Activation, l Loss, widths ...int) Network {
	return Network{Widths: widths, Activation: a, Loss: l}
}

func biased(a Activation, l Loss, widths ...int) Network {
	return Network{Widths: widths, Activation: a, Loss: l, Bias: true}
}

func randomWeights[T kernels.Float](n Network, seed uint64) []T {
	w := make([]T, n.Dim())
	RandomWeights(n, w, kernels.Stream{Seed: seed})
	return w
}

// randomData has NaN between its rows, which nothing may read.
func randomData[T kernels.Float](n Network, rows int, seed uint64) Data[T] {
	matrix := func(cols int, seed uint64) kernels.Matrix[T] {
		m := kernels.Matrix[T]{Rows: rows, Cols: cols, Stride: cols + 1, Data: asmtest.Random[T](seed, rows*(cols+1)-1)}
		for i := cols; i < len(m.Data); i += m.Stride {
			m.Data[i] = T(math.NaN())
		}
		return m
	}
	d := Data[T]{matrix(n.inputs(), seed), matrix(n.targets(), seed+1)}
	if n.Loss == CrossEntropy {
		for i := range rows {
			d.Y.Set(i, 0, T(i*7%n.outputs()))
		}
	}
	for i := 0; i < len(d.Y.Data) && n.Loss == Hinge; i++ {
		d.Y.Data[i] /= max(d.Y.Data[i], -d.Y.Data[i])
	}
	return d
}

func newRisk[T kernels.Float](t testing.TB, n Network, d Data[T], opts ...kernels.Option) *Risk[T] {
	t.Helper()
	risk, err := NewRisk(n, d, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return risk
}

func run[T kernels.Float](t testing.TB, e Ensemble[T], first, count int, observe Observer[T], opts ...kernels.Option) []Outcome[T] {
	t.Helper()
	outcomes, err := e.Run(t.Context(), first, count, observe, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return outcomes
}

func newJob[T kernels.Float](t testing.TB, e Ensemble[T]) *trainer.Job[T] {
	t.Helper()
	job, err := e.job(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return job
}

// kinds lists the engines that Run may give e to.
func kinds[T kernels.Float](t testing.TB, e Ensemble[T], path asm.Path) []engine.Kind {
	return newJob(t, e).Problem.Kinds(path)
}

// runOn uses the given engine, whichever Run would choose.
func runOn[T kernels.Float](t testing.TB, e Ensemble[T], first, count int, path asm.Path, kind engine.Kind) []Outcome[T] {
	t.Helper()
	if kind != engine.Products && asm.Paths[path].LaneTile == 0 {
		t.Skip("the path has no lane kernel")
	}
	plan := engine.Plan{Kind: kind, Lanes: 1, Workers: 1, Machine: machine.Machine{Path: path, Threads: 1}}
	if kind == engine.ReplicaLanes {
		plan.Lanes = asm.Lanes[T](path)
	}
	outcomes, err := runJob(t.Context(), newJob(t, e), plan, first, count, nil)
	if err != nil {
		t.Fatal(err)
	}
	return outcomes
}

func newData[T kernels.Float](n, inputs, targets int) Data[T] {
	return Data[T](mlp.NewExamples[T](n, inputs, targets))
}

func converted[T kernels.Float](values []float64) []T {
	result := make([]T, len(values))
	for i, x := range values {
		result[i] = T(x)
	}
	return result
}

func sameOutcomes[T kernels.Float](t testing.TB, what string, got, want []Outcome[T]) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d outcomes, want %d", what, len(got), len(want))
	}
	for i := range got {
		if got[i].Steps != want[i].Steps || got[i].Diverged != want[i].Diverged {
			t.Fatalf("%s: replica %d ended as %+v, want %+v", what, i, got[i], want[i])
		}
		asmtest.SameBits(t, what, got[i].Weights, want[i].Weights)
	}
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.10g, want %.10g within %.2g", what, got, want, tolerance)
	}
}

// flagship is the 4-2-1 student of the pair teacher.
func flagship[T kernels.Float](steps int) Ensemble[T] {
	teacher := Pair[T](2, 0.3)
	return Ensemble[T]{
		Network: teacher.Network, Population: teacher, N: 512,
		Rule: Gaussian{M: 256}, Schedule: Schedule{Rate: 1, Hold: steps * 2 / 3, Tau: 100, Gamma: 1},
		Steps: steps, Box: 2, Seed: 1,
	}
}

// everyRule has one rule of each kind, for the given number of weights.
func everyRule(dim int) map[string]Rule {
	diagonal, full := make(Diagonal, dim), kernels.NewMatrix[float64](dim, dim)
	for i := range dim {
		diagonal[i] = float64(i % 3)
		for j := range dim {
			full.Set(i, j, 1/float64(1+max(i-j, j-i)))
		}
	}
	return map[string]Rule{
		"descent":   Gaussian{M: math.Inf(1)},
		"isotropic": Gaussian{M: 64, Covariance: Isotropic(2)},
		"diagonal":  Gaussian{M: 64, Covariance: diagonal},
		"full":      Gaussian{M: 64, Covariance: Full(full)},
		"matched":   Gaussian{M: 8, Covariance: Matched{Ridge: 0.01}},
		"minibatch": Minibatch{Size: 13},
		"sgld":      SGLD{Size: 5, Beta: func(rate float64) float64 { return 512 / rate }},
	}
}
