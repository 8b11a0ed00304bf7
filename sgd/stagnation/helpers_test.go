package stagnation

import (
	"math"
	"testing"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

func network(a sgd.Activation, widths ...int) sgd.Network {
	return sgd.Network{Widths: widths, Activation: a}
}

func biased(a sgd.Activation, widths ...int) sgd.Network {
	return sgd.Network{Widths: widths, Activation: a, Bias: true}
}

// randomWeights has random biases too.
func randomWeights[T kernels.Float](n sgd.Network, seed uint64) []T {
	w := make([]T, n.Dim())
	sgd.RandomWeights(n, w, kernels.Stream{Seed: seed})
	for l, layer := range sgd.Layers(n, w) {
		for j := 0; j < layer.Rows && n.Bias; j++ {
			kernels.AddNormal(layer.Row(j)[n.Widths[l]:], 0.5, kernels.Stream{Seed: seed, ID: uint64(l + 2)}, uint64(j))
		}
	}
	return w
}

func newMinima[T kernels.Float](t testing.TB, n sgd.Network, g Geometry, centres ...[]T) *Minima[T] {
	t.Helper()
	m, err := NewMinima(n, g, centres...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func runStudy[T kernels.Float](t testing.TB, s Study[T], first, count int, opts ...kernels.Option) []Record[T] {
	t.Helper()
	records, err := s.Run(t.Context(), first, count, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.10g, want %.10g within %.2g", what, got, want, tolerance)
	}
}

// flagship is the study of the 4-2-1 student of the pair teacher.
func flagship[T kernels.Float](t testing.TB) Study[T] {
	teacher := sgd.Pair[T](2, 0.3)
	return Study[T]{
		Ensemble: sgd.Ensemble[T]{
			Network: teacher.Network, Population: teacher, N: 512,
			Rule: sgd.Gaussian{M: 256}, Schedule: sgd.Schedule{Rate: 1, Hold: 8000, Tau: 100, Gamma: 1},
			Steps: 12000, Box: 2, Seed: 1,
		},
		Set:   newMinima(t, teacher.Network, Geometry{Rho: DefaultRho}, teacher.Weights),
		Delta: []float64{0.25, 0.5, 0.75, 1, 1.5},
		TBar:  []int{8000, 8200, 8500, 9000, 10000, 11000, 12000},
	}
}

// bowl is |x|²/2.
type bowl int

func (b bowl) Dim() int { return int(b) }

func (bowl) Evaluate(w, grad []float64) (value float64) {
	copy(grad, w)
	for _, x := range w {
		value += x * x / 2
	}
	return value
}

// wells has a wide minimum near -1 and a narrow one near 1.
type wells struct{}

func (wells) Dim() int { return 1 }

func (wells) Evaluate(w, grad []float64) float64 {
	left, right := w[0]+1, w[0]-1
	wide, narrow := math.Exp(-left*left/0.5)/2, math.Exp(-right*right/0.045)/2
	if grad != nil {
		grad[0] = wide*2*left/0.5 + narrow*2*right/0.045
	}
	return 1 - wide - narrow
}
