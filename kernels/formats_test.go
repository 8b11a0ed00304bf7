package kernels_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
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
			shapes = append(shapes, shape{m, n + 10, m + n%5}, shape{m, n + 4*(m%4), 17})
		}
	}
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

func guardedMatrix(t *testing.T, m singles) singles {
	m = restride(m, 3)
	m.Data = asmtest.Guarded(t, asmtest.Back, m.Data)
	return m
}

// checkFormat packs on every path, and multiplies on every path.
func checkFormat(t *testing.T, pack packer, specification func(x, w singles, bias []float32) singles) {
	for _, s := range formatShapes() {
		x, w, bias := uneven(1, s.m, s.k), uneven(2, s.n, s.k), asmtest.Random[float32](3, s.n)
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
		kernels.PackBFloat16(matrix(len(w), 1, w...), nil).Linear(y, matrix[float32](1, 1, 1), on(p))
		asmtest.SameBits(t, "the rounded weights", y.Data, want)
	})
}

func largestSize(row []float32) (largest float32) {
	for _, v := range row {
		largest = max(largest, v, -v)
	}
	return largest
}

// specifiedInt8 follows docs/formats.md, for finite rows that are not tiny.
func specifiedInt8(x, w singles, bias []float32) singles {
	quantize := func(m singles) (integers [][]int, scales []float32) {
		for i := range m.Rows {
			largest, row := largestSize(m.Row(i)), make([]int, m.Cols)
			for k, v := range m.Row(i) {
				row[k] = int(math.RoundToEven(float64(v) * float64(127/largest)))
			}
			integers, scales = append(integers, row), append(scales, largest/127)
		}
		return integers, scales
	}
	qx, sx := quantize(x)
	qw, sw := quantize(w)
	y := kernels.NewMatrix[float32](x.Rows, w.Rows)
	for i := range y.Rows {
		for j, total := range bias {
			for first := 0; first < x.Cols; first += 1024 {
				sum := 0
				for k := first; k < min(first+1024, x.Cols); k++ {
					sum += qx[i][k] * qw[j][k]
				}
				total += float32(float32(sum) * (sx[i] * sw[j]))
			}
			y.Set(i, j, total)
		}
	}
	return y
}

func TestInt8FollowsItsSpecification(t *testing.T) { checkFormat(t, kernels.PackInt8, specifiedInt8) }

func TestInt8StaysWithinItsBound(t *testing.T) {
	// In these rows every element but the first is rounded down by nearly half a step.
	worst := filled[float32](1, 300, 100.499)
	worst.Data[0] = 127
	closest := 0.0
	for _, c := range [][2]singles{{uneven(1, 5, 3), uneven(2, 7, 3)}, {uneven(3, 5, 2500), uneven(4, 7, 2500)}, {worst, worst}} {
		x, w := c[0], c[1]
		y, bias := kernels.NewMatrix[float32](x.Rows, w.Rows), asmtest.Random[float32](5, w.Rows)
		kernels.PackInt8(w, bias).Linear(y, x)
		for at, got := range y.Data {
			xs, ws, b := x.Row(at/y.Cols), w.Row(at%y.Cols), float64(bias[at%y.Cols])
			dx, dw := float64(largestSize(xs))/254, float64(largestSize(ws))/254
			exact, sizes, bound := b, math.Abs(b), 0.0
			for k := range xs {
				u, v := float64(xs[k]), float64(ws[k])
				exact, sizes, bound = exact+u*v, sizes+math.Abs(u*v), bound+dx*math.Abs(v)+dw*math.Abs(u)+dx*dw
			}
			bound += (8 + float64(x.Cols)/1024) * 0x1p-23 * (sizes + bound)
			closest = max(closest, math.Abs(float64(got)-exact)/bound)
		}
	}
	if !(0.98 < closest && closest <= 1) {
		t.Errorf("the largest error is %g of the bound, want just under 1", closest)
	}
}

func TestInt8SpecialRows(t *testing.T) {
	const k = 37
	inf, none := float32(math.Inf(1)), nan[float32]()
	for name, c := range map[string]struct{ rest, one, product float32 }{
		"zeros":           {0, 0, 0},
		"tiny":            {0x1p-149, 0x1.fp-120, 0},
		"small":           {0, 127 * 0x1p-125, 127 * 127 * 0x1p-125},
		"an outlier":      {0x1.fp19, -127 * 0x1p21, -127 * 127 * 0x1p21},
		"ties, downwards": {2.5, 127, 127 * (127 + 2*(k-1))},
		"ties, upwards":   {-3.5, 127, 127 * (127 - 4*(k-1))},
		"NaN":             {1, none, none},
		"NaN among zeros": {0, -none, none},
		"infinity":        {1, -inf, none},
	} {
		// Beside the special row is an ordinary one, which it must leave alone.
		plain, want := filled[float32](1, k, 127), []float32{c.product, 127 * 127 * k}
		for _, p := range asm.Usable() {
			for _, at := range []int{0, 13, k - 1} {
				special := filled[float32](2, k, 127)
				copy(special.Row(0), filled(1, k, c.rest).Data)
				special.Set(0, at, c.one)
				y := make([]float32, 2)
				kernels.PackInt8(plain, nil).Linear(matrix(2, 1, y...), special, on(p))
				asmtest.SameBits(t, fmt.Sprint(name, " in x on ", p), y, want)
				kernels.PackInt8(special, nil).Linear(matrix(1, 2, y...), plain, on(p))
				asmtest.SameBits(t, fmt.Sprint(name, " in w on ", p), y, want)
			}
		}
	}
}

func TestInt8SumsBeyond32Bits(t *testing.T) {
	const k = 1 << 18 // and 127²·k is nearly 2³²
	x, w := filled[float32](1, k, 127), filled[float32](2, k, 127)
	copy(w.Row(1), filled[float32](1, k, -127).Data)
	packed := kernels.PackInt8(w, nil)
	asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
		y := make([]float32, 2)
		packed.Linear(matrix(1, 2, y...), x, on(p))
		asmtest.SameBits(t, "the sums", y, []float32{127 * 127 * k, -127 * 127 * k})
	})
}

func TestInt8KeepsItsBits(t *testing.T) {
	packed := kernels.PackInt8(random[float32](1, 21, 1100), asmtest.Random[float32](2, 21))
	asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
		y := kernels.NewMatrix[float32](7, 21)
		packed.Linear(y, random[float32](3, 7, 1100), on(p))
		if got, want := asmtest.Hash(y.Data), "57bf3ce777e01e87"; got != want {
			t.Errorf("the hash is %s, want %s", got, want)
		}
	})
}

func TestInt8WithoutByteDot(t *testing.T) {
	const off = "cpu.avx512vnni=off,cpu.asimddp=off"
	switch {
	case os.Getenv("GODEBUG") == off && asm.HasByteDot():
		t.Fatal("GODEBUG did not turn the instruction off")
	case !asm.HasByteDot() || testing.Short():
		t.Skip("the other tests run without it, here or on an emulated CPU")
	}
	tests := exec.Command(os.Args[0], "-test.run=^TestInt8")
	tests.Env = append(os.Environ(), "GODEBUG="+off)
	if output, err := tests.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

var smallFormats = map[string]packer{"bfloat16": kernels.PackBFloat16, "int8": kernels.PackInt8}

func TestFormatsActivate(t *testing.T) {
	x := random[float32](1, 3, 1030)
	x.Set(1, 5, nan[float32]())
	for name, pack := range smallFormats {
		packed := pack(random[float32](2, 19, 1030), asmtest.Random[float32](3, 19))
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
			packed, x := pack(uneven(1, s.n, s.k), nil), uneven(2, s.m, s.k)
			got, want := kernels.NewMatrix[float32](s.m, s.n), kernels.NewMatrix[float32](s.m, s.n)
			packed.LinearReLU(want, x, kernels.Threads(1))
			if asmtest.GoroutinesStarted(func() { packed.LinearReLU(got, x, kernels.Threads(3)) }) == 0 {
				t.Errorf("%s at %v used no threads", name, s)
			}
			sameMatrix(t, fmt.Sprint(name, s), got, want)
		}
	}
}
