package kernels_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

func TestGemmFollowsItsOrder(t *testing.T) {
	asmtest.EachKernel(t, testGemmOrder[float32], testGemmOrder[float64])
}

func testGemmOrder[T kernels.Float](t *testing.T, p asm.Path) {
	for _, s := range routeShapes() {
		a, b, c := random[T](1, s.m, s.k), random[T](2, s.k, s.n), random[T](3, s.m, s.n)
		for _, f := range []struct{ alpha, beta T }{{1, 0}, {1, 1}, {-0.3, 0.7}} {
			before, start := c, func(i, j int) T { return f.beta * c.At(i, j) }
			if f.beta == 0 {
				before, start = filled(s.m, s.n, nan[T]()), fromZero[T]
			}
			want := specified(f.alpha, a, b, start)
			for _, tr := range transposeCases {
				got := restride(before, 0)
				kernels.Gemm(tr[0], tr[1], f.alpha, transposeIf(tr[0], a), transposeIf(tr[1], b), f.beta, got, on(p))
				sameMatrix(t, fmt.Sprint(s, f, tr), got, want)
			}
		}
	}
}

// layerForms runs a layer with and without ReLU and packing, into outputs that
// fresh supplies, and wants the given x·wᵀ + bias.
func layerForms[T kernels.Float](t *testing.T, want, x, w kernels.Matrix[T], bias []T, fresh func() kernels.Matrix[T], opts ...kernels.Option) {
	t.Helper()
	packed := kernels.Pack(w, bias, opts...)
	elsewhere := kernels.Pack(w, bias, on(asm.Usable()[x.Rows%len(asm.Usable())]))
	for _, form := range []struct {
		name string
		run  func(y kernels.Matrix[T])
		want kernels.Matrix[T]
	}{
		{"Linear", func(y kernels.Matrix[T]) { kernels.Linear(y, x, w, bias, opts...) }, want},
		{"LinearReLU", func(y kernels.Matrix[T]) { kernels.LinearReLU(y, x, w, bias, opts...) }, relu(want)},
		{"Packed.Linear", func(y kernels.Matrix[T]) { packed.Linear(y, x, opts...) }, want},
		{"Packed.LinearReLU", func(y kernels.Matrix[T]) { packed.LinearReLU(y, x, opts...) }, relu(want)},
		{"packed on another path", func(y kernels.Matrix[T]) { elsewhere.LinearReLU(y, x, opts...) }, relu(want)},
	} {
		y := fresh()
		form.run(y)
		asmtest.SameBits(t, fmt.Sprint(form.name, shape{x.Rows, w.Rows, x.Cols}), y.Data, restride(form.want, y.Stride-y.Cols).Data)
	}
}

func nans[T kernels.Float](rows, cols int) func() kernels.Matrix[T] {
	return func() kernels.Matrix[T] { return filled(rows, cols, nan[T]()) }
}

func specifiedLayer[T kernels.Float](x, w kernels.Matrix[T], bias []T) kernels.Matrix[T] {
	return specified(1, x, transposeIf(kernels.Trans, w), func(_, j int) T { return bias[j] })
}

func TestLayersFollowTheirOrder(t *testing.T) {
	asmtest.EachKernel(t, testLayerOrder[float32], testLayerOrder[float64])
}

func testLayerOrder[T kernels.Float](t *testing.T, p asm.Path) {
	for _, s := range routeShapes() {
		x, w, bias := random[T](1, s.m, s.k), random[T](2, s.n, s.k), asmtest.Random[T](3, s.n)
		want := specifiedLayer(x, w, bias)
		layerForms(t, want, x, w, bias, nans[T](s.m, s.n), on(p))
		layerForms(t, specifiedLayer(x, w, make([]T, s.n)), x, w, nil, nans[T](s.m, s.n), on(p))
		// A row alone is what it was in the batch.
		layerForms(t, want.Slice(s.m-1, s.m, 0, s.n), x.Slice(s.m-1, s.m, 0, s.k), w, bias, nans[T](1, s.n), on(p))
	}
}

// A nil bias is read from an array of zeros, which no call of a kernel may outrun.
func TestWideLayersWithoutBias(t *testing.T) {
	asmtest.EachKernel(t, testWideWithoutBias[float32], testWideWithoutBias[float64])
}

func testWideWithoutBias[T kernels.Float](t *testing.T, p asm.Path) {
	for _, s := range []shape{{1, 1024, 65}, {2, 1025, 65}, {1, 9001, 2}, {17, 4099, 1}} {
		x, w := random[T](1, s.m, s.k), random[T](2, s.n, s.k)
		layerForms(t, specifiedLayer(x, w, make([]T, s.n)), x, w, nil, nans[T](s.m, s.n), on(p))
	}
}

func TestRandomShapesAndStrides(t *testing.T) {
	if testing.Short() {
		t.Skip("the fixed shapes reach every route")
	}
	asmtest.EachKernel(t, testRandomShapes[float32], testRandomShapes[float64])
}

func testRandomShapes[T kernels.Float](t *testing.T, p asm.Path) {
	draws := rand.New(rand.NewPCG(7, uint64(p)))
	size := func(most float64) int { return int(math.Pow(most, draws.Float64())) }
	for range 60 {
		m, n, k := size(200), size(200), size(1100)
		// Strides near a page take routes of their own.
		spread := func(a kernels.Matrix[T]) kernels.Matrix[T] {
			return restride(a, []int{0, 5, (2048 - a.Cols) % 1024}[draws.IntN(3)])
		}
		x, w, bias := random[T](1, m, k), random[T](2, n, k), asmtest.Random[T](3, n)
		want := specifiedLayer(x, w, bias)
		layerForms(t, want, spread(x), spread(w), bias, func() kernels.Matrix[T] { return spread(nans[T](m, n)()) }, on(p))

		c, tr := kernels.NewMatrix[T](m, n), transposeCases[draws.IntN(len(transposeCases))]
		for i := range m {
			copy(c.Row(i), bias)
		}
		kernels.Gemm(tr[0], tr[1], 1, spread(transposeIf(tr[0], x)), spread(transposeIf(!tr[1], w)), 1, c, on(p))
		sameMatrix(t, fmt.Sprint("Gemm", shape{m, n, k}, tr), c, want)
	}
}

func TestEveryTileIsExactOnIntegers(t *testing.T) {
	asmtest.EachKernel(t, testIntegerTiles[float32], testIntegerTiles[float64])
}

func testIntegerTiles[T kernels.Float](t *testing.T, p asm.Path) {
	rows, cols := 33, 2*matmul.PanelWidth[T](p)+1
	depths := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 63, 64, 65, 255, 256, 257, 511, 512, 513}
	if testing.Short() {
		rows, depths = 17, []int{1, 3, 9}
	}
	small := func(seed uint64, rows, cols int) kernels.Matrix[T] {
		m := random[T](seed, rows, cols)
		for i, v := range m.Data {
			m.Data[i] = T(int(v * 8))
		}
		return m
	}
	for round, k := range depths {
		x, w, bias := small(1, rows, k), small(2, cols, k), small(3, 1, cols).Data
		want, wT := kernels.NewMatrix[T](rows, cols), transposeIf(kernels.Trans, w)
		for i := range want.Data {
			sum := int(bias[i%cols])
			for d, v := range x.Row(i / cols) {
				sum += int(v) * int(w.At(i%cols, d))
			}
			want.Data[i] = T(sum)
		}
		// One depth gets every height and width; the others a sample of them.
		stride := 1 + 2*k/5*2 + 6
		if round == 1 && !testing.Short() {
			stride = 1
		}
		for at := round % stride; at < rows*cols; at += stride {
			m, n := 1+at/cols, 1+at%cols
			layerForms(t, want.Slice(0, m, 0, n), x.Slice(0, m, 0, k), w.Slice(0, n, 0, k), bias[:n], nans[T](m, n), on(p))
			// Small layers have kernels of their own, which Gemm does not take.
			for tB, b := range map[kernels.Transpose]kernels.Matrix[T]{kernels.Trans: w.Slice(0, n, 0, k), kernels.NoTrans: wT.Slice(0, k, 0, n)} {
				got := nans[T](m, n)()
				kernels.Gemm(kernels.NoTrans, tB, 1, x.Slice(0, m, 0, k), b, 0, got, on(p))
				for i, v := range got.Data {
					if v+bias[i%n] != want.At(i/n, i%n) {
						t.Fatalf("Gemm %d×%d×%d, transposed %v: element %d is %v", m, n, k, tB, i, v)
					}
				}
			}
		}
	}
}

func TestGemmAgreesWithGonum(t *testing.T) {
	asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
		for _, s := range routeShapes() {
			a, b, got := random[float64](4, s.m, s.k), random[float64](5, s.k, s.n), kernels.NewMatrix[float64](s.m, s.n)
			kernels.Gemm(kernels.NoTrans, kernels.NoTrans, 1, a, b, 0, got, on(p))
			var want mat.Dense
			want.Mul(mat.NewDense(s.m, s.k, a.Data), mat.NewDense(s.k, s.n, b.Data))
			if !mat.EqualApprox(mat.NewDense(s.m, s.n, got.Data), &want, 1e-12) {
				t.Errorf("%v differs from gonum", s)
			}
		}
	})
}

func TestProductsKeepTheirBits(t *testing.T) {
	asmtest.EachKernel(t, testGoldenProducts[float32], testGoldenProducts[float64])
}

func testGoldenProducts[T kernels.Float](t *testing.T, p asm.Path) {
	x, w, bias := random[T](1, 19, 300), random[T](2, 21, 300), asmtest.Random[T](3, 21)
	y, dx, dw, dbias := kernels.NewMatrix[T](19, 21), kernels.NewMatrix[T](19, 300), kernels.NewMatrix[T](21, 300), make([]T, 21)
	c := random[T](4, 19, 21)
	kernels.LinearReLU(y, x, w, bias, on(p))
	kernels.InputGradReLU(dx, y, w, x, on(p))
	kernels.WeightGrad(dw, dbias, y, x, on(p))
	kernels.Gemm(kernels.NoTrans, kernels.Trans, 0.3, x, w, -1.7, c, on(p))
	got, want := asmtest.Hash(y.Data, dx.Data, dw.Data, dbias, c.Data), asmtest.ByElement[T]("4fe58c97af092907", "efbbf09bec47ac17")
	if got != want {
		t.Errorf("hash is %s, want %s: users' results would change", got, want)
	}
}

func TestLongSumsStayAccurate(t *testing.T) {
	asmtest.EachKernel(t, testLongSum[float32], testLongSum[float64])
}

func testLongSum[T kernels.Float](t *testing.T, p asm.Path) {
	const k = 100_000
	x, w, y := random[T](1, 1, k), random[T](2, 1, k), kernels.NewMatrix[T](1, 1)
	var sum, lost float64 // Kahan's summation
	for i := range k {
		x.Data[i], w.Data[i] = max(x.Data[i], -x.Data[i]), max(w.Data[i], -w.Data[i])
		term := float64(float64(x.Data[i])*float64(w.Data[i])) - lost
		next := sum + term
		sum, lost = next, next-sum-term
	}
	kernels.Linear(y, x, w, nil, on(p))
	if ratio := math.Abs(float64(y.Data[0])-sum) / (asmtest.Eps[T]() * sum); ratio >= 16 {
		t.Errorf("the error is %.1f·eps·Σ|terms|", ratio)
	}
}

func TestThreadsChangeNoBit(t *testing.T) {
	if testing.Short() {
		t.Skip("only large products use threads")
	}
	asmtest.EachKernel(t, testThreads[float32], testThreads[float64])
}

func testThreads[T kernels.Float](t *testing.T, p asm.Path) {
	for _, s := range []shape{{251, 277, 300}, {2100, 17, 520}, {3, 4001, 800}} {
		x, w, bias := random[T](1, s.m, s.k), random[T](2, s.n, s.k), asmtest.Random[T](3, s.n)
		want := kernels.NewMatrix[T](s.m, s.n)
		kernels.LinearReLU(want, x, w, bias, kernels.Threads(1))
		y, packedY := nans[T](s.m, s.n)(), nans[T](s.m, s.n)()
		kernels.LinearReLU(y, x, w, bias, kernels.Threads(2), on(p))
		kernels.Pack(w, bias).LinearReLU(packedY, x, kernels.Threads(7), on(p))
		sameMatrix(t, fmt.Sprint(s), y, want)
		sameMatrix(t, fmt.Sprint("packed", s), packedY, want)
	}
}

func TestConcurrentCallsKeepTheirBits(t *testing.T) {
	asmtest.EachKernel(t, testConcurrent[float32], testConcurrent[float64])
}

func testConcurrent[T kernels.Float](t *testing.T, p asm.Path) {
	const m, n, k, goroutines = 20, 35, 24, 8
	shared := kernels.Pack(random[T](99, n, k), nil)
	work := func(g int) string {
		x, w, y := random[T](uint64(g), m, k), random[T](uint64(g+50), n, k), kernels.NewMatrix[T](m, 2*n)
		for range 4 {
			kernels.LinearReLU(y.Slice(0, m, 0, n), x, w, nil, on(p))
			shared.Linear(y.Slice(0, m, n, 2*n), x, on(p))
		}
		return asmtest.Hash(y.Data)
	}
	var got [goroutines]string
	var all sync.WaitGroup
	for g := range goroutines {
		all.Go(func() { got[g] = work(g) })
	}
	all.Wait()
	for g := range goroutines {
		if want := work(g); got[g] != want {
			t.Errorf("goroutine %d got %s, and %s alone", g, got[g], want)
		}
	}
}
