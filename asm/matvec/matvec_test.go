package matvec_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/internal/asmtest"
)

// matvecShapes crosses every edge of a group of rows, a line, a panel and a call.
func matvecShapes() [][2]int {
	shapes := [][2]int{{5, 4095}, {2, 4096}, {3, 4100}, {5, 4097}, {1, 8200}, {4099, 3}}
	if !testing.Short() {
		shapes = append(shapes, [2]int{37, 4096}, [2]int{35, 4111})
	}
	for cols := 1; cols <= 35; cols++ {
		shapes = append(shapes, [2]int{1, cols}, [2]int{4, cols}, [2]int{9 + cols%3, cols})
	}
	return shapes
}

// gappedMatrix has NaN between its rows and nothing after the last.
func gappedMatrix[T asm.Float](rows, cols int, entries []T) asm.Matrix[T] {
	a := asm.Matrix[T]{Rows: rows, Cols: cols, Stride: cols + 3}
	a.Data = slices.Repeat([]T{T(math.NaN())}, (rows-1)*a.Stride+cols)
	for i := range rows {
		copy(a.Data[i*a.Stride:], entries[i*cols:][:cols])
	}
	return a
}

type matvecResults[T asm.Float] struct {
	dots, axpys, gramT, gramY []T
	squares                   []float64
}

// runMatvec calls every kernel with all operands against an unreadable page.
func runMatvec[T asm.Float](t *testing.T, p asm.Path, edge asmtest.Edge, a asm.Matrix[T], x, weights []T) matvecResults[T] {
	guard := func(values []T) []T { return asmtest.Guarded(t, edge, values) }
	a.Data, x, weights = guard(a.Data), guard(x), guard(weights)
	r := matvecResults[T]{
		dots: guard(weights), axpys: guard(x), gramT: guard(weights), gramY: guard(x),
		squares: asmtest.Guarded(t, edge, slices.Repeat([]float64{1}, a.Rows)),
	}
	matvec.Dots(p, r.dots, 3, a, x)
	matvec.Axpys(p, r.axpys, 3, a, weights)
	matvec.GramStep(p, r.gramY, r.gramT, a, x)
	matvec.RowPowers(p, r.squares, a, 2)
	return r
}

func (r matvecResults[T]) mustEqual(t *testing.T, shape [2]int, want matvecResults[T]) {
	t.Helper()
	asmtest.SameBits(t, fmt.Sprint("Dots ", shape), r.dots, want.dots)
	asmtest.SameBits(t, fmt.Sprint("Axpys ", shape), r.axpys, want.axpys)
	asmtest.SameBits(t, fmt.Sprint("GramStep's t ", shape), r.gramT, want.gramT)
	asmtest.SameBits(t, fmt.Sprint("GramStep's y ", shape), r.gramY, want.gramY)
	asmtest.SameBits(t, fmt.Sprint("RowPowers ", shape), r.squares, want.squares)
}

func TestMatvecIsExactOnIntegers(t *testing.T) {
	asmtest.EachKernel(t, testMatvecExact[float32], testMatvecExact[float64])
}

func testMatvecExact[T asm.Float](t *testing.T, p asm.Path) {
	integers := func(seed uint64, n int) []T {
		values := asmtest.Random[T](seed, n)
		for i, v := range values {
			values[i] = T(math.Floor(2*float64(v)+2) + 1)
		}
		return values
	}
	for _, shape := range matvecShapes() {
		rows, cols := shape[0], shape[1]
		a, x, weights := gappedMatrix(rows, cols, integers(1, rows*cols)), integers(2, cols), integers(3, rows)
		want := matvecResults[T]{
			dots: slices.Clone(weights), axpys: slices.Clone(x), gramT: make([]T, rows), gramY: slices.Clone(x),
			squares: slices.Repeat([]float64{1}, rows),
		}
		for i := range rows {
			row := a.Data[i*a.Stride:][:cols]
			for j, entry := range row {
				want.gramT[i] += entry * x[j]
				want.squares[i] += float64(entry * entry)
			}
			want.dots[i] += 3 * want.gramT[i]
			for j, entry := range row {
				want.axpys[j] += 3 * weights[i] * entry
				want.gramY[j] += want.gramT[i] * entry
			}
		}
		for _, edge := range asmtest.Edges {
			runMatvec(t, p, edge, a, x, weights).mustEqual(t, shape, want)
		}
	}
}

func TestMatvecsKeepTheirBits(t *testing.T) {
	asmtest.EachKernel(t, testMatvecGolden[float32], testMatvecGolden[float64])
}

func testMatvecGolden[T asm.Float](t *testing.T, p asm.Path) {
	var products [][]T
	var squares [][]float64
	for _, shape := range [][2]int{{1, 1}, {3, 7}, {9, 29}, {6, 64}, {13, 203}, {5, 4133}} {
		rows, cols := shape[0], shape[1]
		a := gappedMatrix(rows, cols, asmtest.Random[T](1, rows*cols))
		r := runMatvec(t, p, asmtest.Back, a, asmtest.Random[T](2, cols), asmtest.Random[T](3, rows))
		products, squares = append(products, r.dots, r.axpys, r.gramT, r.gramY), append(squares, r.squares)
	}
	got := asmtest.Hash(products...) + " " + asmtest.Hash(squares...)
	if want := asmtest.ByElement[T]("01caf2cd112dae98 a83772afa4a7c59f", "7552e283e08cf399 29cc47f39892b50b"); got != want {
		t.Errorf("hashes are %s, want %s", got, want)
	}
}

// Products that underflow to -0 show whether the padding of a row is added.
func TestMatvecSignOfZero(t *testing.T) {
	asmtest.EachKernel(t, testMatvecSignOfZero[float32], testMatvecSignOfZero[float64])
}

func testMatvecSignOfZero[T asm.Float](t *testing.T, p asm.Path) {
	tiny := T(asmtest.ByElement[T](1e-30, 1e-200))
	for cols := 1; cols <= 33; cols++ {
		a := gappedMatrix(5, cols, slices.Repeat([]T{-tiny}, 5*cols))
		x := slices.Repeat([]T{tiny}, cols)
		want := runMatvec(t, asm.Generic, asmtest.Back, a, x, make([]T, 5))
		runMatvec(t, p, asmtest.Back, a, x, make([]T, 5)).mustEqual(t, [2]int{5, cols}, want)
	}
}

func TestConvert(t *testing.T) {
	t.Run("to float32", func(t *testing.T) {
		asmtest.EachKernel(t, testConvert[float32, float32], testConvert[float32, float64])
	})
	t.Run("to float64", func(t *testing.T) {
		asmtest.EachKernel(t, testConvert[float64, float32], testConvert[float64, float64])
	})
}

func testConvert[D, S asm.Float](t *testing.T, p asm.Path) {
	const scale = 0.3
	for _, shape := range matvecShapes() {
		rows, cols := shape[0], shape[1]
		entries, scaled := asmtest.Random[S](1, rows*cols), make([]D, rows*cols)
		for i, entry := range entries {
			scaled[i] = D(scale * float64(entry))
		}
		for _, edge := range asmtest.Edges {
			src := asm.Matrix[S]{Rows: rows, Cols: cols, Data: asmtest.Guarded(t, edge, entries), Stride: cols}
			dst := gappedMatrix(rows, cols, make([]D, rows*cols))
			dst.Data = asmtest.Guarded(t, edge, dst.Data)
			matvec.Convert(p, dst, scale, src)
			asmtest.SameBits(t, fmt.Sprint(shape), dst.Data, gappedMatrix(rows, cols, scaled).Data)
		}
	}
}
