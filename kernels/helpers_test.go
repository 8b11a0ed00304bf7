package kernels_test

import (
	"math"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/internal/option"
	"github.com/basin/basin/kernels"
)

func on(p asm.Path) kernels.Option { return kernels.Option(option.MaxPath(p)) }

func nan[T kernels.Float]() T { return T(math.NaN()) }

func matrix[T kernels.Float](rows, cols int, data ...T) kernels.Matrix[T] {
	return kernels.Matrix[T]{Rows: rows, Cols: cols, Data: data, Stride: cols}
}

func random[T kernels.Float](seed uint64, rows, cols int) kernels.Matrix[T] {
	return kernels.MatrixOf(rows, cols, asmtest.Random[T](seed, rows*cols))
}

func filled[T kernels.Float](rows, cols int, v T) kernels.Matrix[T] {
	m := kernels.NewMatrix[T](rows, cols)
	for i := range m.Data {
		m.Data[i] = v
	}
	return m
}

// restride copies m with NaN in gaps between its rows, and none after the last.
func restride[T kernels.Float](m kernels.Matrix[T], gap int) kernels.Matrix[T] {
	wide := filled(m.Rows, m.Cols+gap, nan[T]()).Slice(0, m.Rows, 0, m.Cols)
	for i := range m.Rows {
		copy(wide.Row(i), m.Row(i))
	}
	return wide
}

func transposeIf[T kernels.Float](t kernels.Transpose, m kernels.Matrix[T]) kernels.Matrix[T] {
	if t == kernels.NoTrans {
		return m
	}
	transposed := kernels.NewMatrix[T](m.Cols, m.Rows)
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			transposed.Set(j, i, v)
		}
	}
	return transposed
}

var transposeCases = [][2]kernels.Transpose{
	{kernels.NoTrans, kernels.NoTrans}, {kernels.NoTrans, kernels.Trans},
	{kernels.Trans, kernels.NoTrans}, {kernels.Trans, kernels.Trans},
}

func sameMatrix[T kernels.Float](t testing.TB, what string, got, want kernels.Matrix[T]) {
	t.Helper()
	asmtest.SameBits(t, what, restride(got, 0).Data, restride(want, 0).Data)
}

// specified is alpha·a·b + start, in the order that the package documents.
func specified[T kernels.Float](alpha T, a, b kernels.Matrix[T], start func(i, j int) T) kernels.Matrix[T] {
	c := kernels.NewMatrix[T](a.Rows, b.Cols)
	for i := range c.Rows {
		for j := range c.Cols {
			total := start(i, j)
			for first := 0; first < a.Cols; first += 256 {
				var run T
				for k := first; k < min(first+256, a.Cols); k++ {
					run = scalar.FMA(a.Data[i*a.Stride+k], b.Data[k*b.Stride+j], run)
				}
				total = scalar.FMA(alpha, run, total)
			}
			c.Set(i, j, total)
		}
	}
	return c
}

func fromZero[T kernels.Float](_, _ int) T { return 0 }

func relu[T kernels.Float](m kernels.Matrix[T]) kernels.Matrix[T] {
	m = restride(m, 0)
	for i, v := range m.Data {
		if v < 0 {
			m.Data[i] = 0
		}
	}
	return m
}

type shape struct{ m, n, k int }

// routeShapes reach every route of the driver, with ragged edges.
func routeShapes() []shape {
	shapes := []shape{{1, 1, 1}, {1, 35, 261}, {5, 32, 9}, {16, 17, 23}, {17, 3, 258}, {23, 70, 5}, {35, 10, 67}}
	if !testing.Short() {
		shapes = append(shapes, shape{53, 131, 515}, shape{19, 1100, 257}, shape{401, 16, 8}, shape{290, 9, 300}, shape{131, 81, 70}, shape{4, 128, 300},
			shape{7, 21, 520}, shape{6, 3, 600}, shape{20, 33, 1023}, shape{33, 17, 61}, shape{15, 33, 300},
			shape{32, 5, 1022}, shape{32, 21, 512},
			shape{1, 1, 4400}, shape{2, 1, 4352}, shape{2, 3, 4200}, shape{4400, 1, 2}, shape{2, 4200, 1},
			shape{9, 1, 300}, shape{70, 1, 17}, shape{2, 19, 1024}, shape{3, 40, 1021}, shape{5, 24, 512},
			shape{9, 257, 2}, shape{257, 9, 2})
	}
	return shapes
}
