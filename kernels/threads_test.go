package kernels_test

import (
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
