package suite

import (
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// minibatchCase is minibatch SGD in float32, with a data set for each replica.
// A call takes JAX about one turn.
type minibatchCase struct {
	operand.Training
	batch, replicas, steps int
	adam                   bool
}

func minibatchCases() []Case {
	var cases []Case
	for _, adam := range []bool{false, true} {
		for _, c := range []minibatchCase{
			{training(512, 4, 2, 1), 16, 64, 700, adam},
			{training(512, 4, 2, 1), 64, 64, 250, adam},
			{training(512, 16, 8, 1), 32, 32, 500, adam},
			{training(512, 16, 64, 1), 32, 32, 160, adam},
			{training(512, 16, 32, 32, 1), 32, 32, 100, adam},
			{training(301, 6, 3, 1), 11, 64, 700, adam},
			{training(1001, 13, 5, 1), 51, 32, 400, adam},
			{training(777, 9, 21, 1), 25, 32, 400, adam},
			{training(401, 7, 11, 5, 1), 19, 32, 400, adam},
			{training(255, 33, 15, 1), 45, 32, 180, adam},
		} {
			cases = append(cases, Case{"minibatch/" + c.String(), c.run})
		}
	}
	return cases
}

func (c minibatchCase) optimizerName() string {
	if c.adam {
		return "adam"
	}
	return "sgd"
}

func (c minibatchCase) String() string {
	return fmt.Sprintf("%s/%v/batch=%d", c.optimizerName(), c.Training, c.batch)
}

// minibatchTask has as its result, for the first and the last replica, the final
// weights and then the rows that it drew. Each library draws its own.
type minibatchTask struct {
	task[float32]
	minibatchCase
	ensemble sgd.Ensemble[float32]
}

func (c minibatchCase) checkedReplicas() []int { return []int{0, c.replicas - 1} }

func (c minibatchCase) newTask() *minibatchTask {
	e, sets := operand.NewEnsemble[float32](c.Training, c.replicas, c.steps)
	e.Rule = sgd.Minibatch{Size: c.batch}
	if c.adam {
		e.Optimizer, e.Schedule.Rate = sgd.Adam{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}, 1e-3
	}
	t := &minibatchTask{minibatchCase: c, ensemble: e}
	size := len(e.Start) + c.steps*c.batch
	t.task = task[float32]{
		request:  fmt.Sprintf("minibatch %d %s %s", c.batch, c.optimizerName(), ensembleRequest(e, c.Training, c.replicas, 0, "none")),
		operands: ensembleOperands(e, sets), work: float64(c.replicas * c.steps), result: make([]float32, 2*size), heat: oneHeat,
		verify: func() error {
			for i, replica := range c.checkedReplicas() {
				if err := c.verifyReplica(e, sets[replica], t.result[i*size:][:size]); err != nil {
					return fmt.Errorf("replica %d: %w", replica, err)
				}
			}
			return nil
		},
	}
	return t
}

// verifyReplica repeats the whole run on the rows that were drawn.
func (c minibatchCase) verifyReplica(e sgd.Ensemble[float32], data sgd.Data[float32], result []float32) error {
	got, rows := widenAll(result[:len(e.Start)]), result[len(e.Start):]
	if err := verifyUniformRows(rows, c.Examples); err != nil {
		return err
	}
	want := referenceRun(e, data, slices.Collect(slices.Chunk(rows, c.batch)))
	// Rounding can put an example on the other side of a ReLU's kink, which no bound on each weight survives.
	const tolerance = 0.01
	if off, moved := floats.Distance(got, want, 2), floats.Distance(want, widenAll(e.Start), 2); !(off <= tolerance*moved) {
		return fmt.Errorf("wrong result: the weights are off by %.2g, having moved by %.2g", off, moved)
	}
	return nil
}

// verifyUniformRows is a χ² test that the rows are drawn evenly from 0 to n-1, with replacement.
func verifyUniformRows(rows []float32, n int) error {
	counts := make([]float64, n)
	for _, row := range rows {
		if !(row >= 0 && row < float32(n)) {
			return fmt.Errorf("wrong result: row %g is not one of %d", row, n)
		}
		counts[int(row)]++
	}
	expected, freedom := float64(len(rows))/float64(n), float64(n-1)
	floats.AddConst(-expected, counts)
	if chi2 := floats.Dot(counts, counts) / expected; (chi2-freedom)*(chi2-freedom) > 5*5*2*freedom {
		return fmt.Errorf("wrong result: the rows have a χ² of %.0f, with %.0f degrees of freedom", chi2, freedom)
	}
	return nil
}

func (t *minibatchTask) entry(form string) contest.Entry {
	opts := []kernels.Option{oneThread}
	timed := timeEnsemble(t.ensemble, t.replicas, opts)
	check := func() (time.Duration, error) {
		weights, err := finalWeights(t.ensemble, t.replicas, opts)
		if err != nil {
			return 0, err
		}
		dim, rows, result := t.ensemble.Dim(), make([]int, t.steps*t.batch), t.result[:0]
		for _, replica := range t.checkedReplicas() {
			result = append(result, weights[replica*dim:][:dim]...)
			kernels.Integers(rows, t.Examples, sgd.Stream(t.ensemble.Seed, replica, sgd.ForBatches), 0)
			for _, row := range rows {
				result = append(result, float32(row))
			}
		}
		if err := t.verify(); err != nil {
			return 0, err
		}
		return timed(1)
	}
	return contest.Entry{Library: basin, Form: form, Work: t.work, Time: timed, Check: check}
}

func (c minibatchCase) run(s *session) error {
	t, heading := c.newTask(), scoreboard.Heading{Title: "Minibatch SGD / JAX", Unit: replicaSteps}
	return s.compareWithJAX(heading, c.String(), t.task, t.entry(kernels.ActiveISA().String()))
}
