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
	"github.com/basin/basin/sgd/internal/sampler"
	"github.com/basin/basin/sgd/internal/trainer"
)

// job checks the ensemble and puts it in the trainer's terms.
func (e Ensemble[T]) job(ctx context.Context) (*trainer.Job[T], error) {
	problem, err := e.problem()
	if err != nil {
		return nil, err
	}
	if e.RateAt != nil && e.Schedule != (Schedule{}) {
		return nil, errors.New("sgd: an ensemble has either a Schedule or a RateAt")
	}
	if err := e.Schedule.validate(); err != nil {
		return nil, err
	}
	parts, err := e.ruleParts(problem)
	if err != nil {
		return nil, err
	}
	problem.Sampling = parts.sampling
	if err := cmp.Or(e.checkSizes(problem), e.checkStart(problem)); err != nil {
		return nil, err
	}
	j := &trainer.Job[T]{
		Problem: problem, Dim: e.Dim(), Steps: e.Steps, Box: T(math.Inf(1)), Limit: largest[T](),
		Start: e.starter(problem), Rate: e.rate(), WeightDecay: e.WeightDecay,
		NoiseStream: func(replica int) kernels.Stream { return Stream(e.Seed, replica, ForNoise) },
	}
	if e.Box > 0 {
		j.Box = T(e.Box)
	}
	if e.Limit > 0 {
		j.Limit = T(min(e.Limit, float64(j.Limit)))
	}
	if j.NewOptimizer, err = e.optimizer(parts); err != nil {
		return nil, err
	}
	j.Noise, err = noise.NewDistribution[T](ctx, parts.noise, j.Dim)
	return j, err
}

func (e Ensemble[T]) rate() func(step int) float64 {
	if e.RateAt != nil {
		return e.RateAt
	}
	return e.Schedule.At
}

func largest[T kernels.Float]() T {
	if asm.SizeOf[T]() == 4 {
		return math.MaxFloat32
	}
	return T(math.Nextafter(math.Inf(1), 0))
}

// problem is what is minimised, less its Sampling.
func (e Ensemble[T]) problem() (*engine.Problem[T], error) {
	p := &engine.Problem[T]{}
	p.Replica = func(ctx context.Context, index int, m machine.Machine) (engine.Replica[T], error) {
		data, err := e.checkedData(ctx, index, m)
		draws := sampler.New[T](p.Sampling, p.N, e.Steps, Stream(e.Seed, index, ForBatches), m)
		return engine.Replica[T]{Examples: data.examples(), Sampler: draws}, err
	}
	risk, isRisk := e.Objective.(*Risk[T])
	switch {
	case e.Objective == nil:
		if err := e.checkPopulation(); err != nil {
			return nil, err
		}
		p.Net, p.Loss, p.N = e.Network.layout(), e.Network.loss(0), e.N
	case e.Population != nil || e.N != 0 || e.Network.Widths != nil:
		return nil, errors.New("sgd: an ensemble has either an Objective, or a Network, Population and N")
	case isRisk && (risk == nil || risk.net == nil):
		return nil, errors.New("sgd: the Objective is a Risk that neither NewRisk nor a Teacher made")
	case isRisk:
		p.Net, p.Loss, p.N, p.Shared = risk.net, risk.loss, risk.data.X.Rows, true
	case e.Dim() < 1 || e.Dim() > mostWeights:
		return nil, fmt.Errorf("sgd: the Objective's Dim is %d; it must be from 1 to %d", e.Dim(), mostWeights)
	default:
		p.Objective = e.Objective.Evaluate
	}
	return p, nil
}

func (e Ensemble[T]) checkPopulation() error {
	if e.Population == nil {
		return errors.New("sgd: an ensemble needs an Objective, or a Network, Population and N")
	}
	if err := e.Network.Validate(); err != nil {
		return err
	}
	if most := math.MaxInt32 / (e.Network.inputs() + e.Network.targets()); e.N < 1 || e.N > most {
		return fmt.Errorf("sgd: N is %d; it must be from 1 to %d", e.N, most)
	}
	if population := builtIn(e.Population); population != nil {
		return population.suits(e.Network)
	}
	return nil
}

// checkedData is a replica's data, checked if it was drawn.
func (e Ensemble[T]) checkedData(ctx context.Context, replica int, m machine.Machine) (Data[T], error) {
	data := e.data(ctx, replica, m.Options())
	if e.Objective != nil || ctx.Err() != nil {
		return data, context.Cause(ctx)
	}
	if data.X.Rows != e.N {
		return data, fmt.Errorf("sgd: the Population gave replica %d a sample of %d examples, not %d", replica, data.X.Rows, e.N)
	}
	if err := data.check(e.Network, m.Path); err != nil {
		return data, fmt.Errorf("%w, in the sample of replica %d", err, replica)
	}
	return data, nil
}

func (e Ensemble[T]) ruleParts(p *engine.Problem[T]) (ruleParts, error) {
	if e.Rule == nil {
		return ruleParts{}, errors.New("sgd: the ensemble has no Rule")
	}
	parts, err := e.Rule.parts(e.Dim())
	if err != nil {
		return parts, err
	}
	if parts.sampling.IsRandom() && p.Net == nil {
		return parts, errors.New("sgd: minibatches and matched noise need a network's examples, which this Objective lacks")
	}
	if parts.sampling.Reshuffle && parts.sampling.Batch > p.N {
		return parts, fmt.Errorf("sgd: the rule's Size is %d; with Reshuffle it must be at most the %d examples", parts.sampling.Batch, p.N)
	}
	if parts.noise.Beta != nil && (e.RateAt == nil || e.Steps > 0) {
		for _, step := range []int{0, e.Steps - 1} {
			if beta := parts.noise.Beta(e.rate()(step)); !(beta > 0) {
				return parts, fmt.Errorf("sgd: SGLD's Beta is %v at step %d; it must be positive", beta, step)
			}
		}
	}
	return parts, nil
}

func (e Ensemble[T]) checkSizes(p *engine.Problem[T]) error {
	// A stream has 2^60 values; this leaves room for those drawn ahead.
	const mostDraws = 1 << 59
	most := int64(mostDraws) / int64(max(e.Dim(), p.Sampling.PerStep(p.N)))
	if e.Steps < 0 || int64(e.Steps) > most {
		return fmt.Errorf("sgd: Steps is %d; it must be from 0 to %d", e.Steps, most)
	}
	if !(e.Box >= 0) || e.Box > 0 && T(e.Box) == 0 {
		return fmt.Errorf("sgd: Box is %v; it must be positive, or 0 for none", e.Box)
	}
	if !(e.Limit >= 0) {
		return fmt.Errorf("sgd: Limit is %v; it must be positive, or 0 for none", e.Limit)
	}
	return nil
}

func (e Ensemble[T]) checkStart(p *engine.Problem[T]) error {
	switch {
	case e.Start != nil && e.DrawStart != nil:
		return errors.New("sgd: an ensemble has either a Start or a DrawStart")
	case e.Start != nil && e.scalesStart():
		return errors.New("sgd: InitScale multiplies a start that is drawn, and the ensemble has a Start")
	case e.Start != nil && len(e.Start) != e.Dim():
		return fmt.Errorf("sgd: Start has length %d for %d weights", len(e.Start), e.Dim())
	case e.Start == nil && e.DrawStart == nil && p.Net == nil:
		return errors.New("sgd: an Objective that is not a network needs a Start or a DrawStart")
	}
	return cmp.Or(checkFinite("Start", e.Start), checkSize("InitScale", e.InitScale))
}

func (e Ensemble[T]) scalesStart() bool { return e.InitScale != 0 && e.InitScale != 1 }

func (e Ensemble[T]) starter(p *engine.Problem[T]) func(w []T, replica int, m machine.Machine) {
	return func(w []T, replica int, m machine.Machine) {
		stream := Stream(e.Seed, replica, ForStart)
		switch {
		case e.Start != nil:
			copy(w, e.Start)
		case e.DrawStart != nil:
			clear(w)
			e.DrawStart(w, stream)
		default:
			drawWeights(p.Net, w, stream, m)
		}
		if e.scalesStart() {
			vecmath.Map(m.Path, vecmath.Mul, w, w, []T{T(e.InitScale)}, nil)
		}
	}
}
