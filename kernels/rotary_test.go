package kernels_test

import (
	"fmt"
	"math/cmplx"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

func TestRotaryMultipliesComplexNumbersWithTheSameBitsEverywhere(t *testing.T) {
	t.Run("float32", testRotary[float32])
	t.Run("float64", testRotary[float64])
}

func testRotary[T kernels.Float](t *testing.T) {
	type size struct{ rows, half, heads, position int }
	cases := []size{{70, 1, 5, 0}, {3, 4, 3, -2}, {20, 7, 1, 1 << 30}, {3, 16, 2, 131_071}, {9, 43, 3, 9}}
	if !testing.Short() {
		cases = append(cases, size{3, 3, asm.ElementsPerCall/6 + 2, 5})
	}
	for n, c := range cases {
		x, frequencies := random[T](1, c.rows, 2*c.half*c.heads), asmtest.Random[float64](2, c.half)
		want := kernels.NewMatrix[T](x.Rows, x.Cols)
		kernels.Rotary(want, x, frequencies, c.position, on(asm.Generic))
		for at := range len(x.Data) / 2 {
			first, j := at/c.half*2*c.half+at%c.half, at%c.half
			pair := func(m kernels.Matrix[T]) complex128 {
				return complex(float64(m.Data[first]), float64(m.Data[first+c.half]))
			}
			turned := pair(x) * cmplx.Rect(1, float64(float64(c.position+first/x.Cols)*frequencies[j]))
			if off := cmplx.Abs(pair(want) - turned); !(off <= 4*asmtest.Eps[T]()) {
				t.Fatalf("%v: pair %d is off by %g", c, at, off)
			}
		}

		edge := asmtest.Edges[n%2]
		frequencies = asmtest.Guarded(t, edge, frequencies)
		for _, p := range asm.Usable() {
			y, inPlace := guardedCopy(t, edge, filled[T](x.Rows, x.Cols, 7), 1), guardedCopy(t, edge, x, 2)
			kernels.Rotary(y, inPlace, frequencies, c.position, on(p))
			asmtest.SameBits(t, fmt.Sprint(c, " on ", p), y.Data, restride(want, 1).Data)
			for i := range x.Rows {
				row := inPlace.Slice(i, i+1, 0, x.Cols)
				kernels.Rotary(row, row, frequencies, c.position+i, on(p))
			}
			sameMatrix(t, fmt.Sprint(c, " a row at a time, in place on ", p), inPlace, want)
		}
	}
}

func TestRotaryKeepsItsBits(t *testing.T) {
	asmtest.EachKernel(t, testRotaryHash[float32], testRotaryHash[float64])
}

func testRotaryHash[T kernels.Float](t *testing.T, p asm.Path) {
	x := random[T](1, 50, 76)
	kernels.Rotary(x, x, asmtest.Random[float64](2, 19), 4000, on(p))
	if got, want := asmtest.Hash(x.Data), asmtest.ByElement[T]("1d6e735f4de8cd14", "423220a77f6d2183"); got != want {
		t.Errorf("the hash is %s, want %s", got, want)
	}
}
