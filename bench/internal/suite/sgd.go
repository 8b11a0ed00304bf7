package suite

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

var replicaSteps = scoreboard.Rate("replica-steps/s", 1)

// sgdCase is Gaussian SGD in float32. A call is long enough to hide its setting up.
type sgdCase struct {
	operand.Training
	replicas, steps int
}

func training(examples int, widths ...int) operand.Training {
	return operand.Training{Network: sgd.Network{Widths: widths}, Examples: examples}
}

// sharing swaps the bounded loss and a data set each for the squared loss and one data set.
func sharing(t operand.Training) operand.Training {
	t.Network.Loss, t.SharedData = sgd.Squared, true
	return t
}

var flagship = sgdCase{training(512, 4, 2, 1), 128, 250}

func sgdCases() []Case {
	var cases []Case
	for _, c := range []sgdCase{
		flagship,
		{training(256, 4, 8, 1), 128, 200},
		{sharing(training(256, 4, 8, 1)), 128, 200},
		{training(4096, 16, 8, 1), 32, 50},
		{training(512, 16, 32, 32, 1), 32, 40},
		{training(128, 784, 256, 256, 1), 2, 25},
		{sharing(training(128, 784, 256, 256, 1)), 2, 25},
		{training(301, 6, 3, 1), 128, 200},
		{training(1001, 12, 2, 1), 64, 150},
	} {
		cases = append(cases, Case{"sgd/" + c.String(), c.run})
	}
	for _, c := range []sgdCase{flagship, {training(301, 6, 5, 3, 1), 64, 100}, {training(200, 13, 9, 1), 64, 100}} {
		linear, hinge := c, c
		linear.Network.Activation, hinge.Network.Loss = sgd.Linear, sgd.Hinge
		cases = append(cases, linear.besideJAX(), hinge.besideJAX())
	}
	tanh, plain := flagship, flagship
	tanh.Network.Activation = sgd.Tanh
	plain.replicas, plain.steps = 64, 100 // JAX is slow to draw a normal for each example
	return append(cases,
		Case{"sgd/" + tanh.String(), func(s *session) error { return tanh.newTask().runVariant(s, tanh.String()) }},
		Case{"sgd/" + plain.String() + "/matched", func(s *session) error { return plain.newMatchedTask().runVariant(s, plain.String()+"/matched") }},
	)
}

func (c sgdCase) besideJAX() Case {
	return Case{"sgd/" + c.String(), func(s *session) error {
		t, heading := c.newTask(), scoreboard.Heading{Title: "Linear units and the hinge / JAX", Unit: replicaSteps}
		return s.compareWithJAX(heading, c.String(), t.task, t.entry(kernels.ActiveISA().String(), oneThread))
	}}
}

// sgdTask has as its result the weights of every replica after one noiseless
// step, and then those after a whole run of noise alone.
type sgdTask struct {
	task[float32]
	sgdCase
	ensemble   sgd.Ensemble[float32]
	covariance sgd.Covariance // nil or Matched
	sets       []sgd.Data[float32]
	sigma      float64
}

func (c sgdCase) newTask() *sgdTask { return c.newTaskWith(nil, "isotropic") }

func (c sgdCase) newMatchedTask() *sgdTask { return c.newTaskWith(sgd.Matched{}, "matched") }

// newTaskWith takes a covariance, and the workers' name for it.
func (c sgdCase) newTaskWith(covariance sgd.Covariance, name string) *sgdTask {
	e, sets := operand.NewEnsemble[float32](c.Training, c.replicas, c.steps)
	e.Rule = sgd.Gaussian{M: operand.NoiseScale, Covariance: covariance}
	t := &sgdTask{sgdCase: c, ensemble: e, covariance: covariance, sets: sets, sigma: e.Schedule.Rate / math.Sqrt(operand.NoiseScale)}
	var stepped []float64
	for replica := range c.replicas {
		stepped = append(stepped, referenceStep(c.Network, e.Start, sets[replica%len(sets)], e.Schedule.Rate)...)
	}
	t.task = task[float32]{
		request:  "sgd " + ensembleRequest(e, c.Training, c.replicas, t.sigma, name),
		operands: ensembleOperands(e, sets), work: float64(c.replicas * c.steps), result: make([]float32, 2*len(stepped)), heat: oneHeat,
		verify: func() error { return t.verifyAgainst(stepped) },
	}
	return t
}

// ensembleRequest is the arguments of the Case in workers/ensemble.py.
func ensembleRequest(e sgd.Ensemble[float32], t operand.Training, replicas int, sigma float64, noise string) string {
	return fmt.Sprintf("%s %v %d %d %d %g %g %g %v %s %t",
		t.Widths(), e.Network.Loss, e.N, replicas, e.Steps, e.Schedule.Rate, sigma, e.Box, e.Network.Activation, noise, e.Network.Bias)
}

func ensembleOperands(e sgd.Ensemble[float32], sets []sgd.Data[float32]) map[string][]float32 {
	operands := map[string][]float32{"start": e.Start}
	for _, data := range sets {
		operands["x"], operands["y"] = append(operands["x"], data.X.Data...), append(operands["y"], data.Y.Data...)
	}
	return operands
}

func (t *sgdTask) verifyAgainst(stepped []float64) error {
	start := t.ensemble.Start
	longest, walk := 0.0, make([]float64, len(stepped))
	for i, w := range stepped {
		from := float64(start[i%len(start)])
		longest = max(longest, math.Abs(w-from))
		walk[i] = (float64(t.result[len(stepped)+i]) - from) / (t.sigma * math.Sqrt(float64(t.steps)))
	}
	if err := within(t.result, stepped, 1e-3*longest+2*epsilon[float32]()); err != nil {
		return fmt.Errorf("after one noiseless step: %w", err)
	}
	if t.covariance != nil {
		walk = t.unmatched(walk)
	}
	if err := verifyNormal(walk); err != nil {
		return fmt.Errorf("after a run of noise alone: %w", err)
	}
	return nil
}

// unmatched makes standard normals of walks under matched noise. A replica's weights
// move together, so it takes one of each: that whose gradients vary most.
func (t *sgdTask) unmatched(walk []float64) (standard []float64) {
	for replica := range t.replicas {
		variances := gradientVariances(t.Network, t.ensemble.Start, t.sets[replica%len(t.sets)])
		d := floats.MaxIdx(variances)
		standard = append(standard, walk[replica*len(variances)+d]/math.Sqrt(variances[d]))
	}
	return standard
}

// finalWeights runs the first replicas of e, and fails unless all take every step.
func finalWeights(e sgd.Ensemble[float32], replicas int, opts []kernels.Option) ([]float32, error) {
	outcomes, err := e.Run(context.Background(), 0, replicas, nil, opts...)
	all := make([]float32, 0, replicas*e.Dim())
	for replica, o := range outcomes {
		if o.Steps != e.Steps || o.Diverged {
			return nil, fmt.Errorf("replica %d stopped at step %d of %d", replica, o.Steps, e.Steps)
		}
		all = append(all, o.Weights...)
	}
	return all, err
}

func timeEnsemble(e sgd.Ensemble[float32], replicas int, opts []kernels.Option) func(calls int) (time.Duration, error) {
	return func(calls int) (time.Duration, error) {
		start := time.Now()
		for range calls {
			if _, err := finalWeights(e, replicas, opts); err != nil {
				return 0, err
			}
		}
		return time.Since(start), nil
	}
}

func (t *sgdTask) entry(form string, opts ...kernels.Option) contest.Entry {
	timed := timeEnsemble(t.ensemble, t.replicas, opts)
	noiseless, walking := t.ensemble, t.ensemble
	noiseless.Rule, noiseless.Steps = sgd.Gaussian{M: math.Inf(1)}, 1
	// The noise is rate/√m, so a tiny rate with a tiny m leaves it alone.
	const shrink = 1e-6
	walking.Rule, walking.Schedule.Rate = sgd.Gaussian{M: operand.NoiseScale * shrink * shrink, Covariance: t.covariance}, t.ensemble.Schedule.Rate*shrink
	check := func() (time.Duration, error) {
		poison(t.result)
		for i, e := range []sgd.Ensemble[float32]{noiseless, walking} {
			weights, err := finalWeights(e, t.replicas, opts)
			if err != nil {
				return 0, err
			}
			copy(t.result[i*len(t.result)/2:], weights)
		}
		if err := t.verify(); err != nil {
			return 0, err
		}
		return timed(1)
	}
	return contest.Entry{Library: basin, Form: form, Work: t.work, Time: timed, Check: check}
}

func (c sgdCase) run(s *session) error {
	t, best := c.newTask(), kernels.ActiveISA()
	f := field{entries: []contest.Entry{t.entry(best.String(), oneThread)}}
	if best == kernels.AVX512 {
		f.entries = append(f.entries, t.entry(kernels.AVX2.String(), oneThread, kernels.MaxISA(kernels.AVX2)))
	}
	if err := t.enter(s, &f, jax, pyTorch); err != nil {
		return err
	}
	o, err := s.run(f)
	if err != nil {
		return err
	}
	s.add(scoreboard.Heading{Title: "SGD / faster of JAX and PyTorch", Unit: replicaSteps}, c.String(), o.against(best.String(), anyPeer))
	if best == kernels.AVX512 {
		s.add(sgdOnAVX2, c.String(), scoreboard.Row{Ours: o.ours(kernels.AVX2.String()), Theirs: o.ours(best.String())})
	}
	if runtime.NumCPU() < 2 {
		return nil
	}
	// Threads take whole groups of replicas, and a handful of those cannot be shared evenly.
	c.replicas *= 8
	t = c.newTask()
	return s.compareThreads(sgdOnTwoThreads, c.String(), func(form string, threads int) contest.Entry {
		return t.entry(form, kernels.Threads(threads))
	})
}

// runVariant compares the flagship, with one setting changed, with JAX doing the same.
func (t *sgdTask) runVariant(s *session, name string) error {
	heading := scoreboard.Heading{Title: "Variants of the flagship / JAX", Unit: replicaSteps}
	return s.compareWithJAX(heading, name, t.task, t.entry(kernels.ActiveISA().String(), oneThread))
}

func (s *session) compareWithJAX(h scoreboard.Heading, name string, t task[float32], ours contest.Entry) error {
	f := field{entries: []contest.Entry{ours}}
	if err := t.enter(s, &f, jax); err != nil {
		return err
	}
	o, err := s.run(f)
	if err != nil {
		return err
	}
	s.add(h, name, o.against(ours.Form, anyPeer))
	return nil
}

var (
	sgdOnAVX2       = scoreboard.Heading{Title: "SGD, AVX2 / AVX-512", Unit: replicaSteps}
	sgdOnTwoThreads = scoreboard.Heading{Title: "SGD, two threads / one", Unit: replicaSteps}
)
