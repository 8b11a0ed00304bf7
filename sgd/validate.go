package sgd

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/sgd/internal/engine"
	"github.com/basin/basin/sgd/internal/trainer"
)

// describe checks what is minimised, and puts it in p.
func (e Ensemble[T]) describe(p *engine.Problem[T]) error {
	risk, isRisk := e.Objective.(*Risk[T])
	switch {
	case e.Objective == nil:
		if err := e.checkPopulation(); err != nil {
			return err
		}
		p.Net, p.Loss, p.N = e.Network.layout(), e.Network.loss(0), e.N
	case e.Population != nil || e.N != 0 || e.Network.Widths != nil || e.Network.Frozen != nil:
		return errors.New("sgd: an ensemble has either an Objective, or a Network, Population and N")
	case isRisk && (risk == nil || risk.net == nil):
		return errors.New("sgd: the Objective is a Risk that neither NewRisk nor a Teacher made")
	case isRisk:
		p.Net, p.Loss, p.N, p.Shared = risk.net, risk.loss, risk.data.X.Rows, true
	case e.Dim() < 1 || e.Dim() > mostWeights:
		return fmt.Errorf("sgd: the Objective's Dim is %d; it must be from 1 to %d", e.Dim(), mostWeights)
	default:
		p.Objective = e.Objective.Evaluate
	}
	return nil
}

func (e Ensemble[T]) checkPopulation() error {
	if e.Population == nil {
		return errors.New("sgd: an ensemble needs an Objective, or a Network, Population and N")
	}
	if err := e.Network.Validate(); err != nil {
		return err
	}
	if e.Online && e.N != 0 {
		return fmt.Errorf("sgd: N is %d; it must be 0, since an Online replica has no examples of its own", e.N)
	}
	if err := e.checkCount("N", e.N); err != nil && !e.Online {
		return err
	}
	if population := builtIn(e.Population); population != nil {
		return population.suits(e.Network)
	}
	return nil
}

// checkCount is for a number of examples that are drawn together.
func (e Ensemble[T]) checkCount(name string, n int) error {
	if most := math.MaxInt32 / (e.Network.inputs() + e.Network.targets()); n < 1 || n > most {
		return fmt.Errorf("sgd: %s is %d; it must be from 1 to %d", name, n, most)
	}
	return nil
}

// table returns the checked rows that CountRows counts.
func (e Ensemble[T]) table() (Data[T], error) {
	if risk, ok := e.Objective.(*Risk[T]); ok {
		return Data[T](risk.data), nil
	}
	switch data := e.Population.(type) {
	case Data[T]:
		return data, data.check(e.Network, asm.Best())
	case *Data[T]:
		return *data, data.check(e.Network, asm.Best())
	}
	return Data[T]{}, errors.New("sgd: CountRows needs a table: a Population that is a Data, or an Objective that is a Risk")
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
	if parts.sampling.Reshuffle && !e.Online && parts.sampling.Batch > p.N {
		return parts, fmt.Errorf("sgd: the rule's Size is %d; with Reshuffle it must be at most the %d examples", parts.sampling.Batch, p.N)
	}
	if parts.noise.Beta != nil && (e.RateAt == nil || e.Steps > 0) {
		for _, step := range []int{0, e.Steps - 1} {
			if err := trainer.CheckRate(&parts.noise, step, rateAt(e.RateAt, &e.Schedule, step)); err != nil {
				return parts, err
			}
		}
	}
	return parts, nil
}

func (e Ensemble[T]) checkSizes(p *engine.Problem[T]) error {
	// A stream has 2^60 values; this leaves room for those drawn ahead.
	const mostDraws = 1 << 59
	most := int64(mostDraws) / int64(max(e.Dim(), p.Divisor))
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

func (e Ensemble[T]) checkRate() error {
	if e.RateAt != nil && e.Schedule != (Schedule{}) {
		return errors.New("sgd: an ensemble has either a Schedule or a RateAt")
	}
	return e.Schedule.validate()
}

func (e Ensemble[T]) checkOptimizer(parts ruleParts) error {
	if err := checkSize("WeightDecay", e.WeightDecay); err != nil || e.Optimizer == nil {
		return err
	}
	if parts.noise.Beta != nil {
		return errors.New("sgd: SGLD takes no Optimizer, since its noise is no part of a gradient")
	}
	switch o := e.Optimizer.value().(type) {
	case Momentum, OptimizerFunc[T]:
	case Adam:
		if o.Epsilon > 0 && T(o.Epsilon) == 0 {
			return fmt.Errorf("sgd: Adam's Epsilon is %v, which is 0 in %T", o.Epsilon, T(0))
		}
	default:
		return fmt.Errorf("sgd: the Optimizer is a %T; it must be a Momentum, an Adam or an OptimizerFunc[%T]", o, T(0))
	}
	return e.Optimizer.validate()
}
