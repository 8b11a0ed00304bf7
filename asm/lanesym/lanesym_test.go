package lanesym_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanesym"
	"github.com/basin/basin/internal/asmtest"
)

// entries give each lane a spectrum of another kind, so that the lanes stop at different times.
// They take a random number, and the indices of the vector and of its element.
var entries = [lanesym.Lanes]func(random float64, k, i int) float64{
	func(r float64, _, _ int) float64 { return r },
	func(_ float64, k, i int) float64 { return float64((k + 1) * (i%3 - 2)) }, // rank 1
	func(_ float64, k, i int) float64 { return 3 * delta(k, i) },
	func(r float64, k, i int) float64 { return delta(k, i) + float64(r*0x1p-30) },
	func(r float64, _, i int) float64 { return math.Ldexp(r, 140-20*i) },
	func(r float64, _, i int) float64 { return math.Ldexp(r, -140-i%2*300) },
	func(_ float64, k, i int) float64 { return delta(k, i) - delta(k, i+1) },
	func(_ float64, k, i int) float64 { return delta(k/3, i/3) * float64(1+k%3*(i%3)) }, // equal blocks
}

func delta(i, j int) float64 {
	if i == j {
		return 1
	}
	return 0
}

// solved has the first count kinds, as two panels of either layout, and NaN everywhere else.
func solved(p asm.Path, order, count int) (*lanesym.Batch, []*mat.Dense) {
	terms, random := order+2, asmtest.Random[float64](uint64(order), (order+2)*order)
	x := lanesym.Panel{Cells: make([]lanesym.Cell, terms*order), Terms: 2, TermStep: order, RowStep: 1}
	if order%2 == 0 {
		x.TermStep, x.RowStep = 1, terms
	}
	for i := range x.Cells {
		for lane := range lanesym.Lanes {
			x.Cells[i][lane] = math.NaN()
		}
	}
	var vectors []*mat.Dense
	for lane, entry := range entries[:count] {
		vectors = append(vectors, mat.NewDense(terms, order, nil))
		vectors[lane].Apply(func(k, i int, _ float64) float64 {
			x.Cells[k*x.TermStep+i*x.RowStep][lane] = entry(random[k*order+i], k, i)
			return x.Cells[k*x.TermStep+i*x.RowStep][lane]
		}, vectors[lane])
	}
	b := &lanesym.Batch{Order: order, Count: count}
	b.AddGram(p, x, true)
	b.AddGram(p, x, true) // which must forget the call before
	x.Cells, x.Terms = x.Cells[2*x.TermStep:], terms-2
	b.AddGram(p, x, false)
	b.Solve(p)
	return b, vectors
}

var orders = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 19, 33, 42, 63, 64}

func TestAgainstSVD(t *testing.T) {
	for _, order := range orders {
		b, vectors := solved(asm.Best(), order, lanesym.Lanes)
		for lane, a := range vectors {
			var svd mat.SVD
			if !svd.Factorize(a, mat.SVDNone) {
				t.Fatal("gonum's SVD failed")
			}
			largest, trace := math.Pow(svd.Values(nil)[0], 2), math.Pow(a.Norm(2), 2)
			if !(math.Abs(b.Largest[lane]/largest-1) < 1e-14 && math.Abs(b.Trace[lane]/trace-1) < 1e-14) {
				t.Errorf("order %d, lane %d: got %g and the trace %g, want %g and %g",
					order, lane, b.Largest[lane], b.Trace[lane], largest, trace)
			}
		}
	}
}

func TestLanesKeepTheirBits(t *testing.T) {
	asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
		var results [][]float64
		for _, order := range orders {
			all, _ := solved(p, order, lanesym.Lanes)
			results = append(results, all.Largest[:], all.Trace[:])
			for lane := range lanesym.Lanes {
				x := asmtest.Random[float64](1, order)
				all.Restore(lane, x)
				results = append(results, x)
			}
			count := 1 + order%3*(order%4) // alone, a large matrix is reduced along its rows
			few, _ := solved(p, order, count)
			asmtest.SameBits(t, fmt.Sprint("beside NaN, order ", order), few.Largest[:count], all.Largest[:count])
		}
		if got, want := asmtest.Hash(results...), "ba98d431ab416834"; got != want {
			t.Errorf("the hash is %s, want %s", got, want)
		}
	})
}

func TestGather(t *testing.T) { asmtest.EachKernel(t, testGather[float32], testGather[float64]) }

func testGather[T asm.Float](t *testing.T, p asm.Path) {
	for n := 1; n <= 13; n++ {
		var sources lanesym.Sources[T]
		got, want := make([]lanesym.Cell, n+1), make([]lanesym.Cell, n+1)
		for lane := range sources {
			source := asmtest.Guarded(t, asmtest.Edges[lane%2], asmtest.Random[T](uint64(lane), n))
			sources[lane] = &source[0]
			for i, x := range source {
				want[i][lane] = float64(x)
			}
		}
		lanesym.Gather(p, got[:n], &sources, lanesym.Lanes)
		if !slices.Equal(got, want) {
			t.Errorf("%d cells and one beyond are %v, want %v", n, got, want)
		}
	}
}
