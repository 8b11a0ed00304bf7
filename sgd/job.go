package sgd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
	"github.com/basin/basin/sgd/internal/machine"
	"github.com/basin/basin/sgd/internal/noise"
	"github.com/basin/basin/sgd/internal/optimizer"
	"github.com/basin/basin/sgd/internal/sampler"
	"github.com/basin/basin/sgd/internal/trainer"
)

// A job is an ensemble in the trainer's terms, and that job's Recipe and Source.
type job[T kernels.Float] struct {
	e        Ensemble[T]
	run      trainer.Job[T]
	sampling sampler.Spec
	n        int     // a replica's examples
	table    Data[T] // whose rows are counted, if any are
}

// job checks the ensemble.
func (e Ensemble[T]) job(ctx context.Context) (*trainer.Job[T], error) {
	j := &job[T]{e: e}
	run, problem := &j.run, &j.run.Problem
	if err := cmp.Or(e.describe(problem), e.checkRate()); err != nil {
		return nil, err
	}
	parts, err := e.ruleParts(problem)
	if err != nil {
		return nil, err
	}
	j.sampling, j.n, problem.Source = parts.sampling, problem.N, j
	if err := j.describeSampling(problem); err != nil {
		return nil, err
	}
	if err := cmp.Or(e.checkSizes(problem), e.checkStart(problem), e.checkOptimizer(parts)); err != nil {
		return nil, err
	}
	if e.Optimizer != nil {
		j.e.Optimizer = e.Optimizer.value()
	}
	run.Recipe, run.Dim, run.Steps, run.WeightDecay = j, e.Dim(), e.Steps, e.WeightDecay
	run.Box, run.Limit = T(math.Inf(1)), largest[T]()
	if e.Box > 0 {
		run.Box = T(e.Box)
	}
	if e.Limit > 0 {
		run.Limit = T(min(e.Limit, float64(run.Limit)))
	}
	run.Noise, err = noise.NewDistribution[T](ctx, parts.noise, run.Dim)
	return run, err
}

func largest[T kernels.Float]() T {
	if asm.SizeOf[T]() == 4 {
		return math.MaxFloat32
	}
	return T(math.Nextafter(math.Inf(1), 0))
}

// describeSampling says in p which examples a step computes, and what each counts.
func (j *job[T]) describeSampling(p *engine.Problem[T]) (err error) {
	p.Batch, p.Divisor = j.sampling.Batch, j.sampling.PerStep(j.n)
	if j.e.Online {
		return j.describeRounds(p)
	}
	if j.sampling.MatchedM > 0 {
		p.Importances = engine.Drawn
	}
	if j.sampling.Reshuffle {
		p.Held = 2 * j.n
	}
	if !j.e.CountRows {
		return nil
	}
	if j.table, err = j.e.table(); err != nil {
		return err
	}
	p.N, p.Shared, p.Batch, p.Importances = j.table.X.Rows, true, 0, engine.Fixed
	if j.sampling.IsRandom() {
		p.Importances, p.Held = engine.Drawn, p.Held+2*(j.n+p.N)
	}
	return nil
}

// describeRounds has an online replica draw the batches of several steps as one sample, and take them in order.
func (j *job[T]) describeRounds(p *engine.Problem[T]) error {
	const roundExamples = 1024 // trajectories depend on it
	switch {
	case j.e.Objective != nil:
		return errors.New("sgd: Online needs a Population, and no Objective")
	case p.Batch == 0:
		return errors.New("sgd: Online needs a Rule that is Minibatch or SGLD")
	case j.sampling.Reshuffle:
		return errors.New("sgd: an Online replica has no examples to Reshuffle")
	case j.e.CountRows:
		return errors.New("sgd: an Online replica has no examples for CountRows to count")
	}
	j.run.Round = max(1, roundExamples/p.Batch)
	p.N = j.run.Round * p.Batch
	j.n, j.sampling.InOrder = p.N, true
	return j.e.checkCount("the rule's Size", p.Batch)
}

func (j *job[T]) Replica(ctx context.Context, index, round int, opts []kernels.Option) (engine.Replica[T], error) {
	draws := sampler.New[T](j.sampling, j.n, j.e.Steps, Stream(j.e.Seed, index, ForBatches), opts)
	if j.e.CountRows {
		counts := draws.Counted(j.rowsOf(index, opts), j.table.X.Rows, j.run.Problem.Divisor)
		return engine.Replica[T]{Examples: j.table.examples(), Sampler: counts}, nil
	}
	data, err := j.checkedData(ctx, index, round, opts)
	return engine.Replica[T]{Examples: data.examples(), Sampler: draws}, err
}

// rowsOf is the row of the table that each of a replica's examples is.
func (j *job[T]) rowsOf(replica int, opts []kernels.Option) []int {
	rows := make([]int, j.n)
	if j.e.Objective == nil {
		kernels.Integers(rows, j.table.X.Rows, Stream(j.e.Seed, replica, ForData), 0, opts...)
		return rows
	}
	for i := range rows {
		rows[i] = i
	}
	return rows
}

// checkedData is a replica's data, checked if it was drawn.
func (j *job[T]) checkedData(ctx context.Context, replica, round int, opts []kernels.Option) (Data[T], error) {
	const seedStep = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio, which keeps a seed's rounds far from other seeds
	data := j.e.data(ctx, j.n, Stream(j.e.Seed+uint64(round)*seedStep, replica, ForData), opts)
	if j.e.Objective != nil || ctx.Err() != nil {
		return data, context.Cause(ctx)
	}
	if data.X.Rows != j.n {
		return data, fmt.Errorf("sgd: the Population gave replica %d a sample of %d examples, not %d",
			replica, data.X.Rows, j.n)
	}
	if err := data.check(j.e.Network, machine.Of(opts).Path); err != nil {
		return data, fmt.Errorf("%w, in the sample of replica %d", err, replica)
	}
	return data, nil
}

func (j *job[T]) WriteStart(w []T, replica int, m machine.Machine) {
	stream := Stream(j.e.Seed, replica, ForStart)
	switch {
	case j.e.Start != nil:
		copy(w, j.e.Start)
	case j.e.DrawStart != nil:
		clear(w)
		j.e.DrawStart(w, stream)
	default:
		drawWeights(j.run.Problem.Net, w, stream, m)
	}
	if j.e.scalesStart() {
		vecmath.Scale(m.Path, w, T(j.e.InitScale), w)
	}
}

func (j *job[T]) NoiseStream(replica int) kernels.Stream { return Stream(j.e.Seed, replica, ForNoise) }

func (j *job[T]) Rate(step int) float64 { return rateAt(j.e.RateAt, &j.e.Schedule, step) }

func rateAt(own func(step int) float64, s *Schedule, step int) float64 {
	if own != nil {
		return own(step)
	}
	return s.At(step)
}

func (j *job[T]) NewOptimizer(g *optimizer.Group[T]) optimizer.Optimizer {
	switch o := j.e.Optimizer.(type) {
	case Momentum:
		return optimizer.Momentum(g, o.Beta, o.Nesterov)
	case Adam:
		return optimizer.Adam(g, o.Beta1, o.Beta2, o.Epsilon)
	case OptimizerFunc[T]:
		return optimizer.Custom(g, func(replica int) optimizer.Update[T] {
			update := o(replica)
			if update == nil {
				panic(fmt.Sprintf("sgd: the OptimizerFunc gave replica %d a nil Update", replica))
			}
			return optimizer.Update[T](update)
		})
	default:
		return optimizer.Plain(g)
	}
}
