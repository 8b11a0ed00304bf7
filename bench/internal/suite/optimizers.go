package suite

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// optimizerCase has the name and the settings that the PyTorch worker gives it.
type optimizerCase struct {
	name      string
	optimizer sgd.Optimizer
}

func optimizerCases() []Case {
	var cases []Case
	for _, c := range []optimizerCase{
		{"sgd", nil},
		{"momentum", sgd.Momentum{Beta: 0.9}},
		{"nesterov", sgd.Momentum{Beta: 0.9, Nesterov: true}},
		{"adam", sgd.Adam{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}},
	} {
		cases = append(cases, Case{"optimizer/agreement/" + c.name, c.checkAgreement})
		if c.optimizer != nil {
			cases = append(cases, Case{"optimizer/cost/" + c.name, c.measureCost})
		}
	}
	return cases
}

// checkAgreement fails unless PyTorch's weights after 100 noiseless steps are
// basin's, to rounding. It is a check, so it adds a line to the board and no row.
func (c optimizerCase) checkAgreement(s *session) error {
	const examples, steps, rate, decay, tolerance = 300, 100, 0.02, 0.01, 1e-12
	t := operand.Training{Network: sgd.Network{Widths: []int{6, 16, 8, 3}, Loss: sgd.CrossEntropy, Bias: true}}
	data := sgd.Data[float64]{X: operand.Gaussian[float64](examples, 6, 1), Y: kernels.NewMatrix[float64](examples, 1)}
	for i := range examples {
		data.Y.Data[i] = float64(floats.MaxIdx(data.X.Row(i)[:3]))
	}
	risk, err := sgd.NewRisk(t.Network, data)
	if err != nil {
		return err
	}
	start := make([]float64, risk.Dim())
	sgd.RandomWeights(t.Network, start, kernels.Stream{Seed: 2})
	ends, err := sgd.Ensemble[float64]{
		Objective: risk, Start: start, Rule: sgd.Gaussian{M: math.Inf(1)}, Schedule: sgd.Schedule{Rate: rate}, Steps: steps,
		Optimizer: c.optimizer, WeightDecay: decay,
	}.Run(context.Background(), 0, 1, nil)
	if err != nil {
		return err
	}
	ours, theirs := ends[0].Weights, make([]float64, len(start))
	var f field
	err = task[float64]{
		request:  fmt.Sprintf("optimizer %s %s %d %g %g", c.name, t.Widths(), steps, rate, decay),
		operands: map[string][]float64{"x": data.X.Data, "y": data.Y.Data, "start": start},
		result:   theirs, heat: oneHeat,
		verify: func() error { return within(theirs, ours, tolerance) },
	}.enter(s, &f, pyTorch)
	for _, entry := range f.entries {
		_, failure := entry.Check()
		err = errors.Join(err, failure)
		line := fmt.Sprintf("After %d steps of %s in float64, which moved a weight by %.2g, PyTorch's differ from basin's by at most %.2g.",
			steps, c.name, floats.Distance(ours, start, math.Inf(1)), floats.Distance(ours, theirs, math.Inf(1)))
		s.board.Setting = append(s.board.Setting, line)
		fmt.Fprintln(s.Progress, line)
	}
	return err
}

func (c optimizerCase) measureCost(s *session) error {
	plain, _ := operand.NewEnsemble[float32](flagship.Training, flagship.replicas, flagship.steps)
	entry := func(form string, optimizer sgd.Optimizer) contest.Entry {
		t := sgdTask{sgdCase: flagship, ensemble: plain}
		t.ensemble.Optimizer = optimizer
		timed := t.entry(form, oneThread).Time
		// A run fails if a replica diverges. checkAgreement sees to the arithmetic.
		check := func() (time.Duration, error) { return timed(1) }
		return contest.Entry{Library: basin, Form: form, Work: float64(flagship.replicas * flagship.steps), Time: timed, Check: check}
	}
	o, err := s.run(field{entries: []contest.Entry{entry("plain", nil), entry(c.name, c.optimizer)}})
	if err != nil {
		return err
	}
	heading := scoreboard.Heading{Title: "SGD with an optimizer / plain", Unit: replicaSteps}
	s.add(heading, flagship.String()+"/"+c.name, scoreboard.Row{Ours: o.ours(c.name), Theirs: o.ours("plain")})
	return nil
}
