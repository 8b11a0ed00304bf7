package matvec

import (
	"fmt"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/internal/asmtest"
)

func TestAddOuter(t *testing.T) { asmtest.EachKernel(t, testAddOuter[float32], testAddOuter[float64]) }

func testAddOuter[T asm.Float](t *testing.T, p asm.Path) {
	const rows, step, alpha = 3, 2, 0.3
	lengths := []int{panelCols + 3}
	for cols := 1; cols <= 10*asm.Lanes[T](p); cols += 3 {
		lengths = append(lengths, cols)
	}
	for turn, cols := range lengths {
		edge, stride := asmtest.Edges[turn%2], cols+1
		x, y := asmtest.Guarded(t, edge, asmtest.Random[T](1, (rows-1)*step+1)), asmtest.Guarded(t, edge, asmtest.Random[T](2, cols))
		got := asmtest.Guarded(t, edge, asmtest.Random[T](3, (rows-1)*stride+cols))
		want := slices.Clone(got)
		for i := range rows {
			for j := range cols {
				want[i*stride+j] = scalar.FMA(alpha*x[i*step], y[j], want[i*stride+j])
			}
		}
		AddOuter(p, asm.Matrix[T]{Rows: rows, Cols: cols, Data: got, Stride: stride}, alpha, asm.Matrix[T]{Rows: rows, Cols: 1, Data: x, Stride: step}, y)
		asmtest.SameBits(t, fmt.Sprint(cols, " columns"), got, want)
	}
}
