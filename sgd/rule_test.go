package sgd

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/basin/basin/kernels"
)

// checkMoments compares the replicas' last weights with a mean and a row-major
// covariance, at 4.5 standard errors.
func checkMoments(t *testing.T, outcomes []Outcome[float64], mean, covariance []float64) {
	t.Helper()
	check := func(what string, want float64, of func(w []float64) float64) {
		values := make([]float64, len(outcomes))
		for r, outcome := range outcomes {
			values[r] = of(outcome.Weights)
		}
		got, deviation := stat.MeanStdDev(values, nil)
		near(t, what, got, want, 4.5*stat.StdErr(deviation, float64(len(values)))+1e-12)
	}
	for i := range mean {
		check(fmt.Sprint("mean ", i), mean[i], func(w []float64) float64 { return w[i] })
		for j := range i + 1 {
			check(fmt.Sprint("covariance ", i, j), covariance[i*len(mean)+j],
				func(w []float64) float64 { return (w[i] - mean[i]) * (w[j] - mean[j]) })
		}
	}
}

func replicas(n int) int {
	if testing.Short() {
		return n / 100
	}
	return n
}

// A linear network's mean and covariance follow a recursion, so these are exact.
// Matched noise shares both with minibatches.
func TestLinearNetworkHasItsExactMoments(t *testing.T) {
	data := newData[float64](4, 2, 1)
	copy(data.X.Data, []float64{1, 0, 0, 1, 1, 1, .5, .25})
	copy(data.Y.Data, []float64{.5, -.25, .5, 0})
	ofBatches := [3]float64{1.25309e-4, 5.49671e-5, 1.23856e-4}
	for name, c := range map[string]struct {
		rule       Rule
		covariance [3]float64
	}{
		"gaussian":  {Gaussian{M: 4}, [3]float64{2.90030e-2, -1.77759e-2, 3.19656e-2}},
		"minibatch": {Minibatch{Size: 4}, ofBatches},
		"matched":   {Gaussian{M: 4, Covariance: Matched{}}, ofBatches},
		"sgld":      {SGLD{Size: 4, Beta: func(float64) float64 { return 100 }}, [3]float64{2.51737e-2, -1.33454e-2, 2.74341e-2}},
	} {
		t.Run(name, func(t *testing.T) {
			e := Ensemble[float64]{
				Objective: newRisk(t, network(ReLU, Squared, 2, 1), data), Start: []float64{0, 0},
				Rule: c.rule, Schedule: Schedule{Rate: 1, Tau: 8, Gamma: 1}, Steps: 100, Seed: 3,
			}
			v := c.covariance
			checkMoments(t, run(t, e, 0, replicas(20_000), nil), []float64{.52675398, -.16555400}, []float64{v[0], v[1], v[1], v[2]})
		})
	}
}

// flat has no gradient, so a step is all noise.
type flat int

func (f flat) Dim() int { return int(f) }

func (flat) Evaluate(_, grad []float64) float64 {
	clear(grad)
	return 0
}

func full(values ...float64) Full {
	n := int(math.Sqrt(float64(len(values))))
	return Full{Rows: n, Cols: n, Stride: n, Data: values}
}

func TestNoiseHasItsCovariance(t *testing.T) {
	regular, singular := full(1, .5, -1, .5, 4, 0, -1, 0, 9), full(1, -2, 0, -2, 4, 0, 0, 0, 0)
	for name, c := range map[string]struct {
		covariance Covariance
		want       []float64
	}{
		"identity":  {nil, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1}},
		"isotropic": {Isotropic(3), []float64{3, 0, 0, 0, 3, 0, 0, 0, 3}},
		"none":      {Isotropic(0), make([]float64, 9)},
		"diagonal":  {Diagonal{2, 0, 5}, []float64{2, 0, 0, 0, 0, 0, 0, 0, 5}},
		"full":      {regular, regular.Data},
		"singular":  {singular, singular.Data},
	} {
		t.Run(name, func(t *testing.T) {
			// Two steps of η²/M = ½ each.
			e := Ensemble[float64]{
				Objective: flat(3), Start: make([]float64, 3),
				Rule: Gaussian{M: 8, Covariance: c.covariance}, Schedule: Schedule{Rate: 2}, Steps: 2,
			}
			checkMoments(t, run(t, e, 0, replicas(20_000), nil), make([]float64, 3), c.want)
		})
	}
}

func TestMatchedNoiseHasTheCovarianceOfExampleGradients(t *testing.T) {
	const m, ridge, rows = 4, 0.01, 7
	n := network(Tanh, Bounded, 2, 2, 1)
	risk, start := newRisk(t, n, randomData[float64](n, rows, 1)), randomWeights[float64](n, 2)
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, mat.NewDense(rows, n.Dim(), risk.ExampleGradients(start).Data), nil)
	mean, want := make([]float64, n.Dim()), kernels.NewMatrix[float64](n.Dim(), n.Dim())
	risk.Evaluate(start, mean)
	for i := range mean {
		mean[i] = start[i] - mean[i]
		for j := range mean {
			want.Set(i, j, covariance.At(i, j)*(rows-1)/rows/m)
		}
		want.Row(i)[i] += ridge / m
	}
	e := Ensemble[float64]{
		Objective: risk, Start: start, Rule: Gaussian{M: m, Covariance: Matched{ridge}}, Schedule: Schedule{Rate: 1}, Steps: 1,
	}
	checkMoments(t, run(t, e, 0, replicas(40_000), nil), mean, want.Data)
}
