package suite

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels/gonumblas"
)

// An everydayCall is what a user of gonum writes, timed with the back end and without.
type everydayCall struct {
	name string
	n    int
	// inMean calls count in the table's mean.
	inMean bool
	// call returns numbers that depend on all its work, or none if it failed.
	call func(e *everydayOperands) []float64
}

// everydayOperands are inputs, and receivers that the calls use again.
type everydayOperands struct {
	square, tall *mat.Dense    // n×n and 2n×n
	observed     *mat.VecDense // 2n
	definite     *mat.SymDense
	factored     mat.Cholesky // of definite

	dense    mat.Dense
	vector   mat.VecDense
	sym      mat.SymDense
	cholesky mat.Cholesky
	lu       mat.LU
	qr       mat.QR
}

func newEverydayOperands(n int) *everydayOperands {
	e := &everydayOperands{
		square: gonumblas.ToDense(operand.Random[float64](n, n, 2)), tall: gonumblas.ToDense(operand.Random[float64](2*n, n, 3)),
		observed: mat.NewVecDense(2*n, operand.Random[float64](1, 2*n, 4).Data), definite: mat.NewSymDense(n, dominant(n)),
	}
	e.factored.Factorize(e.definite)
	return e
}

func unless(failed bool, values ...float64) []float64 {
	if failed {
		return nil
	}
	return values
}

var everydayCalls = []everydayCall{
	{"stat.CovarianceMatrix", 1000, true, func(e *everydayOperands) []float64 {
		stat.CovarianceMatrix(&e.sym, e.square, nil)
		return e.sym.RawSymmetric().Data
	}},
	{"Cholesky.Factorize", 1000, true, func(e *everydayOperands) []float64 {
		failed := !e.cholesky.Factorize(e.definite)
		return unless(failed, e.cholesky.LogDet())
	}},
	{"Cholesky.SolveTo", 1000, true, func(e *everydayOperands) []float64 {
		failed := e.factored.SolveTo(&e.dense, e.square) != nil
		return unless(failed, e.dense.RawMatrix().Data...)
	}},
	{"Dense.Mul-SymDense", 1000, true, func(e *everydayOperands) []float64 {
		e.dense.Mul(e.definite, e.square)
		return e.dense.RawMatrix().Data
	}},
	{"Dense.Inverse", 1000, true, func(e *everydayOperands) []float64 {
		failed := e.dense.Inverse(e.square) != nil
		return unless(failed, e.dense.RawMatrix().Data...)
	}},
	{"Dense.Mul", 1000, false, func(e *everydayOperands) []float64 {
		e.dense.Mul(e.square, e.square)
		return e.dense.RawMatrix().Data
	}},
	{"Cholesky.SolveVecTo", 1000, false, func(e *everydayOperands) []float64 {
		failed := e.factored.SolveVecTo(&e.vector, e.square.RowView(0)) != nil
		return unless(failed, e.vector.RawVector().Data...)
	}},
	{"LU.Factorize", 1000, false, func(e *everydayOperands) []float64 {
		e.lu.Factorize(e.square)
		size, sign := e.lu.LogDet()
		return []float64{size, sign}
	}},
	{"QR.Factorize", 1000, false, func(e *everydayOperands) []float64 {
		e.qr.Factorize(e.square)
		return []float64{e.qr.Cond()}
	}},
	{"least-squares", 500, false, func(e *everydayOperands) []float64 {
		failed := e.vector.SolveVec(e.tall, e.observed) != nil
		return unless(failed, e.vector.RawVector().Data...)
	}},
	{"PC.PrincipalComponents", 300, false, func(e *everydayOperands) []float64 {
		var pc stat.PC
		failed := !pc.PrincipalComponents(e.tall, nil)
		return unless(failed, pc.VarsTo(nil)...)
	}},
	{"SVD.Factorize", 300, false, func(e *everydayOperands) []float64 {
		var svd mat.SVD
		failed := !svd.Factorize(e.square, mat.SVDThin)
		return unless(failed, svd.Values(nil)...)
	}},
	{"EigenSym.Factorize", 300, false, func(e *everydayOperands) []float64 {
		var eigen mat.EigenSym
		failed := !eigen.Factorize(e.definite, true)
		return unless(failed, eigen.Values(nil)...)
	}},
	{"Eigen.Factorize", 300, false, func(e *everydayOperands) []float64 {
		var eigen mat.Eigen
		ok, traceOfSquare := eigen.Factorize(e.square, mat.EigenRight), complex128(0)
		for _, value := range eigen.Values(nil) {
			traceOfSquare += value * value
		}
		return unless(!ok, real(traceOfSquare))
	}},
}

func everydayCases() (cases []Case) {
	for _, c := range everydayCalls {
		cases = append(cases, Case{"everyday/" + c.name, c.run})
	}
	return cases
}

// entries has gonum alone first, whose check leaves the values that ours must match.
func (c everydayCall) entries() []contest.Entry {
	operands := newEverydayOperands(c.n)
	var got, want []float64
	through := func(backEnd blas.Float64) func() {
		return func() {
			blas64.Use(backEnd)
			got = c.call(operands)
		}
	}
	alone := contest.Local("gonum", "alone", 1, func() {}, through(gonum.Implementation{}), func() error {
		want = append(want[:0], got...)
		return nil
	})
	ours := contest.Local(basin, "", 1, func() { clear(got) }, through(gonumblas.Implementation{}), func() error {
		if len(got) == 0 || len(got) != len(want) {
			return errors.New("wrong result: the call failed")
		}
		return within(got, want, 1e-9*floats.Norm(want, 2))
	})
	return []contest.Entry{unpinned(alone), ours}
}

func (c everydayCall) run(s *session) error {
	defer blas64.Use(blas64.Implementation())
	o, err := s.run(field{entries: c.entries()})
	if err != nil {
		return err
	}
	row := o.against("", anyPeer)
	row.OutsideMean = !c.inMean
	heading := scoreboard.Heading{Title: "Everyday calls on the back end / gonum alone", Unit: scoreboard.Time("ms", 1e-3)}
	s.add(heading, fmt.Sprintf("%s/%d", c.name, c.n), row)
	return nil
}
