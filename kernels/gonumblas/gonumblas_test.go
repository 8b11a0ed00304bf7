package gonumblas

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

// eachVariant runs the two instances of a generic test on every routine and setting of its flags.
func eachVariant(t *testing.T,
	single func(t *testing.T, v variant, gonums, ours *library[float32]), double func(t *testing.T, v variant, gonums, ours *library[float64]),
) {
	for r := range routines {
		t.Run(r.String(), func(t *testing.T) {
			for _, v := range r.variants() {
				single(t, v, gonums32, ours32)
				double(t, v, gonums64, ours64)
			}
		})
	}
}

// wantGonumsResult makes the call as users do, and then offers it to the kernels whatever
// its size. It compares all memory, gaps and the other triangle included.
func wantGonumsResult[T asm.Float](t *testing.T, c *call[T], gonums, ours *library[T]) {
	t.Helper()
	want := c.clone()
	want.run(gonums)
	// With a beta of 0 the kernels must not read C. Some of gonum's routines do.
	poisoned := c.clone()
	if c.beta == 0 && c.alpha != 0 && c.routine.among(gemm, symm, syrk, syr2k, gemv) {
		poisoned.c = slices.Repeat([]T{T(math.NaN())}, len(c.c))
	}
	compare := func(got *call[T]) {
		t.Helper()
		// The sign of zero is not promised.
		unsigned := func(c *call[T]) []T {
			all := slices.Concat(c.c, c.b, c.a)
			for i := range all {
				all[i] += 0
			}
			return all
		}
		asmtest.SameBits(t, c.String(), unsigned(got), unsigned(want))
		// Only a norm is inexact, and gonum's by more the longer it is.
		tolerance := 0.0
		if c.routine == nrm2 {
			tolerance = asmtest.Eps[T]() * float64(c.n) * float64(want.result)
		}
		if !(math.Abs(float64(got.result-want.result)) <= tolerance) {
			t.Fatalf("%v: the result is %g, want %g", c, got.result, want.result)
		}
	}
	if poisoned.try() {
		compare(poisoned)
	}
	c.run(ours)
	compare(c)
}

func TestSameResults(t *testing.T) {
	eachVariant(t, testSameResults[float32], testSameResults[float64])
}

func testSameResults[T asm.Float](t *testing.T, v variant, gonums, ours *library[T]) {
	shapes := v.shapes([]int{1, 3, 9, 37, 130, 700}, 20_000)
	switch {
	case testing.Short():
		shapes = v.shapes([]int{1, 9, 35}, 3000)
	case v.routine < gemv && v.diag == blas.Unit:
		shapes = append(shapes, shape{140, 135, 1})
	case v.routine < gemv: // several blocks of each kind, and then few columns beside a large matrix
		shapes = append(shapes, shape{150, 270, 300}, shape{290, 75, 20}, shape{410, 2, 600}, shape{2, 410, 3})
	default:
		shapes = append(shapes, shape{301, 25, 1}, shape{67, 301, 1})
		if v.uplo == '-' {
			shapes = append(shapes, shape{5, 4200, 1})
		}
	}
	scalars := [][2]T{{1, 0}, {1, 1}, {-2, 0.5}, {0, 3}, {3, 0}}
	turn := int(v.side) + 2*int(v.uplo) + int(v.tA) + int(v.diag)
	for _, s := range shapes {
		gaps := [][3]int{{0, 0, 0}, {2, 1, 0}, {0, 0, 2}, {1, 2, 1}}
		if v.routine < gemv {
			gaps = gaps[turn%len(gaps):][:1]
		}
		for _, gaps := range gaps {
			turn++
			alpha, beta := scalars[turn%len(scalars)][0], scalars[turn%len(scalars)][1]
			wantGonumsResult(t, newCall(v, s, gaps, alpha, beta, gonums), gonums, ours)
		}
	}
}

func TestBesideGuardPages(t *testing.T) {
	eachVariant(t, testBesideGuardPages[float32], testBesideGuardPages[float64])
}

func testBesideGuardPages[T asm.Float](t *testing.T, v variant, gonums, ours *library[T]) {
	for _, edge := range asmtest.Edges {
		c := newCall(v, shape{19, 21, 5}, [3]int{}, 1, 1, gonums)
		want := c.clone()
		want.run(ours)
		c.a, c.b, c.c = asmtest.Guarded(t, edge, c.a), asmtest.Guarded(t, edge, c.b), asmtest.Guarded(t, edge, c.c)
		if c.try() && !slices.EqualFunc(c.c, want.c, sameNumber) {
			t.Errorf("%v: the result depends on where the operands lie", c)
		}
	}
}

func TestThreadsGiveTheSameResults(t *testing.T) {
	if testing.Short() || asm.Best() == asm.Generic {
		t.Skip("needs large matrices, and the kernels")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for r := symm; r <= trsm; r++ {
		for _, v := range r.variants()[:4] {
			runtime.GOMAXPROCS(1)
			c := newCall(v, shape{310, 330, 290}, [3]int{1, 2, 3}, -2, 0.5, ours64)
			want := c.clone()
			want.run(ours64)
			runtime.GOMAXPROCS(3)
			if asmtest.GoroutinesStarted(func() { c.run(ours64) }) == 0 {
				t.Errorf("%v used no other thread", c)
			}
			asmtest.SameBits(t, c.String(), c.c, want.c)
		}
	}
}

func panicOf[T asm.Float](c *call[T], l *library[T]) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	c.run(l)
	return ""
}

func TestSamePanics(t *testing.T) { eachVariant(t, testSamePanics[float32], testSamePanics[float64]) }

// Some of these calls are unusual and not bad, and then the results must agree.
func testSamePanics[T asm.Float](t *testing.T, v variant, gonums, ours *library[T]) {
	s := shape{17, 18, 19}
	switch {
	case (testing.Short() || v.routine == trmv) && v != v.routine.variants()[0], testing.Short() && v.routine == trmv:
		return
	case v.routine >= dot:
		s.n = leastUpdate
	case v.routine >= trmv:
		s.n = map[routine]int{trmv: leastTrmv, trsv: leastTrsv}[v.routine]
	case v.routine >= gemv:
		s = shape{70, 80, 1}
	}
	sound := newCall(v, s, [3]int{}, 1, 1, gonums)
	if taken := sound.pays() && sound.clone().try(); taken != (asm.Best() != asm.Generic) {
		t.Fatalf("%v: taken is %t", sound, taken)
	}
	backwards := sound.clone()
	if backwards.ldc = -backwards.ldc; backwards.try() {
		t.Errorf("%v was taken", backwards)
	}
	shorter := func(x []T) []T { return x[:max(len(x)-1, 0):max(len(x)-1, 0)] }
	for name, spoil := range map[string]func(c *call[T]){
		"side":       func(c *call[T]) { c.side = 'x' },
		"uplo":       func(c *call[T]) { c.uplo = blas.All },
		"tA":         func(c *call[T]) { c.tA = 'x' },
		"tB":         func(c *call[T]) { c.tB = 0 },
		"diag":       func(c *call[T]) { c.diag = 0 },
		"m":          func(c *call[T]) { c.m = -c.m },
		"n":          func(c *call[T]) { c.n = -c.n },
		"m and n":    func(c *call[T]) { c.m, c.n = -c.m, -c.n },
		"n and k":    func(c *call[T]) { c.n, c.k = -c.n, -c.k },
		"lda":        func(c *call[T]) { c.lda-- },
		"ldb":        func(c *call[T]) { c.ldb-- },
		"ldc":        func(c *call[T]) { c.ldc-- },
		"short a":    func(c *call[T]) { c.a = shorter(c.a) },
		"short b":    func(c *call[T]) { c.b = shorter(c.b) },
		"short c":    func(c *call[T]) { c.c = shorter(c.c) },
		"no rows":    func(c *call[T]) { c.m = 0 },
		"no columns": func(c *call[T]) { c.n = 0 },
		"no terms":   func(c *call[T]) { c.k = 0 },
	} {
		got, want := sound.clone(), sound.clone()
		spoil(got)
		spoil(want)
		if got, want := panicOf(got, ours), panicOf(want, gonums); got != want {
			t.Errorf("%v with a bad %s: the panic is %q, and gonum's %q", sound, name, got, want)
		}
		if !slices.EqualFunc(got.c, want.c, sameNumber) {
			t.Errorf("%v with a bad %s: the result is not gonum's", sound, name)
		}
	}
}

func sameNumber[T asm.Float](x, y T) bool {
	return x == y || math.IsNaN(float64(x)) && math.IsNaN(float64(y))
}

func TestOverlappingCallsAreLeftToGonum(t *testing.T) {
	const n = 40
	for r := range dot {
		for _, test := range []struct {
			name    string
			a, b, c int // the first columns, in one parent
			taken   bool
		}{
			{"blocks of one parent", 0, n, 2 * n, true},
			{"the same inputs", 0, 0, n, true},
			{"the output is a", 0, 2 * n, 0, false},
			{"the output is b", 0, n, n, r.among(syrk, trmm, trsm, trmv, trsv)},
			{"the output starts in a's last column", 0, 2 * n, n - 1, r == ger},
		} {
			parent := asmtest.Random[float64](1, 3*n*n)
			c := &call[float64]{
				variant: r.variants()[0], m: n, n: n, k: n, alpha: 1,
				a: parent[test.a:], b: parent[test.b:], c: parent[test.c:], lda: 3 * n, ldb: 3 * n, ldc: 3 * n,
			}
			if got, want := c.try(), test.taken && asm.Best() != asm.Generic; got != want {
				t.Errorf("%s, %v: taken is %t, want %t", test.name, c, got, want)
			}
		}
	}
	x := asmtest.Random[float64](1, 2*n)
	if tryAxpy(n, 1, x, 1, x[n-1:], 1) || trySwap(n, x[n-1:], 1, x, 1) {
		t.Error("vectors that share an element were taken")
	}
}

func TestNoAllocations(t *testing.T) {
	if asm.RaceDetector || asm.Best() == asm.Generic {
		t.Skip("pools drop memory under the race detector, and gonum allocates")
	}
	for r := range routines {
		c := newCall(r.variants()[0], shape{20, 140, 20}, [3]int{1, 1, 1}, 1, 0, gonums64)
		if allocations := testing.AllocsPerRun(3, func() { c.try() }); allocations > 0 {
			t.Errorf("%v allocates %g times", c, allocations)
		}
	}
}
