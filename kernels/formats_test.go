package kernels_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

type singles = kernels.Matrix[float32]

type packer func(w singles, bias []float32, opts ...kernels.Option) *kernels.Packed[float32]

// formatShapes reach every tile, ragged words, several chains, blocks and batches.
func formatShapes() []shape {
	shapes := []shape{{3, 2, 0}, {0, 2, 3}, {3, 0, 2}, {2, 19, 1030}, {13, 70, 6}, {245, 3, 7}}
	for m := 1; m <= 6; m++ {
		for n := m; n <= 64; n += 16 {
			shapes = append(shapes, shape{m, n + 10, m + n%5}, shape{m, n + 4*(m%4), 17 + 10*m})
		}
	}
	shapes = append(shapes, shape{2, 1, 1}, shape{1, 1, 6}, shape{2, 1, 515}, shape{1, 150, 3}, shape{1, 1100, 1}, shape{2, 1030, 2})
	if !testing.Short() {
		shapes = append(shapes, shape{27, 2100, 259}, shape{250, 131, 1025}, shape{2, 5, asm.ElementsPerCall + 21})
	}
	return shapes
}

// uneven has rows of very different sizes.
func uneven(seed uint64, rows, cols int) singles {
	m := random[float32](seed, rows, cols)
	for i := range m.Data {
		m.Data[i] *= float32(math.Pow(7, float64(i/cols%5-2)))
	}
	return m
}

// addOutliers gives two rows in three heavy tails.
func addOutliers(seed uint64, m singles) {
	for at, divisor := range asmtest.Random[float32](seed, len(m.Data)) {
		if at/m.Cols%3 != 1 {
			m.Data[at] /= divisor
		}
	}
}

func guardedMatrix(t *testing.T, m singles) singles {
	m = restride(m, 3)
	m.Data = asmtest.Guarded(t, asmtest.Back, m.Data)
	return m
}

// checkFormat packs on every path, and multiplies on every path.
func checkFormat(t *testing.T, pack packer, specification func(x, w singles, bias []float32) singles) {
	for _, s := range formatShapes() {
		x, w, bias := uneven(1, s.m, s.k), uneven(2, s.n, s.k), asmtest.Random[float32](3, s.n)
		addOutliers(4, x)
		addOutliers(5, w)
		want := specification(x, w, bias)
		x, w = guardedMatrix(t, x), guardedMatrix(t, w)
		for _, packedOn := range asm.Usable() {
			packed := pack(w, bias, on(packedOn))
			for _, p := range asm.Usable() {
				y := guardedMatrix(t, filled(s.m, s.n, nan[float32]()))
				packed.Linear(y, x, on(p))
				asmtest.SameBits(t, fmt.Sprint(s, " packed on ", packedOn, ", run on ", p), y.Data, restride(want, 3).Data)
			}
		}
	}
}

// toBFloat16 rounds a normal number by arithmetic, not by its bits.
func toBFloat16(x float32) float32 {
	fraction, exponent := math.Frexp(float64(x))
	return float32(math.Ldexp(math.RoundToEven(fraction*256), exponent-8))
}

func TestBFloat16IsPackOnRoundedWeights(t *testing.T) {
	checkFormat(t, kernels.PackBFloat16, func(x, w singles, bias []float32) singles {
		rounded, y := restride(w, 0), kernels.NewMatrix[float32](x.Rows, w.Rows)
		for i, weight := range rounded.Data {
			rounded.Data[i] = toBFloat16(weight)
		}
		kernels.Pack(rounded, bias).Linear(y, x)
		return y
	})
}

func TestBFloat16RoundsEdgeCases(t *testing.T) {
	inf := float32(math.Inf(1))
	w := []float32{1 + 0x1p-8, 1 + 0x3p-8, -1 - 0x1.01p-8, 0x1.ffp0, 0x1p-133, 0x1p-134, 0x3p-134, math.MaxFloat32, -inf,
		math.Float32frombits(0x7f800001), math.Float32frombits(0xffffffff)}
	want := []float32{1, 1 + 0x1p-6, -1 - 0x1p-7, 2, 0x1p-133, 0, 0x1p-132, inf, -inf, nan[float32](), nan[float32]()}
	asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
		y := kernels.NewMatrix[float32](1, len(w))
		kernels.PackBFloat16(matrix(len(w), 1, w...), nil, on(p)).Linear(y, matrix[float32](1, 1, 1), on(p))
		asmtest.SameBits(t, "the rounded weights", y.Data, want)
	})
}

var smallFormats = map[string]packer{"bfloat16": kernels.PackBFloat16, "int8": kernels.PackInt8}

func TestFormatsActivate(t *testing.T) {
	x := random[float32](1, 3, 1030)
	x.Set(1, 5, nan[float32]())
	for name, pack := range smallFormats {
		w := random[float32](2, 19, 1030)
		addOutliers(4, w)
		packed := pack(w, asmtest.Random[float32](3, 19))
		for _, p := range asm.Usable() {
			for a := kernels.Identity; a <= kernels.Tanh; a++ {
				got, want := kernels.NewMatrix[float32](3, 19), kernels.NewMatrix[float32](3, 19)
				packed.LinearActivate(got, x, a, on(p))
				packed.Linear(want, x, on(p))
				kernels.Activate(want.Data, want.Data, a)
				copy(want.Row(1), filled(1, 19, nan[float32]()).Data)
				sameMatrix(t, fmt.Sprint(name, " with ", a, " on ", p), got, want)
			}
		}
	}
}

func TestFormatsOnThreads(t *testing.T) {
	if testing.Short() {
		t.Skip("only large products use threads")
	}
	for name, pack := range smallFormats {
		for _, s := range []shape{{100, 1100, 1100}, {2500, 40, 1100}} {
			w, x := uneven(1, s.n, s.k), uneven(2, s.m, s.k)
			addOutliers(3, w)
			addOutliers(4, x)
			packed := pack(w, nil)
			got, want := kernels.NewMatrix[float32](s.m, s.n), kernels.NewMatrix[float32](s.m, s.n)
			packed.LinearReLU(want, x, kernels.Threads(1))
			if asmtest.GoroutinesStarted(func() { packed.LinearReLU(got, x, kernels.Threads(3)) }) == 0 {
				t.Errorf("%s at %v used no threads", name, s)
			}
			sameMatrix(t, fmt.Sprint(name, s), got, want)
		}
	}
}
