package gemm

import (
	"fmt"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

func TestATriangleHasTheBitsOfTheWholeProduct(t *testing.T) {
	asmtest.EachKernel(t, testTriangle[float32], testTriangle[float64])
}

func testTriangle[T asm.Float](t *testing.T, path asm.Path) {
	sizes := [][2]int{{1, 1}, {9, Chain + 3}, {70, 5}}
	if !testing.Short() && path != asm.Generic {
		sizes = append(sizes, [2]int{blockBytes/Chain/asm.SizeOf[T]() + 37, Chain + 3}) // two blocks of B
	}
	for _, size := range sizes {
		n, k := size[0], size[1]
		a, b, before := asmtest.Random[T](1, n*k), asmtest.Random[T](2, n*k), asmtest.Random[T](3, n*(n+1))
		for variant := range 4 {
			upper, p := variant%2 == 0, Product[T]{M: n, N: n, K: k, CStride: n + 1}
			p.A, p.B, p.Alpha, p.Beta = View[T]{a, k, 1}, View[T]{b, 1, k}, 0.3, []T{0, 0.7, 1, 0}[variant]
			if variant >= 2 {
				p.A, p.B = View[T]{a, 1, n}, View[T]{b, n, 1}
			}
			want, got := slices.Clone(before), slices.Clone(before)
			p.C = want
			p.Run(path, 1)
			for at := range want {
				if i, j := at/(n+1), at%(n+1); i != j && (j < i) == upper {
					want[at] = before[at]
				}
			}
			p.C = got
			p.RunTriangle(path, 1, upper)
			asmtest.SameBits(t, fmt.Sprintf("order %d, %d terms, variant %d", n, k, variant), got, want)
		}
	}
}
