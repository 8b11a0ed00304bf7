package sgd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

// differenceHessian is made of central differences of the gradient.
func differenceHessian(risk *Risk[float64], w []float64) *mat.SymDense {
	const h = 1e-6
	hessian, above, below := mat.NewSymDense(len(w), nil), make([]float64, len(w)), make([]float64, len(w))
	for i, x := range w {
		moved := slices.Clone(w)
		moved[i] = x + h
		risk.Evaluate(moved, above)
		moved[i] = x - h
		risk.Evaluate(moved, below)
		for j := range w {
			hessian.SetSym(i, j, (above[j]-below[j])/(2*h))
		}
	}
	return hessian
}

func sharpness[T kernels.Float](t *testing.T, risk *Risk[T], w []T) float64 {
	t.Helper()
	top, err := risk.Sharpness(t.Context(), w)
	if err != nil {
		t.Fatal(err)
	}
	return top
}

func checkCurvature(t *testing.T, risk *Risk[float64], w []float64) (top float64) {
	hessian, v, got := differenceHessian(risk, w), asmtest.Random[float64](1, len(w)), make([]float64, len(w))
	var want mat.VecDense
	want.MulVec(hessian, mat.NewVecDense(len(v), v))
	risk.HessianProduct(got, w, v)
	for d, x := range got {
		near(t, "an element of the product", x, want.AtVec(d), 1e-8)
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(hessian, false) {
		t.Fatal("gonum found no eigenvalues")
	}
	top = slices.Max(eigen.Values(nil))
	near(t, "the sharpness", sharpness(t, risk, w), top, 1e-8)
	return top
}

func TestSharpnessAgreesWithADenseEigensolver(t *testing.T) {
	rows := max(replicas(300), 5)
	for _, n := range everyKindOfNetwork() {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			w := anyWeights(n, 6)
			top := checkCurvature(t, newRisk(t, n, randomData[float64](n, rows, 5)), w)
			near(t, "the sharpness in float32", sharpness(t, newRisk(t, n, randomData[float32](n, rows, 5)), converted[float32](w)), top, 1e-5)
		})
	}
	teacher := Pair[float64](2, 0.7)
	population, err := teacher.Risk(teacher.Network, rows)
	if err != nil {
		t.Fatal(err)
	}
	checkCurvature(t, population, randomWeights[float64](teacher.Network, 1))
}

func TestSharpnessAtItsEdges(t *testing.T) {
	data := newData[float64](1, 1, 1)
	data.X.Data[0] = 1
	// 1 - exp(-w²/2) has the second derivative (1 - w²)·exp(-w²/2).
	bump := newRisk(t, network(ReLU, Bounded, 1, 1), data)
	near(t, "a negative sharpness", sharpness(t, bump, []float64{2}), -3*math.Exp(-2), 1e-14)
	unit := newRisk(t, network(ReLU, Squared, 1, 1, 1), data)
	near(t, "the sharpness of a dead unit", sharpness(t, unit, []float64{-1, 1}), 0, 0)
	for _, w := range [][]float64{{math.NaN(), 1}, {1e200, 1e200}} {
		if got := sharpness(t, unit, w); !math.IsNaN(got) {
			t.Errorf("the sharpness at %v is %v", w, got)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := bump.Sharpness(ctx, []float64{2}); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

func TestSharpnessKeepsItsBits(t *testing.T) {
	asmtest.EachKernel(t, testSharpnessBits[float32], testSharpnessBits[float64])
}

func testSharpnessBits[T kernels.Float](t *testing.T, path asm.Path) {
	var tops []float64
	for _, n := range []Network{network(ReLU, Bounded, 4, 2, 1), network(Tanh, Squared, 2, 3, 2, 2), network(ReLU, CrossEntropy, 2, 3, 3)} {
		tops = append(tops, sharpness(t, newRisk(t, n, randomData[T](n, 9, 1), on(path)), randomWeights[T](n, 2)))
	}
	if got, want := asmtest.Hash(tops), asmtest.ByElement[T]("e453fe345c93c841", "7ffbe5616040cc43"); got != want {
		t.Errorf("the hash is %s, want %s", got, want)
	}
}
