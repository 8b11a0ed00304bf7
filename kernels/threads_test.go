package kernels_test

import (
	"slices"
	"testing"

	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

// Threads change no bit, so only this test sees them go unused.
func TestLargeCallsStartThreads(t *testing.T) {
	if testing.Short() {
		t.Skip("only large calls use threads")
	}
	for name, prepare := range map[string]func(n int) func(kernels.Option){
		"Linear": func(n int) func(kernels.Option) {
			x, y := random[float32](1, n, n), kernels.NewMatrix[float32](n, n)
			return func(o kernels.Option) { kernels.Linear(y, x, x, nil, o) }
		},
		"Packed.Linear": func(n int) func(kernels.Option) {
			x, y := random[float32](1, n, n), kernels.NewMatrix[float32](n, n)
			return func(o kernels.Option) { kernels.Pack(x, nil).Linear(y, x, o) }
		},
		"Gemm": func(n int) func(kernels.Option) {
			x, y := random[float32](1, n, n), kernels.NewMatrix[float32](n, n)
			return func(o kernels.Option) { kernels.Gemm(kernels.Trans, kernels.NoTrans, 1, x, x, 0, y, o) }
		},
		"Normal": func(n int) func(kernels.Option) {
			return func(o kernels.Option) { kernels.Normal(make([]float32, 4*n*n), kernels.Stream{}, 0, o) }
		},
		"Uniform": func(n int) func(kernels.Option) {
			return func(o kernels.Option) { kernels.Uniform(make([]float32, 4*n*n), kernels.Stream{}, 0, o) }
		},
		"Integers": func(n int) func(kernels.Option) {
			return func(o kernels.Option) { kernels.Integers(make([]int, 4*n*n), 7, kernels.Stream{}, 0, o) }
		},
	} {
		for _, c := range []struct {
			size, threads int
			starts        bool
		}{{16, 2, false}, {256, 1, false}, {256, 2, true}} {
			call := prepare(c.size)
			if started := asmtest.GoroutinesStarted(func() { call(kernels.Threads(c.threads)) }); started > 0 != c.starts {
				t.Errorf("%s of size %d on %d threads started %d goroutines", name, c.size, c.threads, started)
			}
		}
	}
}

func TestThreadsShareElementsAndRows(t *testing.T) {
	if testing.Short() {
		t.Skip("only large calls use threads")
	}
	const rows, cols = 3001, 90
	type m = kernels.Matrix[float32]
	x, dy, gain := random[float32](1, rows, cols), random[float32](2, rows, cols), asmtest.Random[float32](3, cols)
	labels := make([]int, rows)
	for i := range labels {
		labels[i] = i*i%(cols+2) - 2
	}
	for name, call := range map[string]func(y m, o kernels.Option){
		"Exp":          func(y m, o kernels.Option) { kernels.Exp(y.Data, x.Data, o) },
		"ActivateGrad": func(y m, o kernels.Option) { kernels.ActivateGrad(y.Data, dy.Data, x.Data, kernels.GELU, o) },
		"Scale":        func(y m, o kernels.Option) { kernels.Scale(y.Data, 3, x.Data, o) },
		"AddScaled":    func(y m, o kernels.Option) { kernels.AddScaled(y.Data, 3, x.Data, o) },
		"AddMul":       func(y m, o kernels.Option) { kernels.AddMul(y.Data, x.Data, dy.Data, o) },
		"Dropout":      func(y m, o kernels.Option) { kernels.Dropout(y.Data, x.Data, 0.3, stream, 5, o) },
		"Softmax":      func(y m, o kernels.Option) { kernels.Softmax(y, x, o) },
		"SoftmaxGrad":  func(y m, o kernels.Option) { kernels.SoftmaxGrad(y, dy, x, o) },
		"CrossEntropy": func(y m, o kernels.Option) { y.Data[0] = kernels.CrossEntropy(x, labels, o) },
		"its gradient": func(y m, o kernels.Option) { y.Data[0] = kernels.CrossEntropyGrad(y, x, labels, o) },
		"LayerNorm":    func(y m, o kernels.Option) { kernels.LayerNorm(y, x, gain, gain, 1e-5, o) },
		"Rotary":       func(y m, o kernels.Option) { kernels.Rotary(y, x, []float64{1, 0.1, 0.01}, 7, o) },
		"Transpose": func(y m, o kernels.Option) {
			kernels.TransposeInto(kernels.MatrixOf(cols, rows, y.Data), x, o)
		},
		"AdamStep": func(y m, o kernels.Option) {
			mean, squares := slices.Clone(dy.Data), make([]float32, rows*cols)
			kernels.Mul(squares, mean, mean, kernels.Threads(1))
			adam := kernels.Adam{Rate: 1, Beta1: 0.5, Beta2: 0.5, Epsilon: 1}
			kernels.AdamStep(y.Data, mean, squares, x.Data, adam, 1, o)
		},
	} {
		one, two := random[float32](4, rows, cols), random[float32](4, rows, cols)
		alone := asmtest.GoroutinesStarted(func() { call(one, kernels.Threads(1)) })
		if shared := asmtest.GoroutinesStarted(func() { call(two, kernels.Threads(2)) }); alone > 0 || shared == 0 {
			t.Errorf("%s started %d goroutines on one thread, and %d on two", name, alone, shared)
		}
		asmtest.SameBits(t, name, two.Data, one.Data)
	}
}
