package norms_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

func TestFixedNetwork(t *testing.T) {
	asmtest.EachKernel(t, testFixedNetwork[float32], testFixedNetwork[float64])
}

func testFixedNetwork[T kernels.Float](t *testing.T, p asm.Path) {
	layers := []kernels.Matrix[T]{
		fromRows[T]([]float64{.9, -1.1, .1, 0}, []float64{.2, 0, 1.2, -.8}),
		fromRows[T]([]float64{1.5, -1.2}),
	}
	digits := asmtest.ByElement[T](1e-7, 1e-9)
	wantClose(t, "L,2,1 by rows", norms.NetworkL21(layers, on(p)), 4.801739934, digits)
	wantClose(t, "L,2,1 by columns", norms.NetworkL21(layers, on(p), norms.ByColumns()), 6.726113904, digits)
	wantClose(t, "s₁", must(norms.Spectral(layers[0], on(p)))(t).Value, 1.542192020, digits)
	wantClose(t, "s₂", must(norms.Spectral(layers[1], on(p)))(t).Value, 1.920937271, digits)
	wantClose(t, "S", must(norms.SpectralProduct(layers, on(p)))(t), 1.542192020*1.920937271, digits)
	wantClose(t, "stable rank", must(norms.StableRank(layers[0], on(p)))(t), 4.15/(1.542192020*1.542192020), 2*digits)
}

func TestFrobeniusOfManyOnes(t *testing.T) {
	skipIfShort(t)
	a := kernels.NewMatrix[float32](5000, 5000)
	for i := range a.Data {
		a.Data[i] = 1
	}
	asmtest.EachPath(t, func(t *testing.T, p asm.Path) { wantClose(t, "the norm", norms.Frobenius(a, on(p)), 5000, 0) })
}

func byRows(m *mat.Dense, p, q float64) float64 {
	groups := make([]float64, m.RawMatrix().Rows)
	for i := range groups {
		groups[i] = floats.Norm(m.RawRowView(i), p)
	}
	return floats.Norm(groups, q)
}

// The shapes have joined rows with and without some left over, several blocks, and several panels.
func TestEntrywiseNormsOfOblongMatrices(t *testing.T) {
	t.Run("float32", testOblongEntrywise[float32])
	t.Run("float64", testOblongEntrywise[float64])
}

func testOblongEntrywise[T kernels.Float](t *testing.T) {
	skipIfShort(t)
	for _, shape := range [][2]int{{9000, 1}, {11_567, 3}, {512, 16}, {141, 250}, {3, 12_500}, {1, 40_000}} {
		a := uniform[T](1, shape[0], shape[1])
		for _, pq := range [][2]float64{{2, 2}, {2, 1}, {1, math.Inf(1)}, {math.Inf(1), 1}, {3, 2}, {2.5, 4}} {
			p, q, name := pq[0], pq[1], fmt.Sprint(shape, pq)
			rows, cols := norms.PQ(a, p, q), norms.PQ(a, p, q, norms.ByColumns())
			wantClose(t, name, rows, byRows(dense(a), p, q), 1e-13)
			wantClose(t, name+" by columns", cols, byRows(mat.DenseCopyOf(dense(a).T()), p, q), 1e-13)
			wantClose(t, name+" with gaps", norms.PQ(padded(a, 1), p, q), rows, 0)
			wantClose(t, name+" by columns with gaps", norms.PQ(padded(a, 1), p, q, norms.ByColumns()), cols, 0)
		}
	}
}

func TestPQ(t *testing.T) { asmtest.EachKernel(t, testPQ[float32], testPQ[float64]) }

func testPQ[T kernels.Float](t *testing.T, path asm.Path) {
	a := uniform[T](1, 7, 12).Slice(0, 7, 1, 12)
	clear(a.Row(2))
	a.Set(3, 0, 0)
	copy(a.Row(3), timesPowerOfTwo[T](a, int(asmtest.ByElement[T](-20.0, -1060.0))).Row(3))
	far := int(asmtest.ByElement[T](100.0, 990.0))
	exponents := []float64{1, 1.5, 2, 3, 4, 16, 40, math.Inf(1)}
	for _, p := range exponents {
		for _, q := range exponents {
			name, want := fmt.Sprintf("(%g,%g)", p, q), byRows(dense(a), p, q)
			wantClose(t, name+" by columns", norms.PQ(a, p, q, on(path), norms.ByColumns()), byRows(mat.DenseCopyOf(dense(a).T()), p, q), 4e-15)
			for _, shift := range []int{0, far, -far} {
				wantClose(t, name, norms.PQ(timesPowerOfTwo[T](a, shift), p, q, on(path)), math.Ldexp(want, shift), 4e-15)
			}
		}
	}
	wantClose(t, "a huge p and q", norms.PQ(a, 1e300, 1e300, on(path)), byRows(dense(a), math.Inf(1), math.Inf(1)), 0)
	wantClose(t, "a huge p", norms.PQ(a, 1e300, 1, on(path)), byRows(dense(a), math.Inf(1), 1), 4e-15)
	wantClose(t, "an empty matrix", norms.PQ(kernels.NewMatrix[T](0, 3), 3, 3, on(path)), 0, 0)
}

func TestSpectralProduct(t *testing.T) {
	var layers []kernels.Matrix[float64]
	wantClose(t, "no layers", must(norms.SpectralProduct(layers))(t), 1, 0)
	for _, entry := range []float64{1e300, 2e300, 1e-300, 3e-300} {
		layers = append(layers, fromRows[float64]([]float64{entry}))
	}
	wantClose(t, "huge then tiny layers", must(norms.SpectralProduct(layers))(t), 6, 1e-15)

	product, err := norms.SpectralProduct(append(layers, uniform[float64](1, 70, 70)), norms.MaxIterations(4))
	if !errors.Is(err, norms.ErrNotConverged) || !strings.Contains(err.Error(), "layer 5") || !(product > 6) {
		t.Errorf("got %g, %v; want an estimate and an error about layer 5", product, err)
	}
}
