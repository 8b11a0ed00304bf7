package gemm

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

// sparseProduct has about the given share of A nonzero, and NaN in every gap.
func sparseProduct[T asm.Float](m, n, k int, density T) Product[T] {
	nan := T(math.NaN())
	a, b := asmtest.Random[T](1, m*(k+1)-1), asmtest.Random[T](2, k*n)
	for i, coin := range asmtest.Random[T](3, len(a)) {
		if i%(k+1) == k {
			a[i] = nan
		} else if coin+1 >= 2*density {
			a[i] *= 0 // of either sign
		}
	}
	return Product[T]{
		M: m, N: n, K: k, A: View[T]{a, k + 1, 1}, B: View[T]{b, n, 1},
		C: slices.Repeat([]T{nan}, m*(n+3)-3), CStride: n + 3, Epilogue: Epilogue[T]{Alpha: -0.3},
	}
}

func TestSparseGivesTheDenseBits(t *testing.T) {
	asmtest.EachKernel(t, testSparse[float32], testSparse[float64])
}

func testSparse[T asm.Float](t *testing.T, path asm.Path) {
	width := sparseWidth[T]()
	shapes := [][3]int{{sparseRows + 1, width, 3}, {33, 2*width + 5, 1}, {40, width + 1, 17}, {32, width, 63}, {32, 2 * width, 64}}
	for _, shape := range shapes {
		for i, density := range []T{0, 0.1, 0.5, 0.9} {
			want := sparseProduct(shape[0], shape[1], shape[2], density)
			if density > 0 {
				want.A.Data[0] = T(math.NaN()) // which is not a zero
			}
			got, edge := want, asmtest.Edges[i%2]
			got.A.Data, got.B.Data = asmtest.Guarded(t, edge, want.A.Data), asmtest.Guarded(t, edge, want.B.Data)
			got.C = asmtest.Guarded(t, edge, want.C)
			got.SkipZeros = true
			got.Run(path, 1)
			want.Run(path, 1)
			asmtest.SameBits(t, fmt.Sprint(shape, " at density ", density), got.C, want.C)
		}
	}
}

// A NaN in B, which the caller has promised not to give, shows whether the zeros
// that meet it were skipped.
func TestOnlySparseRowsSkipTheirZeros(t *testing.T) {
	asmtest.EachPath(t, func(t *testing.T, path asm.Path) {
		for density, sparseEnough := range map[float32]bool{0.5: true, 0.7: false} {
			p := sparseProduct(64, 96, 64, density)
			p.SkipZeros, p.A.Data[0], p.B.Data[0] = true, 0, float32(math.NaN())
			p.Run(path, 1)
			if skipped := !math.IsNaN(float64(p.C[0])); skipped != (sparseEnough && asm.Paths[path].Sparse) {
				t.Errorf("at density %v, zeros were skipped: %v", density, skipped)
			}
		}
	})
}

func BenchmarkSparse(b *testing.B) {
	for _, path := range asm.Usable()[1:] {
		for _, density := range []float32{0.25, 0.55, 1} {
			b.Run(fmt.Sprintf("isa=%v/density=%v", path, density), func(b *testing.B) {
				p := sparseProduct(256, 785, 64, density)
				p.SkipZeros = true
				for b.Loop() {
					p.Run(path, 1)
				}
			})
		}
	}
}
