package matmul_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/internal/asmtest"
)

// Package kernels reaches these only with the shapes that they are routed.
func TestSkinnyLayersFollowTheOrder(t *testing.T) {
	asmtest.EachKernel(t, testSkinnyLayers[float32], testSkinnyLayers[float64])
}

func testSkinnyLayers[T asm.Float](t *testing.T, p asm.Path) {
	if !asm.Paths[p].Layer {
		t.Skip("the kernels are optional")
	}
	lanes, depths := asm.Lanes[T](p), []int{1, 3, 8, 13, 23, 256, 257, 2*matmul.Chain + 31}
	for skinny := 1; skinny <= asm.Paths[p].FewRows; skinny++ {
		for tall := 1; tall <= 2*lanes+1; tall++ {
			if testing.Short() && (skinny+tall)%5 != 0 {
				continue
			}
			k := depths[(3*skinny+tall)%len(depths)]
			checkLayer(t, p, matmul.FewRowsLayer[T], skinny, tall, k)
			if skinny < lanes {
				checkLayer(t, p, matmul.FewColsLayer[T], tall, skinny, k)
			}
		}
	}
}

func TestBandsFollowTheOrder(t *testing.T) {
	asmtest.EachKernel(t, testBands[float32], testBands[float64])
}

func testBands[T asm.Float](t *testing.T, p asm.Path) {
	offers, lanes := &asm.Paths[p], asm.Lanes[T](p)
	if offers.BandVectors == nil {
		t.Skip("the kernel is optional")
	}
	for m := 1; m <= len(offers.BandVectors); m++ {
		for chains := 1; chains <= offers.BandChains(m, lanes); chains *= 2 {
			bands := func(p asm.Path, y, x, w *asm.Matrix[T], bias *T, floor T) {
				matmul.Bands(p, y, x, w, bias, floor, 1, chains, m%2 == 0)
			}
			for i, k := range []int{1, 7, 8, 30, 256, 257, 512, 515, 1023, 1024, 1030, 1700} {
				if (chains == 1 || k > matmul.Chain) && (!testing.Short() || (i+m)%6 == 0) {
					checkLayer(t, p, bands, m, offers.BandCell(m, lanes, chains)+[]int{0, 1, 4, 19, 37}[(i+m)%5], k)
				}
			}
		}
	}
}

func checkLayer[T asm.Float](t *testing.T, p asm.Path, kernel func(p asm.Path, y, x, w *asm.Matrix[T], bias *T, floor T), m, n, k int) {
	matrix := func(seed uint64, rows, cols int) *asm.Matrix[T] {
		data := asmtest.Guarded(t, asmtest.Edge((m+n)%2), asmtest.Random[T](seed, rows*(cols+1)-1))
		return &asm.Matrix[T]{Rows: rows, Cols: cols, Stride: cols + 1, Data: data}
	}
	y, x, w, bias := matrix(1, m, n), matrix(2, m, k), matrix(3, n, k), asmtest.Random[T](4, n)
	const floor = -0.5
	want := slices.Clone(y.Data)
	for i := range m {
		for j, total := range bias {
			for first := 0; first < k; first += matmul.Chain {
				var chain T
				for term := first; term < min(first+matmul.Chain, k); term++ {
					chain = scalar.FMA(x.Data[i*x.Stride+term], w.Data[j*w.Stride+term], chain)
				}
				total += chain
			}
			want[i*y.Stride+j] = max(floor, total)
		}
	}
	kernel(p, y, x, w, &bias[0], floor)
	asmtest.SameBits(t, fmt.Sprintf("%d×%d×%d", m, n, k), y.Data, want)
}
