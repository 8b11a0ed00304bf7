package matmul

import (
	"fmt"
	"math"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

const testRows, testCols = 5, 8

// bothForms multiplies in tiles, and in the plain form.
func bothForms[T asm.Float](a, b []T) (tiled, plain []T) {
	depth := len(b) / testCols
	tiled, plain = make([]T, testRows*testCols), make([]T, testRows*testCols)
	block := Block[T]{
		Rows: testRows, Cols: testCols, Depth: depth, A: &a[0], AStride: depth, ATermStride: 1,
		B: &b[0], PanelWidth: testCols, BStride: testCols, C: &tiled[0], CStride: testCols,
		Epilogue: Epilogue[T]{Addend: &make([]T, testCols)[0], Floor: T(math.Inf(-1))},
	}
	multiplyGeneric(&block)
	block.C = &plain[0]
	for i := range testRows {
		block.multiplyRow(i, 0, testCols)
	}
	return tiled, plain
}

func TestPortableTilesHaveThePlainBits(t *testing.T) {
	testPortableTiles[float32](t)
	testPortableTiles[float64](t)
}

func testPortableTiles[T asm.Float](t *testing.T) {
	const depth = 50
	for _, scale := range []T{1, 0x1p-45, 0x1p-66, 0x1p64} {
		a, b := asmtest.Random[T](1, testRows*depth), asmtest.Random[T](2, depth*testCols)
		for _, matrix := range [][]T{a, b} {
			for i := range matrix {
				matrix[i] *= scale
			}
		}
		tiled, plain := bothForms(a, b)
		asmtest.SameBits(t, fmt.Sprint("at the scale ", scale), tiled, plain)
	}
}

// Each case is an FMA that rounding twice gets wrong. It takes each place in the tiles.
func TestPortableTilesRoundOnce(t *testing.T) {
	f := math.Float32frombits
	for _, c := range []struct{ a, b, addend, want float32 }{
		{4097, 4097, 0x1p-30, 16785410},
		{f(0x3f800001), f(0x337ffffe), f(0x3f800001), f(0x3f800001)},
		{f(0x1a000001), f(0x19fffffe), f(0x00400001), f(0x00400001)},
	} {
		for at := range testRows * testCols {
			i, j := at/testCols, at%testCols
			a, b := make([]float32, testRows*2), make([]float32, 2*testCols)
			a[2*i], a[2*i+1], b[j], b[testCols+j] = 1, c.a, c.addend, c.b
			if tiled, _ := bothForms(a, b); tiled[at] != c.want {
				t.Errorf("%+v in row %d and column %d is %v", c, i, j, tiled[at])
			}
		}
	}
}
