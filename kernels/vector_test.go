package kernels_test

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

func TestVectorArithmetic(t *testing.T) {
	asmtest.EachKernel(t, testVectorArithmetic[float32], testVectorArithmetic[float64])
}

func testVectorArithmetic[T kernels.Float](t *testing.T, p asm.Path) {
	for _, n := range []int{0, 1, 37, 384, 4100} {
		x, y := asmtest.Random[T](1, n), asmtest.Random[T](2, n)
		scaled, added, dot, size := make([]T, n), make([]T, n), wide(0), 0.0
		for i := range x {
			scaled[i], added[i] = 0.3*x[i], scalar.FMA(0.3, x[i], y[i])
			dot.Add(dot, new(big.Float).Mul(wide(float64(x[i])), wide(float64(y[i]))))
			size += math.Abs(float64(x[i] * y[i]))
		}
		want, _ := dot.Float64()
		closeTo(t, fmt.Sprint("Dot of ", n), kernels.Dot(x, y, on(p)), want, size*asmtest.Eps[T]())
		kernels.AddScaled(y, 0.3, x, on(p))
		asmtest.SameBits(t, "AddScaled", y, added)
		kernels.Scale(y, 0.3, x, on(p))
		asmtest.SameBits(t, "Scale", y, scaled)
	}
}

func TestTransposeInto(t *testing.T) {
	asmtest.EachKernel(t, testTransposeInto[float32], testTransposeInto[float64])
}

func testTransposeInto[T kernels.Float](t *testing.T, p asm.Path) {
	for _, rows := range []int{1, 3, 8, 13, 16, 21, 259} {
		for _, cols := range []int{1, 7, 16, 67} {
			for _, edge := range asmtest.Edges {
				src, dst := guardedCopy(t, edge, random[T](1, rows, cols), 1), guardedCopy(t, edge, filled[T](cols, rows, 7), 2)
				kernels.TransposeInto(dst, src, on(p))
				asmtest.SameBits(t, fmt.Sprint(rows, "×", cols), dst.Data, restride(transposeIf(kernels.Trans, src), 2).Data)
			}
		}
	}
}

// guardedCopy has gaps of NaN between its rows, and a guard page at one edge.
func guardedCopy[T kernels.Float](t *testing.T, edge asmtest.Edge, m kernels.Matrix[T], gap int) kernels.Matrix[T] {
	m = restride(m, gap)
	m.Data = asmtest.Guarded(t, edge, m.Data)
	return m
}

func TestAdamStepFollowsItsFormula(t *testing.T) {
	asmtest.EachKernel(t, testAdamStep[float32], testAdamStep[float64])
}

func testAdamStep[T kernels.Float](t *testing.T, p asm.Path) {
	const n = 21
	a := kernels.Adam{Rate: 0.1, Beta1: 0.8, Beta2: 0.95, Epsilon: 0.01, Decay: 0.3}
	w, m, v := asmtest.Random[T](0, n), make([]T, n), make([]T, n)
	want, mean, square := widened(w), make([]float64, n), make([]float64, n)
	for step := 1; step <= 10; step++ {
		grad := asmtest.Random[T](uint64(step), n)
		kernels.AdamStep(w, m, v, slices.Clone(grad), a, step, on(p))
		for i, g := range widened(grad) {
			mean[i], square[i] = 0.8*mean[i]+0.2*g, 0.95*square[i]+0.05*g*g
			size := math.Sqrt(square[i]/(1-math.Pow(0.95, float64(step)))) + 0.01
			want[i] = 0.97*want[i] - 0.1*mean[i]/(1-math.Pow(0.8, float64(step)))/size
			closeTo(t, fmt.Sprint("step ", step), w[i], want[i], 16*asmtest.Eps[T]())
		}
	}
}

func TestMulAndAddMulRoundOnce(t *testing.T) {
	asmtest.EachKernel(t, testMul[float32], testMul[float64])
}

func testMul[T kernels.Float](t *testing.T, p asm.Path) {
	for _, n := range []int{0, 1, 2, 67} {
		x, y := asmtest.Guarded(t, asmtest.Back, asmtest.Random[T](1, n)), asmtest.Random[T](2, n)
		products, rest := make([]T, n), make([]T, n)
		for i := range x {
			products[i] = x[i] * y[i]
			rest[i] = T(math.FMA(float64(x[i]), float64(y[i]), -float64(products[i]))) // which is exact
		}
		got := asmtest.Guarded(t, asmtest.Back, y)
		kernels.Mul(got, x, got, on(p))
		asmtest.SameBits(t, "Mul", got, products)
		kernels.Scale(got, -1, got)
		kernels.AddMul(got, x, y, on(p))
		asmtest.SameBits(t, "AddMul", got, rest)
	}
}

func TestMatrixOfSharesItsDataAndPackedKnowsItsDims(t *testing.T) {
	data := make([]float32, 6)
	w := kernels.MatrixOf(2, 3, data)
	w.Set(1, 0, 5)
	asmtest.SameBits(t, "the data", data, []float32{0, 0, 0, 5, 0, 0})
	for _, pack := range []packer{kernels.Pack[float32], kernels.PackBFloat16, kernels.PackInt8} {
		if outputs, inputs := pack(w, nil).Dims(); outputs != 2 || inputs != 3 {
			t.Errorf("the dims are %d and %d", outputs, inputs)
		}
	}
}
