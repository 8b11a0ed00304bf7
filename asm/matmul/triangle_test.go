package matmul

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

// Package gonumblas checks the results against gonum's. This holds every path to the
// portable bits, at every width and height of tile.
func TestTriangles(t *testing.T) {
	asmtest.EachKernel(t, testTriangles[float32], testTriangles[float64])
}

func testTriangles[T asm.Float](t *testing.T, p asm.Path) {
	lanes := asm.Lanes[T](p)
	for _, n := range []int{1, 2, 5, 6, 9, 20} {
		for cols := lanes; cols <= PanelWidth[T](p); cols += lanes {
			for _, solve := range []bool{false, true} {
				edge, step := asmtest.Edges[n%2], 1-2*(n%2)
				a, diagonal := asmtest.Guarded(t, edge, asmtest.Random[T](1, n*n)), asmtest.Guarded(t, edge, asmtest.Random[T](2, n))
				for at := range a {
					if i, k := step*(at/n), step*(at%n); i == k || (k > i) == solve {
						a[at] = T(math.NaN())
					}
				}
				apply := func(p asm.Path) []T {
					x, first := asmtest.Guarded(t, edge, asmtest.Random[T](3, n*cols)), (n-1)*(n%2)
					triangle := Triangle[T]{
						Order: n, Cols: cols, A: &a[first*(n+1)], AStride: step * n, ATermStride: step,
						Diagonal: &diagonal[0], X: &x[first*cols], XStride: step * cols,
					}
					if solve {
						SolveLower(p, &triangle)
					} else {
						MultiplyUpper(p, &triangle)
					}
					return x
				}
				what, got := fmt.Sprintf("order %d, %d columns, solve %t", n, cols, solve), apply(p)
				asmtest.SameBits(t, what, got, apply(asm.Generic))
				if slices.ContainsFunc(got, func(x T) bool { return math.IsNaN(float64(x)) }) {
					t.Fatalf("%s: an element outside the triangle was read", what)
				}
			}
		}
	}
}
