package kernels_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

func TestBackwardFollowsItsOrder(t *testing.T) {
	asmtest.EachKernel(t, testBackwardOrder[float32], testBackwardOrder[float64])
}

func testBackwardOrder[T kernels.Float](t *testing.T, p asm.Path) {
	for _, s := range routeShapes() {
		dy, w, x := random[T](1, s.m, s.k), random[T](2, s.k, s.n), random[T](3, s.m, s.n)
		copy(x.Data, []T{0, nan[T](), -nan[T](), T(math.Copysign(0, -1)), T(math.Inf(1))})
		want, dx := specified(1, dy, w, fromZero[T]), nans[T](s.m, s.n)()
		kernels.InputGrad(dx, dy, w, on(p))
		sameMatrix(t, fmt.Sprint("InputGrad", s), dx, want)

		for i, v := range x.Data {
			if positive := v > 0; !positive {
				want.Data[i] = 0
			}
		}
		kernels.InputGradReLU(dx, dy, w, x, on(p))
		sameMatrix(t, fmt.Sprint("InputGradReLU", s), dx, want)

		dy, x = random[T](4, s.k, s.m), random[T](5, s.k, s.n)
		dw, dbias := nans[T](s.m, s.n)(), nans[T](1, s.m)()
		kernels.WeightGrad(dw, dbias.Data, dy, x, on(p))
		sameMatrix(t, fmt.Sprint("dw", s), dw, specified(1, transposeIf(kernels.Trans, dy), x, fromZero[T]))
		sameMatrix(t, fmt.Sprint("dbias", s), dbias, specified(1, filled[T](1, s.k, 1), dy, fromZero[T]))
	}
}

func TestBackwardAgreesWithFiniteDifferences(t *testing.T) {
	asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
		const batch, inputs, hidden, outputs = 6, 4, 5, 3
		x, w1, w2 := random[float64](1, batch, inputs), random[float64](2, hidden, inputs), random[float64](3, outputs, hidden)
		bias := asmtest.Random[float64](4, hidden)
		h, y := kernels.NewMatrix[float64](batch, hidden), kernels.NewMatrix[float64](batch, outputs)
		loss := func() (halfSquares float64) {
			kernels.LinearReLU(h, x, w1, bias, on(p))
			kernels.Linear(y, h, w2, nil, on(p))
			for _, v := range y.Data {
				halfSquares += v * v / 2
			}
			return halfSquares
		}
		loss()
		dh, dx := kernels.NewMatrix[float64](batch, hidden), kernels.NewMatrix[float64](batch, inputs)
		dw, dbias := kernels.NewMatrix[float64](hidden, inputs), make([]float64, hidden)
		kernels.InputGradReLU(dh, y, w2, h, on(p))
		kernels.WeightGrad(dw, dbias, dh, x, on(p))
		kernels.InputGrad(dx, dh, w1, on(p))

		for name, pair := range map[string][2][]float64{"w": {w1.Data, dw.Data}, "bias": {bias, dbias}, "x": {x.Data, dx.Data}} {
			values, gradient := pair[0], pair[1]
			for i, v := range values {
				const step = 1e-6
				values[i] = v + step
				above := loss()
				values[i] = v - step
				slope := (above - loss()) / (2 * step)
				values[i] = v
				if math.Abs(slope-gradient[i]) > 1e-7 {
					t.Errorf("d%s[%d] is %g, but the slope is %g", name, i, gradient[i], slope)
				}
			}
		}
	})
}
