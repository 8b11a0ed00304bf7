package suite

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

// spectralAccuracy is the relative error allowed to every entry, and Spectral's default.
const spectralAccuracy = 1e-6

// spectralCase has several Gaussian matrices, since the iterations needed vary from one to the next.
type spectralCase struct {
	rows, cols, count int
}

func (c spectralCase) String() string { return fmt.Sprintf("%dx%d", c.rows, c.cols) }

func spectralCases() []Case {
	var cases []Case
	for _, c := range []spectralCase{{64, 64, 16}, {256, 256, 8}, {256, 784, 8}, {1024, 1024, 3}} {
		cases = append(cases, Case{"spectral/" + c.String(), c.run})
	}
	return cases
}

func gonumLargest(a kernels.Matrix[float64]) float64 {
	var svd mat.SVD
	if !svd.Factorize(mat.NewDense(a.Rows, a.Cols, a.Data), mat.SVDNone) {
		return math.NaN()
	}
	return svd.Values(nil)[0]
}

// stacked cuts the rows of all into count matrices, and gives their spectral norms.
func stacked[T kernels.Float](all kernels.Matrix[T], count int) (matrices []kernels.Matrix[T], truths []float64) {
	for data := range slices.Chunk(all.Data, len(all.Data)/count) {
		a := kernels.Matrix[T]{Rows: all.Rows / count, Cols: all.Cols, Stride: all.Cols, Data: data}
		matrices, truths = append(matrices, a), append(truths, gonumLargest(widen(a)))
	}
	return matrices, truths
}

// task is to find the largest singular value of each matrix.
func (c spectralCase) task() (task[float64], []kernels.Matrix[float64]) {
	all := operand.Gaussian[float64](c.count*c.rows, c.cols, 1)
	matrices, truths := stacked(all, c.count)
	values := make([]float64, c.count)
	return task[float64]{
		request:  fmt.Sprintf("spectral %d %d %d %g", c.count, c.rows, c.cols, spectralAccuracy),
		operands: map[string][]float64{"matrices": all.Data},
		work:     float64(c.count), result: values, heat: oneHeat,
		verify: func() error { return within(values, truths, spectralAccuracy*slices.Min(truths)) },
	}, matrices
}

func spectralEntry(t task[float64], matrices []kernels.Matrix[float64], form string, tolerance float64) contest.Entry {
	return t.local(basin, form, func() {
		for i, a := range matrices {
			estimate, err := norms.Spectral(a, norms.Tolerance(tolerance), norms.Threads(1))
			if t.result[i] = estimate.Value; err != nil {
				t.result[i] = math.NaN()
			}
		}
	})
}

// loosenedEntry gets what the iterative peers get: the loosest tolerance that
// happens to reach the accuracy on these matrices.
func loosenedEntry(t task[float64], matrices []kernels.Matrix[float64]) contest.Entry {
	for tolerance := 0.1; ; tolerance /= math.Sqrt(10) {
		entry := spectralEntry(t, matrices, "loosened", tolerance)
		if _, err := entry.Check(); err == nil || tolerance < spectralAccuracy {
			return entry
		}
	}
}

func (c spectralCase) run(s *session) error {
	t, matrices := c.task()
	// An SVD's time hardly depends on the matrix, so one will do. It is the oracle, and needs no check.
	svd := unpinned(contest.Unchecked("gonum", "SVD", 1, func() { gonumLargest(matrices[0]) }))
	f := field{entries: []contest.Entry{spectralEntry(t, matrices, "default", spectralAccuracy), loosenedEntry(t, matrices), svd}}
	if err := t.enter(s, &f, numPy, pyTorch); err != nil {
		return err
	}
	o, err := s.run(f)
	if err != nil {
		return err
	}
	heading := func(title string) scoreboard.Heading {
		return scoreboard.Heading{Title: title, Unit: scoreboard.Time("ms", 1e-3)}
	}
	python := func(r *contest.Result) bool { return r.Library != svd.Library }
	s.add(heading("Spectral / fastest of NumPy, SciPy, PyTorch"), c.String(), o.against("default", python))
	s.add(heading("Spectral loosened as they are / the same"), c.String(), o.against("loosened", python))
	s.add(heading("Spectral / gonum's SVD"), c.String(),
		scoreboard.Row{Ours: o.ours("default"), Theirs: o.Find(svd.Library, svd.Form)})
	return nil
}
