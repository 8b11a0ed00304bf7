package suite

import (
	"errors"
	"fmt"
	"math/rand/v2"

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

// batchCases has the ends of the range of shapes, and two that are drawn from between them.
func batchCases[T kernels.Float](seed uint64) (cases []Case) {
	random := rand.New(rand.NewPCG(seed, 1))
	side := func() int { return logUniform(random, 3, 40) }
	for _, shape := range []matrixShape{{3, 3}, {40, 40}, {side(), side()}, {side(), side()}} {
		name := fmt.Sprintf("sweep/norms/SpectralBatch/%s/%v", operand.Precision[T](), shape)
		cases = append(cases, Case{name, func(s *session) error { return runSpectralBatch[T](s, shape) }})
	}
	return cases
}

func runSpectralBatch[T kernels.Float](s *session, shape matrixShape) error {
	const count = 500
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
	ours := contest.Local(basin, "", count, func() { poison(values) },
		func() { err = norms.SpectralBatch(values, matrices, norms.Threads(1)) },
		func() error { return errors.Join(err, eachWithin(values, truths, accuracy)) })
	heading := sweepHeading("SpectralBatch / PyTorch, LAPACK")
	return t.compare(s, ours, heading, fmt.Sprint(precision, "/", shape), pyTorch, openBLAS)
}

func eachWithin[T kernels.Float](got []T, want []float64, accuracy float64) error {
	for i := range want {
		if err := within(got[i:], want[i:i+1], accuracy*want[i]); err != nil {
			return fmt.Errorf("matrix %d: %w", i, err)
		}
	}
	return nil
}
