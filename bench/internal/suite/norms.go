package suite

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

var microseconds = scoreboard.Time("µs", 1e-6)

// normAccuracy is the relative error allowed to a norm, and Spectral's default.
func normAccuracy[T kernels.Float]() float64 {
	if operand.Size[T]() == 4 {
		return 1e-4
	}
	return spectralAccuracy
}

type matrixShape struct{ rows, cols int }

func (s matrixShape) String() string { return fmt.Sprintf("%dx%d", s.rows, s.cols) }

// logUniform is a whole number from low to high.
func logUniform(random *rand.Rand, low, high int) int {
	return int(float64(low) * math.Pow(float64(high+1)/float64(low), random.Float64()))
}

// normCases has the ends of each range of shapes, and shapes that are drawn from between them.
func normCases[T kernels.Float](seed uint64) []Case {
	const drawn, longest = 6, 40_000
	random := rand.New(rand.NewPCG(seed, 1))
	small, oblong := []matrixShape{{3, 3}, {40, 40}}, []matrixShape{{3, longest}, {longest, 3}}
	for i := range drawn {
		small = append(small, matrixShape{logUniform(random, 3, 40), logUniform(random, 3, 40)})
		short := logUniform(random, 3, 400)
		long := min(max(logUniform(random, 50_000, 1_000_000)/short, short), longest)
		oblong = append(oblong, []matrixShape{{short, long}, {long, short}}[i%2])
	}
	var cases []Case
	for _, shape := range small {
		name := fmt.Sprintf("spectral-batch/%s/%v", operand.Precision[T](), shape)
		cases = append(cases, Case{name, func(s *session) error { return runSpectralBatch[T](s, shape) }})
	}
	for _, shape := range oblong {
		for _, call := range normCalls[T]() {
			name := fmt.Sprintf("norms/%s/%s/%v", operand.Precision[T](), call.name, shape)
			cases = append(cases, Case{name, func(s *session) error { return call.run(s, shape) }})
		}
	}
	return cases
}

func runSpectralBatch[T kernels.Float](s *session, shape matrixShape) error {
	const count = 2000
	all := operand.Gaussian[T](count*shape.rows, shape.cols, 1)
	matrices, truths := stacked(all, count)
	values, precision, accuracy := make([]float64, count), operand.Precision[T](), normAccuracy[T]()
	t := task[T]{
		request:  fmt.Sprintf("spectral_batch %s %d %d %d %g", precision, count, shape.rows, shape.cols, accuracy),
		operands: map[string][]T{"matrices": all.Data},
		work:     count, result: make([]T, count), heat: oneHeat,
	}
	t.verify = func() error { return eachWithin(t.result, truths, accuracy) }
	var err error
	ours := contest.Local(basin, "batch", count, func() { poison(values) },
		func() { err = norms.SpectralBatch(values, matrices, norms.Threads(1)) },
		func() error { return errors.Join(err, eachWithin(values, truths, accuracy)) })
	heading := scoreboard.Heading{
		Title: precision + " SpectralBatch / PyTorch, LAPACK", Unit: microseconds,
	}
	return t.compare(s, ours, heading, shape.String(), pyTorch, openBLAS)
}

// compare adds the row of our entry against the fastest form of the peers.
func (t task[T]) compare(
	s *session, ours contest.Entry, h scoreboard.Heading, name string, peers ...*peer,
) error {
	f := field{entries: []contest.Entry{ours}}
	if err := t.enter(s, &f, peers...); err != nil {
		return err
	}
	o, err := s.run(f)
	if err != nil {
		return err
	}
	s.add(h, name, o.against(ours.Form, anyPeer))
	return nil
}

func eachWithin[T kernels.Float](got []T, want []float64, accuracy float64) error {
	for i := range want {
		if err := within(got[i:], want[i:i+1], accuracy*want[i]); err != nil {
			return fmt.Errorf("matrix %d: %w", i, err)
		}
	}
	return nil
}

// A normCall is a function of package norms, with what the worker is asked for and an independent answer.
type normCall[T kernels.Float] struct {
	name, request string
	ours          func(a kernels.Matrix[T], warm *norms.Solver[T]) float64
	truth         func(a kernels.Matrix[float64]) float64
}

// A failed call's value is 0 or too low, which the check finds.
func normCalls[T kernels.Float]() []normCall[T] {
	one := norms.Threads(1)
	return []normCall[T]{
		{"Spectral", "spectral", func(a kernels.Matrix[T], _ *norms.Solver[T]) float64 {
			e, _ := norms.Spectral(a, one)
			return e.Value
		}, gonumLargest},
		{"SpectralUpper", "spectral", func(a kernels.Matrix[T], _ *norms.Solver[T]) float64 {
			upper, _ := norms.SpectralUpper(a, one)
			return upper
		}, gonumLargest},
		{"Power", "power", func(a kernels.Matrix[T], warm *norms.Solver[T]) float64 {
			e, _ := warm.Power(a, 1, one)
			return e.Value
		}, gonumLargest},
		{"Frobenius", "frobenius", func(a kernels.Matrix[T], _ *norms.Solver[T]) float64 {
			return norms.Frobenius(a, one)
		}, func(a kernels.Matrix[float64]) float64 { return floats.Norm(a.Data, 2) }},
		pqCall[T]("L21", "rows", 2, 1), pqCall[T]("L21-by-columns", "columns", 2, 1),
		pqCall[T]("PQ-3-2", "rows", 3, 2), pqCall[T]("PQ-1.5-3-by-columns", "columns", 1.5, 3),
	}
}

func pqCall[T kernels.Float](name, groups string, p, q float64) normCall[T] {
	opts := []norms.Option{norms.Threads(1)}
	if groups == "columns" {
		opts = append(opts, norms.ByColumns())
	}
	ours := func(a kernels.Matrix[T], _ *norms.Solver[T]) float64 { return norms.PQ(a, p, q, opts...) }
	truth := func(a kernels.Matrix[float64]) float64 {
		if groups == "columns" {
			a = transposed(a)
		}
		var rows []float64
		for row := range slices.Chunk(a.Data, a.Cols) {
			rows = append(rows, floats.Norm(row, p))
		}
		return floats.Norm(rows, q)
	}
	return normCall[T]{name, fmt.Sprint(groups, " ", p, " ", q), ours, truth}
}

func (c normCall[T]) run(s *session, shape matrixShape) error {
	a := operand.Gaussian[T](shape.rows, shape.cols, 1)
	var warm norms.Solver[T]
	if _, err := warm.Spectral(a); err != nil {
		return err
	}
	_, start := warm.Vectors()
	truth := []float64{c.truth(widen(a))}
	t := task[T]{
		request:  fmt.Sprintf("norm %s %d %d %s", operand.Precision[T](), shape.rows, shape.cols, c.request),
		operands: map[string][]T{"matrix": a.Data, "start": start},
		work:     1, result: make([]T, 1), heat: oneHeat,
	}
	t.verify = func() error { return eachWithin(t.result, truth, normAccuracy[T]()) }
	ours := t.local(basin, c.name, func() { t.result[0] = T(c.ours(a, &warm)) })
	heading := scoreboard.Heading{
		Title: operand.Precision[T]() + " norms / PyTorch", Unit: microseconds,
	}
	return t.compare(s, ours, heading, fmt.Sprint(c.name, " ", shape), pyTorch)
}
