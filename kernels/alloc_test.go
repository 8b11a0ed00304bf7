//go:build !race

package kernels_test

import (
	"runtime"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

// Under the race detector no memory is kept between calls, hence the build tag.

func TestCallsDoNotAllocate(t *testing.T) {
	asmtest.EachKernel(t, testAllocations[float32], testAllocations[float64])
}

func testAllocations[T kernels.Float](t *testing.T, p asm.Path) {
	x, w, y, bias := random[T](1, 20, 20), random[T](2, 20, 20), random[T](3, 20, 20), make([]T, 20)
	packed, integers := kernels.Pack(w, bias), make([]int, 300)
	frequencies, keys := []float64{1, 0.1}, w.Slice(0, 20, 0, 4)
	long := random[T](4, 1, 4100) // more than one call of a kernel takes
	rows, column := kernels.MatrixOf(10, 410, long.Data), kernels.NewMatrix[T](10, 1)
	allocations := testing.AllocsPerRun(5, func() {
		kernels.AddScaled(long.Data, 1, long.Data, on(p))
		kernels.Softmax(long, long, on(p))
		kernels.LinearReLU(y, x, w, bias, on(p), kernels.Threads(1))
		packed.LinearReLU(y, x, on(p))
		kernels.Linear(y.Slice(0, 1, 0, 1), long, long, nil, on(p))
		kernels.Linear(column, rows, rows.Slice(0, 1, 0, 410), nil, on(p))
		kernels.Gemm(kernels.NoTrans, kernels.Trans, 2, rows, rows.Slice(0, 1, 0, 410), 0, column, on(p))
		kernels.Gemm(kernels.Trans, kernels.Trans, 2, x, w, 3, y, on(p))
		kernels.InputGradReLU(y, x, w, x, on(p))
		kernels.WeightGrad(y, bias, x, w, on(p))
		kernels.Normal(y.Data, kernels.Stream{}, 1, on(p))
		kernels.AddNormal(y.Data, 2, kernels.Stream{}, 1, on(p))
		kernels.Uniform(y.Data, kernels.Stream{}, 1, on(p))
		kernels.Dropout(y.Data, x.Data, 0.5, kernels.Stream{}, 1, on(p))
		kernels.AddMul(y.Data, x.Data, w.Data, on(p))
		kernels.Rotary(y, x, frequencies, 3, on(p))
		kernels.Attention(y, x, keys, keys, kernels.Heads{Queries: 5, Keys: 1, Causal: true}, on(p))
		kernels.Integers(integers, 7, kernels.Stream{}, 1, on(p))
	})
	if allocations != 0 {
		t.Errorf("%v allocations in a round of calls", allocations)
	}
}

func TestSmallFormatsAreSmallAndDoNotAllocate(t *testing.T) {
	x, w, y := random[float32](1, 2, 512), random[float32](2, 256, 512), random[float32](3, 2, 256)
	for name, bytesEach := range map[string]float64{"bfloat16": 2, "int8": 1} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		packed := smallFormats[name](w, nil)
		runtime.ReadMemStats(&after)
		if used := float64(after.TotalAlloc-before.TotalAlloc) / float64(len(w.Data)); used > 1.15*bytesEach {
			t.Errorf("%s takes %.2f bytes a weight", name, used)
		}
		for _, p := range asm.Usable() {
			if allocations := testing.AllocsPerRun(2, func() { packed.LinearReLU(y, x, on(p)) }); allocations != 0 {
				t.Errorf("%s makes %v allocations on %v", name, allocations, p)
			}
		}
	}
}

func TestRowKernelsDoNotAllocate(t *testing.T) {
	asmtest.EachKernel(t, testRowAllocations[float32], testRowAllocations[float64])
}

func testRowAllocations[T kernels.Float](t *testing.T, p asm.Path) {
	c := newRowCall(5, 5, p, restride[T])
	for _, k := range append(rowKernels[T](),
		rowKernel[T]{"TransposeInto", func(c *rowCall[T]) { kernels.TransposeInto(c.out, c.a, c.on) }},
		rowKernel[T]{"LinearActivate", func(c *rowCall[T]) { kernels.LinearActivate(c.out, c.a, c.b, c.bias, kernels.GELU, c.on) }},
	) {
		if allocations := testing.AllocsPerRun(2, func() { k.call(c) }); allocations != 0 {
			t.Errorf("%s makes %v allocations", k.name, allocations)
		}
	}
}

func TestScratchIsBoundedByTheCache(t *testing.T) {
	if testing.Short() {
		t.Skip("needs matrices larger than the cache")
	}
	for _, s := range []shape{{40, 6000, 600}, {20, 200_000, 1}, {6000, 5, 600}} {
		a, b, c := kernels.NewMatrix[float64](s.k, s.m), kernels.NewMatrix[float64](s.n, s.k), kernels.NewMatrix[float64](s.m, s.n)
		var before, after runtime.MemStats
		runtime.GC() // twice empties the pool of scratch
		runtime.GC()
		runtime.ReadMemStats(&before)
		kernels.Gemm(kernels.Trans, kernels.Trans, 1, a, b, 0, c, kernels.Threads(1))
		runtime.ReadMemStats(&after)
		if used := int(after.TotalAlloc - before.TotalAlloc); used > 2*asm.L2Bytes() {
			t.Errorf("%v took %d bytes of scratch", s, used)
		}
	}
}

func TestPackingAtMostDoublesTheMemory(t *testing.T) {
	asmtest.EachKernel(t, testPackedMemory[float32], testPackedMemory[float64])
}

func testPackedMemory[T kernels.Float](t *testing.T, p asm.Path) {
	for _, size := range [][2]int{{1, 100_000}, {10, 4096}, {9, 4096}, {17, 4096}, {33, 4096}, {65, 4096}, {1, 256}, {100_000, 1}} {
		w := kernels.NewMatrix[T](size[0], size[1])
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		packed := kernels.Pack(w, nil, on(p))
		runtime.ReadMemStats(&after)
		runtime.KeepAlive(packed)
		used, weights := int(after.TotalAlloc-before.TotalAlloc), len(w.Data)*asm.SizeOf[T]()
		if used > max(2*weights, 8<<10) {
			t.Errorf("%d×%d takes %.2f times the weights' memory", w.Rows, w.Cols, float64(used)/float64(weights))
		}
	}
}
