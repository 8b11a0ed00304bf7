package kernels_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

func largestSize(row []float32) (largest float32) {
	for _, v := range row {
		largest = max(largest, v, -v)
	}
	return largest
}

// specifiedLimit is that of a run of x in docs/formats.md, if it is finite and neither tiny nor huge.
func specifiedLimit(run []float32) float32 {
	var sums [16]float32
	for k, v := range run {
		sums[k%16] = scalar.FMA(v, v, sums[k%16])
	}
	for _, half := range []int{8, 4} {
		for l := range half {
			sums[l] += sums[l+half]
		}
	}
	squares := (sums[0] + sums[1]) + (sums[2] + sums[3])
	return min(largestSize(run), 2.5*float32(math.Sqrt(float64(squares/float32(len(run))))))
}

// specifiedInt8 follows docs/formats.md.
func specifiedInt8(x, w singles, bias []float32) singles {
	quantize := func(m singles, first int, limitOf func([]float32) float32) (integers [][]int, scales []float32) {
		for i := range m.Rows {
			run := m.Row(i)[first:min(first+1024, m.Cols)]
			limit, row := limitOf(run), make([]int, len(run))
			for k, v := range run {
				row[k] = int(math.RoundToEven(float64(v) * float64(127/limit)))
			}
			integers, scales = append(integers, row), append(scales, limit/127)
		}
		return integers, scales
	}
	y := kernels.NewMatrix[float32](x.Rows, w.Rows)
	for i := range y.Rows {
		copy(y.Row(i), bias)
	}
	w = restride(w, 0)
	for j := range w.Rows {
		for first := 0; first < w.Cols; first += 1024 {
			run, length := w.Row(j)[first:min(first+1024, w.Cols)], 0.0
			for _, v := range run {
				length = math.Hypot(length, float64(v))
			}
			for k, v := range run {
				if math.Abs(float64(v)) > 6*length/math.Sqrt(float64(len(run))) {
					for i := range y.Rows {
						y.Row(i)[j] += float32(x.At(i, first+k) * v)
					}
					run[k] = 0
				}
			}
		}
	}
	for first := 0; first < x.Cols; first += 1024 {
		qx, sx := quantize(x, first, specifiedLimit)
		qw, sw := quantize(w, first, largestSize)
		for at := range y.Data {
			i, j, sum := at/y.Cols, at%y.Cols, 0
			for k := range qx[i] {
				sum += qx[i][k] * qw[j][k]
			}
			y.Data[at] += float32(float32(sum) * (sx[i] * sw[j]))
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
			bound += (8 + float64(x.Cols)/32) * 0x1p-23 * (sizes + bound)
			closest = max(closest, math.Abs(float64(got)-exact)/bound)
		}
	}
	if !(0.98 < closest && closest <= 1) {
		t.Errorf("the largest error is %g of the bound, want just under 1", closest)
	}
}

// inBlocksOf32 rounds as GGUF's Q8_0 does, but with exact scales.
func inBlocksOf32(m singles) singles {
	m = restride(m, 0)
	for i := range m.Rows {
		for block := range slices.Chunk(m.Row(i), 32) {
			step := float64(largestSize(block)) / 127
			for k, v := range block {
				block[k] = float32(math.Round(float64(v)/step) * step)
			}
		}
	}
	return m
}

func TestInt8IsAsAccurateOnOutliersAsBlocksOf32(t *testing.T) {
	widths := []int{64, 1280}
	if !testing.Short() {
		widths = append(widths, 4096, 14336)
	}
	for _, k := range widths {
		// Some channels of x and of w are multiplied, and so is all of x.
		for _, c := range []struct {
			channels            int
			factor, weight, all float32
		}{
			{1, 20, 1, 1}, {3, 20, 0.05, 1}, {8, 70, 0.01, 1}, {2, 300, 0, 1}, {5, 300, 1, 1},
			{4, 300, 0.003, 1e25}, {4, 300, 0.003, 1e-30}, {2, 0.01, 100, 1},
		} {
			x, w := kernels.NewMatrix[float32](32, k), kernels.NewMatrix[float32](32, k)
			kernels.Normal(x.Data, kernels.Stream{ID: 1}, 0)
			kernels.Normal(w.Data, kernels.Stream{ID: 2}, 0)
			kernels.Scale(x.Data, c.all, x.Data)
			for _, channel := range rand.New(rand.NewPCG(3, 4)).Perm(k)[:c.channels] {
				for at := channel; at < len(x.Data); at += k {
					x.Data[at], w.Data[at] = x.Data[at]*c.factor, w.Data[at]*c.weight
				}
			}
			exact, ours, blocks := filled[float32](32, 32, 0), filled[float32](32, 32, 0), filled[float32](32, 32, 0)
			kernels.Linear(exact, x, w, nil)
			kernels.PackInt8(w, nil).Linear(ours, x)
			kernels.Linear(blocks, inBlocksOf32(x), inBlocksOf32(w), nil)
			errorOf := func(y singles) (length float64) {
				for at, v := range y.Data {
					length = math.Hypot(length, float64(v-exact.Data[at]))
				}
				return length
			}
			ratio := errorOf(ours) / errorOf(blocks)
			t.Logf("%d inputs, %+v: %.2f", k, c, ratio)
			if !(ratio <= 1.25) {
				t.Errorf("%d inputs with %+v have %.2f times the error", k, c, ratio)
			}
		}
	}
}

// Where the squares underflow, every integer of a run can be beyond a byte.
func TestInt8OnRunsOfOutliersAlone(t *testing.T) {
	const k, size = 1024, 127 * 0x1p-100
	x, w := filled[float32](1, k, size), filled[float32](2, k, 127)
	copy(w.Row(1), filled[float32](1, k, -127).Data)
	asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
		y := make([]float32, 2)
		kernels.PackInt8(w, nil).Linear(matrix(1, 2, y...), x, on(p))
		asmtest.SameBits(t, "the sums", y, []float32{127 * k * size, -127 * k * size})
	})
}

func TestInt8SpecialRows(t *testing.T) {
	const k = 37
	inf, none := float32(math.Inf(1)), nan[float32]()
	for name, c := range map[string]struct{ rest, one, product float32 }{
		"zeros":           {0, 0, 0},
		"tiny":            {0x1p-123, 0x1.fp-120, 0},
		"small":           {0x1p-119, 0x1p-119, k * 127 * 0x1p-119},
		"ties, downwards": {62.5, 127, 127 * (127 + 62*(k-1))},
		"ties, upwards":   {-63.5, 127, 127 * (127 - 64*(k-1))},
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
	w, x := random[float32](1, 21, 1100), random[float32](3, 7, 1100)
	addOutliers(4, w)
	addOutliers(5, x)
	packed := kernels.PackInt8(w, asmtest.Random[float32](2, 21))
	asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
		y := kernels.NewMatrix[float32](7, 21)
		packed.Linear(y, x, on(p))
		if got, want := asmtest.Hash(y.Data), "7081e469f1035d5f"; got != want {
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
