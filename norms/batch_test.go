package norms_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

// mixedBatch has full and partial groups of every form, with unequal longer sides, gaps between
// rows, and matrices that the lanes cannot take.
func mixedBatch[T kernels.Float](t *testing.T, count int) []kernels.Matrix[T] {
	rng := rand.New(rand.NewPCG(1, 2))
	far := int(asmtest.ByElement[T](120.0, 1000.0))
	batch := []kernels.Matrix[T]{
		{}, kernels.NewMatrix[T](3, 5), uniform[T](1, 70, 66), uniform[T](2, 44, 48), uniform[T](3, 47, 44),
		uniform[T](4, 64, 64), uniform[T](5, 64, 90), uniform[T](6, 45, 44),
	}
	for i := range count {
		rows, cols := []int{1, 2, 3, 5, 9}[rng.IntN(5)], []int{3, 3, 7, 20, 49, 60}[rng.IntN(6)]
		if rng.IntN(2) == 0 {
			rows, cols = cols, rows
		}
		a := timesPowerOfTwo[T](uniform[T](uint64(i), rows, cols), []int{0, 0, 0, 0, 0, 30, far, -far}[rng.IntN(8)])
		if i < 100 {
			a.Data = asmtest.Guarded(t, asmtest.Edges[i%2], a.Data)
		}
		if i%5 == 0 {
			a = padded(a, 2)
		}
		batch = append(batch, a)
	}
	return batch
}

func TestBatchHasSpectralsBits(t *testing.T) {
	asmtest.EachKernel(t, testBatchBits[float32], testBatchBits[float64])
}

func testBatchBits[T kernels.Float](t *testing.T, p asm.Path) {
	count := 1500 // enough for two threads
	if testing.Short() {
		count = 200
	}
	batch := mixedBatch[T](t, count)
	got, want := make([]float64, len(batch)), make([]float64, len(batch))
	for i, a := range batch {
		want[i] = must(norms.Spectral(a))(t).Value
	}
	for _, threads := range []int{1, 2} {
		clear(got)
		if err := norms.SpectralBatch(got, batch, on(p), norms.Threads(threads)); err != nil {
			t.Fatal(err)
		}
		asmtest.SameBits(t, fmt.Sprint(threads, " threads"), got, want)
	}
}

func TestBatchNamesWhatIsNotFinite(t *testing.T) {
	asmtest.EachKernel(t, testBatchNotFinite[float32], testBatchNotFinite[float64])
}

func testBatchNotFinite[T kernels.Float](t *testing.T, p asm.Path) {
	bad := map[int]float64{3: math.NaN(), 4: math.Inf(-1), 16: math.Inf(1)}
	for _, shape := range [][2]int{{4, 6}, {70, 5}} {
		batch, got, want := make([]kernels.Matrix[T], 19), make([]float64, 19), make([]float64, 19)
		var lines []string
		for i := range batch {
			batch[i] = uniform[T](uint64(i), shape[0], shape[1])
			want[i] = must(norms.Spectral(batch[i]))(t).Value
			if entry, ok := bad[i]; ok {
				batch[i].Data[i], want[i] = T(entry), math.NaN()
				lines = append(lines, fmt.Sprintf("matrix %d: %v", i, norms.ErrNotFinite))
			}
		}
		err := norms.SpectralBatch(got, batch, on(p))
		if !errors.Is(err, norms.ErrNotFinite) || err.Error() != strings.Join(lines, "\n") {
			t.Errorf("the error is %v, want %q", err, lines)
		}
		asmtest.SameBits(t, "the values", got, want)
	}
}

func TestBatchKeepsEstimatesThatDidNotConverge(t *testing.T) {
	batch, got := []kernels.Matrix[float64]{uniform[float64](1, 3, 3), uniform[float64](2, 70, 70)}, make([]float64, 2)
	for first, option := range []norms.Option{norms.Tolerance(1e-17), norms.MaxIterations(3)} {
		err := norms.SpectralBatch(got, batch, option)
		if !errors.Is(err, norms.ErrNotConverged) || !strings.HasPrefix(err.Error(), fmt.Sprint("matrix ", first)) {
			t.Errorf("the error is %v, want one that starts with matrix %d", err, first)
		}
		for i, a := range batch {
			want, _ := norms.Spectral(a, option)
			wantClose(t, "the value", got[i], want.Value, 0)
		}
	}
}
