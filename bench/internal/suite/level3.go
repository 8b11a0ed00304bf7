package suite

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels/gonumblas"
)

var linearAlgebraSizes = []int{200, 512, 1000, 2000}

// A level3Case is one routine of the gonum back end on n×n matrices. A flag that the
// routine lacks is '-'.
type level3Case struct {
	routine string
	n       int
	side    blas.Side
	uplo    blas.Uplo
	op      blas.Transpose
}

func (c level3Case) String() string { return fmt.Sprintf("%c%c%c/%d", c.side, c.uplo, c.op, c.n) }

// level3Cases has each variant of a routine at every other size, and each flag at all.
func level3Cases() (cases []Case) {
	sides, ops := []blas.Side{blas.Left, blas.Right}, []blas.Transpose{blas.NoTrans, blas.Trans}
	for _, routine := range []struct {
		name  string
		sides []blas.Side
		ops   []blas.Transpose
	}{
		{"Symm", sides, []blas.Transpose{'-'}}, {"Syrk", []blas.Side{'-'}, ops}, {"Syr2k", []blas.Side{'-'}, ops},
		{"Trmm", sides, ops}, {"Trsm", sides, ops},
	} {
		for turn, n := range linearAlgebraSizes {
			for i, side := range routine.sides {
				for j, op := range routine.ops {
					c := level3Case{routine.name, n, side, []blas.Uplo{blas.Upper, blas.Lower}[(turn+i+j)%2], op}
					cases = append(cases, Case{fmt.Sprintf("level3/%s/%v", c.routine, c), c.run})
				}
			}
		}
	}
	return cases
}

// An operator multiplies a vector by a matrix, with gonum alone. Results are checked on
// one random vector, since whole products would take longer than the contest.
type operator func(v []float64) []float64

func general(a []float64, op blas.Transpose) operator {
	return func(v []float64) []float64 {
		product := make([]float64, len(v))
		gonum.Implementation{}.Dgemv(op, len(v), len(v), 1, a, len(v), v, 1, 0, product, 1)
		return product
	}
}

func symmetric(a []float64, uplo blas.Uplo) operator {
	return func(v []float64) []float64 {
		product := make([]float64, len(v))
		gonum.Implementation{}.Dsymv(uplo, len(v), 1, a, len(v), v, 1, 0, product, 1)
		return product
	}
}

func triangular(a []float64, uplo blas.Uplo, op blas.Transpose, diag blas.Diag) operator {
	return func(v []float64) []float64 {
		product := slices.Clone(v)
		gonum.Implementation{}.Dtrmv(uplo, op, diag, len(v), a, len(v), product, 1)
		return product
	}
}

func sameVector(got, want []float64) error { return within(got, want, 1e-11*floats.Norm(want, 2)) }

// dominant is a random symmetric matrix, whose diagonal makes it positive definite and
// its triangles well conditioned.
func dominant(n int) []float64 {
	a := operand.Random[float64](n, n, 1).Data
	for i := range n {
		a[i*n+i] = float64(n)
		for j := range i {
			a[i*n+j] = a[j*n+i]
		}
	}
	return a
}

// work returns the call, its operations over n³, and two vectors that its result makes equal.
func (c level3Case) work(a, b, out []float64) (call func(), flops float64, sides func(v []float64) (got, want []float64)) {
	n, impl := c.n, gonumblas.Implementation{}
	beside := func(square operator, x, v []float64) []float64 {
		if c.side == blas.Left {
			return square(general(x, blas.NoTrans)(v))
		}
		return general(x, blas.NoTrans)(square(v))
	}
	outer := func(x, y, v []float64) []float64 {
		return general(x, c.op)(general(y, blas.NoTrans+blas.Trans-c.op)(v))
	}
	result, half := general(out, blas.NoTrans), symmetric(out, c.uplo)
	triangle := triangular(a, c.uplo, c.op, blas.NonUnit)
	switch c.routine {
	case "Symm":
		return func() { impl.Dsymm(c.side, c.uplo, n, n, 1, a, n, b, n, 0, out, n) }, 2,
			func(v []float64) (_, _ []float64) { return result(v), beside(symmetric(a, c.uplo), b, v) }
	case "Syrk":
		return func() { impl.Dsyrk(c.uplo, c.op, n, n, 1, a, n, 0, out, n) }, 1,
			func(v []float64) (_, _ []float64) { return half(v), outer(a, a, v) }
	case "Syr2k":
		return func() { impl.Dsyr2k(c.uplo, c.op, n, n, 1, a, n, b, n, 0, out, n) }, 2,
			func(v []float64) (_, _ []float64) {
				return half(v), floats.AddTo(make([]float64, n), outer(a, b, v), outer(b, a, v))
			}
	case "Trmm":
		return func() { copy(out, b); impl.Dtrmm(c.side, c.uplo, c.op, blas.NonUnit, n, n, 1, a, n, out, n) }, 1,
			func(v []float64) (_, _ []float64) { return result(v), beside(triangle, b, v) }
	}
	return func() { copy(out, b); impl.Dtrsm(c.side, c.uplo, c.op, blas.NonUnit, n, n, 1, a, n, out, n) }, 1,
		func(v []float64) (_, _ []float64) { return beside(triangle, out, v), general(b, blas.NoTrans)(v) }
}

func (c level3Case) task() (task[float64], func()) {
	n := c.n
	a, b, out := operand.Random[float64](n, n, 1).Data, operand.Random[float64](n, n, 2).Data, operand.Slice[float64](n*n)
	if c.routine == "Trsm" {
		a = dominant(n)
	}
	call, flops, sides := c.work(a, b, out)
	return task[float64]{
		request:  fmt.Sprintf("level3 %s %d %c %c %c", c.routine, n, c.side, c.uplo, c.op),
		operands: map[string][]float64{"a": a, "b": b},
		work:     flops * float64(n) * float64(n) * float64(n), result: out, heat: oneHeat,
		verify: func() error { return sameVector(sides(operand.Random[float64](1, n, 3).Data)) },
	}, call
}

func (c level3Case) run(s *session) error {
	t, call := c.task()
	return s.besideOpenBLAS(t, call, scoreboard.Heading{Title: c.routine + " / OpenBLAS", Unit: gigaflops}, c.String())
}

func (s *session) besideOpenBLAS(t task[float64], call func(), h scoreboard.Heading, name string) error {
	f := field{entries: []contest.Entry{t.local(basin, "", call)}}
	if err := t.enter(s, &f, openBLAS); err != nil {
		return err
	}
	o, err := s.run(f)
	if err == nil {
		s.add(h, name, o.against("", anyPeer))
	}
	return err
}
