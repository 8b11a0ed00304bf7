package kernels_test

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

// exactNorm normalizes a row in 256 bits. It returns y, the gradient dx for dy, and
// the size of dx's terms.
func exactNorm[T kernels.Float](x, dy []T, eps T, centred bool) (y, dx []float64, size float64) {
	number := func(x T) *big.Float { return new(big.Float).SetPrec(256).SetFloat64(float64(x)) }
	rounded := func(x *big.Float) float64 { f, _ := x.Float64(); return f }
	meanProduct := func(a, b []*big.Float) *big.Float {
		sum := number(0)
		for j := range a {
			sum.Add(sum, number(0).Mul(a[j], b[j]))
		}
		return sum.Quo(sum, number(T(len(a))))
	}
	centre := func(row []T) (d []*big.Float) {
		for _, x := range row {
			d = append(d, number(x))
		}
		mean := meanProduct(d, slices.Repeat([]*big.Float{number(1)}, len(d)))
		for j := 0; j < len(d) && centred; j++ {
			d[j].Sub(d[j], mean)
		}
		return d
	}
	d, g := centre(x), centre(dy)
	squares := number(0).Add(meanProduct(d, d), number(eps))
	root, along := number(0).Sqrt(squares), number(0).Quo(meanProduct(d, g), squares)
	for j := range d {
		y = append(y, rounded(number(0).Quo(d[j], root)))
		g[j].Sub(g[j], number(0).Mul(d[j], along))
		dx = append(dx, rounded(g[j].Quo(g[j], root)))
	}
	return y, dx, rounded(number(0).Quo(number(max(slices.Max(dy), -slices.Min(dy))), root))
}

func TestNormsAreRightForEveryFiniteRow(t *testing.T) {
	asmtest.EachKernel(t, testExtremeNorms[float32], testExtremeNorms[float64])
}

func testExtremeNorms[T kernels.Float](t *testing.T, p asm.Path) {
	top := T(asmtest.ByElement[T](math.MaxFloat32, math.MaxFloat64))
	bottom := T(asmtest.ByElement[T](math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64))
	root, eps := func(x T) T { return T(math.Sqrt(float64(x))) }, asmtest.Eps[T]()
	scaled := func(seed uint64, n int, factor T) []T {
		row := asmtest.Random[T](seed, n)
		for j := range row {
			row[j] *= factor
		}
		return row
	}
	nearlyConstant := func(n int, x T) []T {
		_, exponent := math.Frexp(float64(x))
		return append(slices.Repeat([]T{x}, n-1), x+T(math.Ldexp(eps, exponent-1)))
	}
	long := slices.Max(rowLengths()) / 4
	for i, c := range []struct {
		x         []T
		eps, dyBy T
	}{
		{nearlyConstant(long, 7.7e6), 1e-30, 1}, {nearlyConstant(70, top/3), 1e-5, root(top)},
		{nearlyConstant(33, 0.1), 0, 1}, {nearlyConstant(9, root(bottom)/3), 0, 1},
		{slices.Repeat([]T{top}, 5), 1e-30, 1}, {slices.Repeat([]T{root(top) / 5}, 70), 1e-5, 1},
		{scaled(1, 40, top), 1e-5, top}, {scaled(2, 40, root(top)), top, 1}, {scaled(3, 3, root(top)/2), top, 1},
		{scaled(4, 40, root(bottom)), 0, 1}, {scaled(5, 40, 8*root(bottom)), 3 * bottom, 1},
		{scaled(6, 40, 100*bottom), 0, root(bottom)}, {scaled(7, 70, 100), 1e-5, top},
	} {
		for _, centred := range []bool{true, false} {
			n := len(c.x)
			dy := scaled(8, n, c.dyBy)
			y, dx, dgain := matrix(1, n, slices.Clone(c.x)...), matrix(1, n, slices.Clone(dy)...), make([]T, n)
			if centred {
				kernels.LayerNormGrad(dx, dgain, nil, dx, y, nil, c.eps, on(p))
				kernels.LayerNorm(y, y, nil, nil, c.eps, on(p))
			} else {
				kernels.RMSNormGrad(dx, dgain, dx, y, nil, c.eps, on(p))
				kernels.RMSNorm(y, y, nil, c.eps, on(p))
			}
			wantY, wantDX, size := exactNorm(c.x, dy, c.eps, centred)
			what := fmt.Sprintf("row %d, centred %v: ", i, centred)
			for j, want := range wantY {
				tolerance := 32 * eps * max(1, math.Abs(want))
				closeTo(t, what+"y", y.Data[j], want, tolerance)
				closeTo(t, what+"dx", dx.Data[j], wantDX[j], tolerance*size+float64(bottom))
				if c.dyBy < top {
					closeTo(t, what+"dgain", dgain[j], want*float64(dy[j]), tolerance*float64(c.dyBy))
				}
			}
		}
	}
}

// A power of two changes no result but dx, so huge rows can be checked against ordinary ones.
func TestHugeRowsAmongOrdinaryOnes(t *testing.T) {
	const rows, cols = 37, 19
	run := func(factors map[int]float32) (y, dx kernels.Matrix[float32], sums []float32) {
		x, dy, gain := random[float32](1, rows, cols), random[float32](2, rows, cols), asmtest.Random[float32](3, cols)
		for i, factor := range factors {
			for j := range cols {
				x.Row(i)[j] *= factor
			}
		}
		y, sums = filled[float32](rows, cols, 7), make([]float32, 2*cols)
		kernels.LayerNorm(y, x, gain, asmtest.Random[float32](4, cols), 0)
		kernels.LayerNormGrad(x, sums[:cols], sums[cols:], dy, x, gain, 0)
		return y, x, sums
	}
	factors := map[int]float32{0: 0x1p80, 5: 0x1p-80, 6: 0x1p80, 22: 0x1p80, 36: 0x1p-80}
	y, dx, sums := run(factors)
	wantY, wantDX, wantSums := run(nil)
	for i := range rows {
		factor, tolerance := float32(1), 0.0
		if factors[i] != 0 {
			factor, tolerance = factors[i], 2e-6
		}
		for j := range cols {
			closeTo(t, fmt.Sprint("y in row ", i), y.At(i, j), float64(wantY.At(i, j)), tolerance)
			closeTo(t, fmt.Sprint("dx in row ", i), dx.At(i, j)*factor, float64(wantDX.At(i, j)), tolerance)
		}
	}
	for j, want := range wantSums {
		closeTo(t, "dgain and dbias", sums[j], float64(want), 1e-5)
	}
}
