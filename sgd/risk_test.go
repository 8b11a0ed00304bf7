package sgd

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

// plainOutput and plainRisk follow the definitions, with the standard library's functions.
func plainOutput(n Network, w, x []float64) []float64 {
	for l, a := range Layers(n, w) {
		if n.Bias {
			x = append(slices.Clip(x), 1)
		}
		next := make([]float64, a.Rows)
		for j := range next {
			for k, weight := range a.Row(j) {
				next[j] += weight * x[k]
			}
			if l < len(n.Widths)-2 {
				next[j] = map[string]float64{"relu": max(next[j], 0), "tanh": math.Tanh(next[j]), "linear": next[j], "cosine": math.Cos(next[j])}[n.Activation.String()]
			}
		}
		x = next
	}
	return x
}

func plainRisk(n Network, w []float64, d Data[float64]) float64 {
	sum := 0.0
	for i := range d.X.Rows {
		f, y, inner := plainOutput(n, w, d.X.Row(i)), d.Y.Row(i), 0.0
		for j := range f {
			switch n.Loss {
			case CrossEntropy:
				inner += math.Exp(f[j] - f[int(y[0])])
			case Hinge:
				inner += max(0, 1-y[j]*f[j])
			default:
				inner += (f[j] - y[j]) * (f[j] - y[j]) / 2
			}
		}
		sum += map[string]float64{
			"bounded": 1 - math.Exp(-inner), "squared": inner, "hinge": inner, "cross-entropy": math.Log(inner), "exponential": math.Exp(-y[0] * f[0]),
		}[n.Loss.String()]
	}
	return sum / float64(d.X.Rows)
}

func checkGradient(t *testing.T, f func(w []float64) float64, w, grad []float64) {
	t.Helper()
	const h = 1e-6
	for d, x := range w {
		moved := slices.Clone(w)
		moved[d] = x + h
		above := f(moved)
		moved[d] = x - h
		near(t, fmt.Sprintf("derivative %d", d), grad[d], (above-f(moved))/(2*h), 1e-8)
	}
}

func everyKindOfNetwork() []Network {
	return []Network{
		network(ReLU, Squared, 3, 1), network(ReLU, Bounded, 4, 2, 1), network(Tanh, Bounded, 3, 4, 2, 1),
		network(ReLU, Squared, 2, 5, 3, 4, 2), network(Tanh, Bounded, 3, 3, 2),
		network(ReLU, CrossEntropy, 3, 6, 4), network(Tanh, CrossEntropy, 2, 3, 3, 2),
		biased(ReLU, Bounded, 4, 2, 1), biased(Tanh, Squared, 3, 4, 2, 2), biased(ReLU, CrossEntropy, 2, 4, 3, 3), biased(ReLU, Squared, 2, 1),
		network(Linear, Squared, 3, 4, 2, 2), biased(Linear, Bounded, 2, 3, 1), network(ReLU, Hinge, 4, 9, 1), biased(Tanh, Hinge, 3, 4, 3),
	}
}

// anyWeights has no zeros.
func anyWeights(n Network, seed uint64) []float64 { return asmtest.Random[float64](seed, n.Dim()) }

func TestRiskAndGradientFollowTheDefinitions(t *testing.T) {
	rows := 300
	if testing.Short() {
		rows = 9
	}
	for _, n := range everyKindOfNetwork() {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			data, w := randomData[float64](n, rows, 5), anyWeights(n, 6)
			risk, grad := newRisk(t, n, data), slices.Repeat([]float64{math.NaN()}, len(w))
			near(t, "the risk", risk.Evaluate(w, grad), plainRisk(n, w, data), 1e-13)
			near(t, "the risk alone", risk.Evaluate(w, nil), plainRisk(n, w, data), 1e-13)
			checkGradient(t, func(w []float64) float64 { return plainRisk(n, w, data) }, w, grad)

			last := Data[float64](data.examples().Slice(rows-1, rows))
			checkGradient(t, func(w []float64) float64 { return plainRisk(n, w, last) }, w, risk.ExampleGradients(w).Row(rows-1))
			for j, f := range plainOutput(n, w, last.X.Data) {
				near(t, "a prediction", Predict(n, w, data.X).At(rows-1, j), f, 1e-14)
			}
			if n.outputs() == 1 {
				output := func(w []float64) float64 { return plainOutput(n, w, last.X.Data)[0] }
				checkGradient(t, output, w, Jacobian(n, w, data.X).Row(rows-1))
			}

			single := make([]float32, len(w))
			value := newRisk(t, n, randomData[float32](n, rows, 5)).Evaluate(converted[float32](w), single)
			near(t, "the risk in float32", value, plainRisk(n, w, data), 2e-6)
			for d, x := range single {
				near(t, "a derivative in float32", float64(x), grad[d], 2e-6)
			}
		})
	}
}

func TestLossesSurviveHugeOutputs(t *testing.T) {
	data := newData[float32](1, 1, 1)
	data.X.Data[0] = 1
	grad := make([]float32, 2)
	if got := newRisk(t, network(ReLU, CrossEntropy, 1, 2), data).Evaluate([]float32{-1000, 1000}, grad); got != 2000 || !slices.Equal(grad, []float32{-1, 1}) {
		t.Errorf("cross-entropy is %v with gradient %v, want 2000 and [-1 1]", got, grad)
	}
	if got := newRisk(t, network(ReLU, Bounded, 1, 1), data).Evaluate([]float32{1e30}, grad[:1]); got != 1 || grad[0] != 0 {
		t.Errorf("the bounded loss is %v with slope %v, want 1 and 0", got, grad[0])
	}
}

func TestPopulationRiskOfFixedWeights(t *testing.T) {
	if testing.Short() {
		t.Skip("needs 65,536 points")
	}
	teacher := Pair[float64](2, 0.3)
	risk, err := teacher.Risk(teacher.Network, 1<<16)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the teacher's risk", risk.Evaluate(teacher.Weights, nil), 0.042173715, 1e-9)
	near(t, "the risk", risk.Evaluate([]float64{.9, -1.1, .1, 0, .2, 0, 1.2, -.8, 1.5, -1.2}, nil), 0.0737713, 1e-5)
}

// Integrating the label noise out must agree with drawing it.
func TestPopulationRiskIsTheLimitOfSamples(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a large sample")
	}
	truth := network(Tanh, Bounded, 6, 3, 2)
	teacher := Teacher[float64]{Network: truth, Weights: randomWeights[float64](truth, 1), Noise: 0.7}
	sample := teacher.Sample(400_000, kernels.Stream{Seed: 2})
	for _, student := range []Network{network(ReLU, Bounded, 6, 4, 2), network(Tanh, Squared, 6, 2, 3, 2)} {
		risk, err := teacher.Risk(student, 5000)
		if err != nil {
			t.Fatal(err)
		}
		w, grad := randomWeights[float64](student, 3), make([]float64, student.Dim())
		near(t, "the risk", risk.Evaluate(w, grad), newRisk(t, student, sample).Evaluate(w, nil), 5e-3)
		checkGradient(t, func(w []float64) float64 { return risk.Evaluate(w, nil) }, w, grad)
	}
}

func TestQuasiRandomPointsAreStratified(t *testing.T) {
	const n = 2 * 2 * 3 * 5 * 7
	points, cells := quasiUniform[float64](n, 4), map[[4]int]int{}
	for i := range n {
		x := points.Row(i)
		cells[[4]int{int(x[0] * 4), int(x[1] * 3), int(x[2] * 5), int(x[3] * 7)}]++
	}
	if len(cells) != n || slices.Min(points.Data) <= 0 || slices.Max(points.Data) >= 1 {
		t.Errorf("%d points fill %d cells, from %v to %v", n, len(cells), slices.Min(points.Data), slices.Max(points.Data))
	}
}
