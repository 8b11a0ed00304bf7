//go:build quality

package kernels_test

import (
	"bytes"
	"math"
	"testing"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

// The fastest path meets the reference on every float32, and the other vector paths meet
// that one. The portable path, which is a hundred times slower, takes a sample of the runs.
func TestQualityEveryFloat32(t *testing.T) {
	const run, portableEvery = 1024, 257
	for _, f := range functions[float32]() {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			bits, got, other := make([]uint32, run), make([]float32, run), make([]float32, run)
			xs, paths := unsafe.Slice((*float32)(unsafe.Pointer(&bits[0])), run), asm.Usable()
			worst := 0.0
			for first := uint64(0); first < 1<<32; first += run {
				for i := range bits {
					bits[i] = uint32(first) + uint32(i)
				}
				f.call(got, xs)
				if worst = worstMiss(&f, xs, got, worst); worst > f.promise() {
					t.Fatalf("off by %g between %v and %v", worst, xs[0], xs[run-1])
				}
				for _, p := range paths[:len(paths)-1] {
					if p == asm.Generic && first/run%portableEvery != 0 {
						continue
					}
					if f.call(other, xs, on(p)); !bytes.Equal(bytesOf(other), bytesOf(got)) {
						asmtest.SameBits(t, p.String(), other, got)
					}
				}
			}
			t.Logf("off by at most %.3g", worst)
		})
	}
}

func bytesOf(xs []float32) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(&xs[0])), 4*len(xs)) }

// worstMiss raises worst to the largest miss on evenly spaced xs. Where the reference is
// straight to a thousandth of the promise, its chord stands in for it, which is much cheaper.
func worstMiss(f *function[float32], xs, got []float32, worst float64) float64 {
	last := len(xs) - 1
	from, to, middle := f.reference(float64(xs[0])), f.reference(float64(xs[last])), f.reference((float64(xs[0])+float64(xs[last]))/2)
	unit, step := min(f.unit(from), f.unit(to)), (to-from)/float64(last)
	switch {
	case float32(from) == float32(to) && math.IsInf(float64(float32(from)), 0) || math.IsNaN(from) && math.IsNaN(to):
		for _, y := range got {
			if y != float32(from) && (!math.IsNaN(from) || !math.IsNaN(float64(y))) {
				return math.Inf(1)
			}
		}
	case math.Abs((from+to)/2-middle) <= unit*f.promise()/1000:
		for i, y := range got {
			if want := from + float64(i)*step; !(math.Abs(float64(y)-want) <= worst*unit) {
				worst = max(worst, f.miss(y, f.reference(float64(xs[i]))))
			}
		}
	case len(xs) == 2:
		return max(worst, f.miss(got[0], from), f.miss(got[1], to))
	default:
		half := len(xs) / 2
		return worstMiss(f, xs[half:], got[half:], worstMiss(f, xs[:half], got[:half], worst))
	}
	return worst
}
