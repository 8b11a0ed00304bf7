package suite

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	lapack "gonum.org/v1/gonum/lapack/gonum"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/kernels/gonumblas"
)

// A factorization is one of gonum's LAPACK, on an n×n matrix.
type factorization struct {
	name  string
	flops float64 // over n³
	input func(n int) []float64
	// prepare returns the call, which works on f in place.
	prepare func(n int, f []float64) func()
	// sides returns two vectors that are equal if f has the factors of a.
	sides func(a, f, v []float64) (got, want []float64)
}

func randomSquare(n int) []float64 { return operand.Random[float64](n, n, 1).Data }

func upperOf(f []float64, op blas.Transpose) operator {
	return triangular(f, blas.Upper, op, blas.NonUnit)
}

var factorizations = []factorization{
	{
		"Cholesky", 1. / 3, dominant,
		func(n int, f []float64) func() { return func() { lapack.Implementation{}.Dpotrf(blas.Upper, n, f, n) } },
		func(a, f, v []float64) (_, _ []float64) {
			return upperOf(f, blas.Trans)(upperOf(f, blas.NoTrans)(v)), general(a, blas.NoTrans)(v)
		},
	},
	{
		"LU", 2. / 3, randomSquare,
		func(n int, f []float64) func() {
			pivots := make([]int, n)
			return func() { lapack.Implementation{}.Dgetrf(n, n, f, n, pivots) }
		},
		func(a, f, v []float64) (got, want []float64) {
			got, want = triangular(f, blas.Lower, blas.NoTrans, blas.Unit)(upperOf(f, blas.NoTrans)(v)), general(a, blas.NoTrans)(v)
			slices.Sort(got) // which undoes any pivoting
			slices.Sort(want)
			return got, want
		},
	},
	{
		"QR", 4. / 3, randomSquare,
		func(n int, f []float64) func() {
			tau, work := make([]float64, n), operand.Slice[float64](256*n)
			return func() { lapack.Implementation{}.Dgeqrf(n, n, f, n, tau, work, len(work)) }
		},
		func(a, f, v []float64) (_, _ []float64) {
			return upperOf(f, blas.Trans)(upperOf(f, blas.NoTrans)(v)), general(a, blas.Trans)(general(a, blas.NoTrans)(v))
		},
	},
}

func factorizationCases() (cases []Case) {
	heading := scoreboard.Heading{Title: "gonum's LAPACK on the back end / OpenBLAS's", Unit: gigaflops}
	for _, f := range factorizations {
		for _, n := range linearAlgebraSizes {
			name := fmt.Sprintf("%s/%d", f.name, n)
			cases = append(cases, Case{"lapack/" + name, func(s *session) error {
				defer blas64.Use(blas64.Implementation())
				blas64.Use(gonumblas.Implementation{})
				t, call := f.task(n)
				return s.besideOpenBLAS(t, call, heading, name)
			}})
		}
	}
	return cases
}

func (f factorization) task(n int) (task[float64], func()) {
	a, factors := f.input(n), operand.Slice[float64](n*n)
	byColumns := func(m []float64) []float64 {
		return transposed(kernels.Matrix[float64]{Rows: n, Cols: n, Stride: n, Data: m}).Data
	}
	factorize, v := f.prepare(n, factors), operand.Random[float64](1, n, 3).Data
	return task[float64]{
		request:  fmt.Sprintf("factorization %s %d", f.name, n),
		operands: map[string][]float64{"a": byColumns(a)},
		work:     f.flops * float64(n) * float64(n) * float64(n), result: factors, heat: oneHeat,
		// Each library leaves the factors in its own layout.
		verify: func() error {
			if sameVector(f.sides(a, factors, v)) == nil {
				return nil
			}
			return sameVector(f.sides(a, byColumns(factors), v))
		},
	}, func() { copy(factors, a); factorize() }
}
