package kernels_test

import (
	"testing"

	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

func TestConcurrentMistakesAreReported(t *testing.T) {
	const n = 32
	shared, a, y := random[float32](1, n, n), random[float32](2, n, n), kernels.NewMatrix[float32](n, n)
	packed, write := kernels.Pack(a, nil), func() { shared.Data[n-1] = 1 }
	long, other := make([]float32, 1<<20), make([]float32, 1<<20)
	onThreads := func(dst []float32) { kernels.Normal(dst, kernels.Stream{}, 0, kernels.Threads(2)) }
	twice := func(call func()) asmtest.Race { return asmtest.Race{call, call} }
	asmtest.RacesAreReported(t, map[string]asmtest.Race{
		"Linear's y":                twice(func() { kernels.Linear(y, a, a, nil) }),
		"Linear's x":                {write, func() { kernels.Linear(y, shared, a, nil) }},
		"Linear's w":                {write, func() { kernels.Linear(y, a, shared, nil) }},
		"Linear's bias":             {write, func() { kernels.Linear(y, a, a, shared.Row(0)) }},
		"Packed.Linear's y":         twice(func() { packed.Linear(y, a) }),
		"Pack's w":                  {write, func() { kernels.Pack(shared, nil) }},
		"Gemm's a":                  {write, func() { kernels.Gemm(kernels.Trans, kernels.NoTrans, 1, shared, a, 0, y) }},
		"InputGrad's dx":            twice(func() { kernels.InputGrad(y, a, a) }),
		"InputGradReLU's x":         {write, func() { kernels.InputGradReLU(y, a, a, shared) }},
		"Attention's v":             {write, func() { kernels.Attention(y, a, a, shared, kernels.Heads{Queries: 1, Keys: 1}) }},
		"Rotary's y":                twice(func() { kernels.Rotary(y, a, []float64{1}, 0) }),
		"Dropout's src":             {write, func() { kernels.Dropout(y.Data, shared.Data, 0.5, kernels.Stream{}, 0) }},
		"Normal's dst":              twice(func() { kernels.Normal(y.Data, kernels.Stream{}, 0) }),
		"Normal's dst, after a job": {func() { onThreads(long); onThreads(other) }, func() { onThreads(long) }},
	})
}
