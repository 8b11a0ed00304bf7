package kernels_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

func TestSpareLanesHoldNoStrayMemory(t *testing.T) {
	if runtime.GOARCH != "amd64" || testing.Short() {
		t.Skip("it needs the status flags of a real x86")
	}
	asmtest.EachKernel(t, testSpareLanes[float32], testSpareLanes[float64])
}

func testSpareLanes[T kernels.Float](t *testing.T, p asm.Path) {
	littered := func(rows, cols int) kernels.Matrix[T] {
		return kernels.MatrixOf(rows, cols, asmtest.Littered(asmtest.Random[T](1, rows*cols)))
	}
	opts := []kernels.Option{on(p), kernels.Threads(1)}
	for _, s := range append(routeShapes(), shape{184, 8, 2}, shape{3, 5, 3}, shape{1, 171, 4}, shape{3, 5000, 1}) {
		x, w, y, bias := littered(s.m, s.k), littered(s.n, s.k), littered(s.m, s.n), littered(1, s.n).Data
		dx, dw, out, dbias := littered(s.m, s.k), littered(s.n, s.k), littered(s.m, s.n), littered(1, s.n).Data
		gain, dgain := littered(1, s.k).Data, littered(1, s.k).Data
		for name, call := range map[string]func(){
			"Linear":        func() { kernels.Linear(out, x, w, bias, opts...) },
			"packed":        func() { kernels.Pack(w, bias, opts...).Linear(out, x, opts...) },
			"InputGradReLU": func() { kernels.InputGradReLU(dx, y, w, x, opts...) },
			"WeightGrad":    func() { kernels.WeightGrad(dw, dbias, y, x, opts...) },
			"Attention":     func() { kernels.Attention(dx, x, w, w, kernels.Heads{Queries: 1, Keys: 1}, opts...) },
			"Softmax":       func() { kernels.Softmax(dx, x, opts...) },
			"RMSNormGrad":   func() { kernels.RMSNormGrad(dx, dgain, x, x, gain, 1e-5, opts...) },
		} {
			asmtest.NoStrayArithmetic(t, fmt.Sprint(name, s), call)
		}
	}
}
