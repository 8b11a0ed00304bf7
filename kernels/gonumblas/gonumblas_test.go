package gonumblas

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/testblas"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

var _ interface {
	blas.Float32
	blas.Float64
} = Implementation{}

func TestGonumsOwnCases(t *testing.T) {
	testblas.TestDgemm(t, Implementation{})
	testblas.DgemvTest(t, Implementation{})
}

// wantGonumsResult compares all of C's memory, gaps included.
func wantGonumsResult[T asm.Float](t *testing.T, c *call[T], gonums, ours library[T]) {
	t.Helper()
	want := *c
	want.c = slices.Clone(c.c)
	want.run(gonums)
	if c.beta == 0 && c.alpha != 0 {
		for i := range c.c {
			c.c[i] = T(math.NaN()) // which must not be read
		}
	}
	c.run(ours)
	for i := range c.c {
		c.c[i], want.c[i] = c.c[i]+0, want.c[i]+0 // the sign of zero is not promised
	}
	asmtest.SameBits(t, c.String(), c.c, want.c)
}

func TestSameResults(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testSameResults(t, gonums32, ours32) })
	t.Run("float64", func(t *testing.T) { testSameResults(t, gonums64, ours64) })
}

func testSameResults[T asm.Float](t *testing.T, gonums, ours library[T]) {
	scalars := [][2]T{{1, 0}, {1, 1}, {-2, 0.5}, {0, 3}, {3, 0}}
	sizes := append(shapes([]int{1, 3, 9, 37, 130, 700}, 60_000), [3]int{150, 270, 300})
	gemvSizes := [][2]int{{67, 65}, {3, 5}, {5, 4200}, {301, 25}}
	if testing.Short() {
		sizes, gemvSizes = shapes([]int{1, 9, 70}, 5000), gemvSizes[:1]
	}
	turn := 0
	for _, size := range sizes {
		for _, tA := range []blas.Transpose{blas.NoTrans, blas.ConjTrans} {
			for _, tB := range transposes {
				turn++
				s := scalars[turn%len(scalars)]
				wantGonumsResult(t, newGemm(tA, tB, size[0], size[1], size[2], turn%3, s[0], s[1]), gonums, ours)
			}
		}
	}
	for _, size := range gemvSizes {
		for _, tA := range transposes {
			for _, inc := range [][2]int{{1, 1}, {2, 1}, {1, 3}, {3, 2}, {-1, 1}, {2, -2}} {
				for _, s := range scalars {
					wantGonumsResult(t, newGemv(tA, size[0], size[1], 2, inc[0], inc[1], s[0], s[1]), gonums, ours)
				}
			}
		}
	}
}

func panicOf[T asm.Float](c *call[T], l library[T]) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	c.run(l)
	return ""
}

func TestSamePanics(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testSamePanics(t, gonums32, ours32) })
	t.Run("float64", func(t *testing.T) { testSamePanics(t, gonums64, ours64) })
}

func testSamePanics[T asm.Float](t *testing.T, gonums, ours library[T]) {
	for name, spoil := range map[string]func(c *call[T]){
		"tA":       func(c *call[T]) { c.tA = 'x' },
		"tB":       func(c *call[T]) { c.tB = 0 },
		"m":        func(c *call[T]) { c.m = -c.m },
		"m and n":  func(c *call[T]) { c.m, c.n = -c.m, -c.n },
		"n and k":  func(c *call[T]) { c.n, c.k = -c.n, -c.k },
		"lda":      func(c *call[T]) { c.lda-- },
		"ldb":      func(c *call[T]) { c.ldb-- },
		"ldc":      func(c *call[T]) { c.ldc-- },
		"short a":  func(c *call[T]) { c.a = c.a[:len(c.a)-1] },
		"short b":  func(c *call[T]) { c.b = c.b[:len(c.b)-1] },
		"short c":  func(c *call[T]) { c.c = c.c[:len(c.c)-1] },
		"no terms": func(c *call[T]) { c.k = 0 },
	} {
		for _, tA := range transposes {
			for _, c := range []*call[T]{
				newGemm[T](tA, blas.NoTrans, 11, 12, 13, 0, 1, 1), newGemm[T](tA, blas.Trans, 13, 12, 11, 0, 1, 1), newGemv[T](tA, 70, 80, 0, 1, 1, 1, 1),
			} {
				spoil(c)
				if got, want := panicOf(c, ours), panicOf(c, gonums); got != want {
					t.Errorf("%v with a bad %s: the panic is %q, and gonum's %q", c, name, got, want)
				}
			}
		}
	}
}

func TestWhichCallsAreTaken(t *testing.T) {
	const n = 70
	parent := asmtest.Random[float64](1, 3*n*n)
	block := func(column int) []float64 { return parent[column:] }
	product := func(a, b, c []float64) *call[float64] {
		return &call[float64]{tA: blas.NoTrans, tB: blas.NoTrans, m: n, n: n, k: n, alpha: 1, a: a, b: b, c: c, lda: 3 * n, ldb: 3 * n, ldc: 3 * n}
	}
	for _, test := range []struct {
		name  string
		call  *call[float64]
		taken bool
	}{
		{"blocks of one parent", product(block(0), block(n), block(2*n)), true},
		{"the same inputs", product(block(0), block(0), block(n)), true},
		{"the output overlaps a", product(block(0), block(2*n), block(n-1)), false},
		{"the output is b", product(block(0), block(n), block(n)), false},
	} {
		for _, test.call.isGemv = range []bool{false, true} {
			if got, want := isTaken(test.call), test.taken && asm.Best() != asm.Generic; got != want {
				t.Errorf("%s, %v: taken is %t, want %t", test.name, test.call, got, want)
			}
		}
	}
}
