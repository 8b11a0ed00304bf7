package kernels_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/rng"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

// dropoutDraw follows docs/noise.md.
func dropoutDraw[T kernels.Float](s kernels.Stream, i uint64) float64 {
	word := func(kind, i uint64) uint64 {
		first, second := rng.Counter{Seed: s.Seed, ID: s.ID, Block: kind<<60 + i/2}.Words()
		return []uint64{first, second}[i%2]
	}
	if asm.SizeOf[T]() == 8 {
		return float64(word(8, i)>>1) / (1 << 63)
	}
	return float64(uint32(word(7, i/2)>>(i%2*32))>>1) / (1 << 31)
}

func TestDropoutHasTheBitsOfItsSpecification(t *testing.T) {
	asmtest.EachKernel(t, testDropout[float32], testDropout[float64])
}

func testDropout[T kernels.Float](t *testing.T, path asm.Path) {
	s := kernels.Stream{Seed: 5, ID: 1 << 40}
	for i, n := range []int{0, 1, 2, 7, 37, 1001} {
		src := asmtest.Random[T](1, n)
		for j := 3; j < n; j += 5 {
			src[j] = T(math.Inf(-1))
		}
		for _, p := range []float64{0, 0.3, 1} {
			for _, offset := range []uint64{0, 1, 2, 1<<60 - 1001} {
				want := make([]T, n)
				for j, x := range src {
					if dropoutDraw[T](s, offset+uint64(j)) >= p {
						want[j] = x * T(1/(1-p))
					}
				}
				dst, inPlace := asmtest.Guarded(t, asmtest.Edges[i%2], src), asmtest.Guarded(t, asmtest.Back, src)
				kernels.Dropout(dst, inPlace, p, s, offset, on(path))
				kernels.Dropout(inPlace, inPlace, p, s, offset, on(path))
				what := fmt.Sprint(n, " values from ", offset, " with ", p)
				asmtest.SameBits(t, what, slices.Concat(dst, inPlace), slices.Concat(want, want))
			}
		}
	}
}

func TestDropoutKeepsTheMeanOnAnyThreads(t *testing.T) {
	const n, p = 1<<18 + 3, 0.1
	src, got, want := asmtest.Random[float32](1, n), make([]float32, n), make([]float32, n)
	kernels.Dropout(want, src, p, kernels.Stream{}, 1, kernels.Threads(1))
	onThreads := func() { kernels.Dropout(got, src, p, kernels.Stream{}, 1, kernels.Threads(2)) }
	if asmtest.GoroutinesStarted(onThreads) == 0 {
		t.Error("it used no threads")
	}
	asmtest.SameBits(t, "on two threads", got, want)
	mean := 0.0
	for i, x := range src {
		mean += float64(got[i]/x) / n
	}
	if standardError := math.Sqrt(p / (1 - p) / n); !(math.Abs(mean-1) < 4*standardError) {
		t.Errorf("the mean factor is %v", mean)
	}
}
