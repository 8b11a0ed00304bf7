package sgd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/basin/basin/kernels"
)

// A plan is an ensemble that has been checked, and how it is to be run. Its
// Network and N are filled in from an Objective that is a [Risk].
type plan[T kernels.Float] struct {
	Ensemble[T]
	dim  int
	loss loss
	law  law
	root []T // of a Full covariance, row by row

	// What divide decides.
	lanes   int     // replicas in a group
	spread  bool    // whether a lone replica's blocks of examples fill the lanes
	workers int     // groups at a time
	machine machine // of each group

	spareTiles sync.Pool // of the groups that have ended
}

func newPlan[T kernels.Float](ctx context.Context, e Ensemble[T]) (*plan[T], error) {
	p := &plan[T]{Ensemble: e}
	for _, check := range []func() error{p.resolveObjective, e.Schedule.validate, p.resolveRule, p.checkSizes, p.checkStart} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	if p.law.full.Data != nil {
		root, err := squareRoot(ctx, p.law.full)
		if err != nil {
			return nil, err
		}
		p.root = repeated[T](root.Data, len(root.Data))
	}
	return p, nil
}

func (p *plan[T]) isNetwork() bool { return p.N > 0 }

// examplesPerStep is how many examples a gradient is the mean of.
func (p *plan[T]) examplesPerStep() int {
	if p.law.batch > 0 {
		return p.law.batch
	}
	return p.N
}

// share is what each example's slope counts in the gradient.
func (p *plan[T]) share() T { return T(p.loss.gain / float64(p.examplesPerStep())) }

func (p *plan[T]) resolveObjective() error {
	if p.Objective == nil {
		return p.resolvePopulation()
	}
	if p.Population != nil || p.N != 0 || p.Network.Widths != nil {
		return errors.New("sgd: an ensemble has either an Objective, or a Network, Population and N")
	}
	if risk, ok := p.Objective.(*Risk[T]); ok {
		if risk == nil || risk.data.X.Rows == 0 {
			return errors.New("sgd: the Objective is a Risk that neither NewRisk nor a Teacher made")
		}
		p.Network, p.loss, p.N = risk.net, risk.loss, risk.data.X.Rows
	}
	if p.dim = p.Dim(); p.dim < 1 || p.dim > mostWeights {
		return fmt.Errorf("sgd: the Objective's Dim is %d; it must be from 1 to %d", p.dim, mostWeights)
	}
	return nil
}

func (p *plan[T]) resolvePopulation() error {
	if p.Population == nil {
		return errors.New("sgd: an ensemble needs an Objective, or a Network, Population and N")
	}
	if err := p.Network.Validate(); err != nil {
		return err
	}
	if most := math.MaxInt32 / (p.Network.inputs() + p.Network.targets()); p.N < 1 || p.N > most {
		return fmt.Errorf("sgd: N is %d; it must be from 1 to %d", p.N, most)
	}
	p.dim, p.loss = p.Dim(), newLoss(p.Network, 0)
	switch population := p.Population.(type) {
	case Data[T]:
		return population.suits(p.Network)
	case Teacher[T]:
		return population.suits(p.Network)
	}
	return nil
}

func (p *plan[T]) resolveRule() (err error) {
	if p.Rule == nil {
		return errors.New("sgd: the ensemble has no Rule")
	}
	if p.law, err = p.Rule.law(p.dim); err != nil {
		return err
	}
	if p.law.needsExamples() && !p.isNetwork() {
		return errors.New("sgd: minibatches and matched noise need a network's examples, which this Objective lacks")
	}
	if sgld, ok := p.Rule.(SGLD); ok {
		for _, step := range []int{0, p.Steps - 1} {
			if beta := sgld.Beta(p.Schedule.At(step)); !(beta > 0) {
				return fmt.Errorf("sgd: SGLD's Beta is %v at step %d; it must be positive", beta, step)
			}
		}
	}
	return nil
}

func (p *plan[T]) checkSizes() error {
	// A stream has 2^60 values; this leaves room for those drawn ahead.
	const mostDraws = 1 << 59
	most := int64(mostDraws) / int64(max(p.dim, p.examplesPerStep()))
	if p.Steps < 0 || int64(p.Steps) > most {
		return fmt.Errorf("sgd: Steps is %d; it must be from 0 to %d", p.Steps, most)
	}
	if !(p.Box >= 0) || p.Box > 0 && T(p.Box) == 0 {
		return fmt.Errorf("sgd: Box is %v; it must be positive, or 0 for none", p.Box)
	}
	if !(p.Limit >= 0) {
		return fmt.Errorf("sgd: Limit is %v; it must be positive, or 0 for none", p.Limit)
	}
	return nil
}

func (p *plan[T]) checkStart() error {
	switch {
	case p.Start != nil && p.DrawStart != nil:
		return errors.New("sgd: an ensemble has either a Start or a DrawStart")
	case p.Start != nil && len(p.Start) != p.dim:
		return fmt.Errorf("sgd: Start has length %d for %d weights", len(p.Start), p.dim)
	case p.Start == nil && p.DrawStart == nil && !p.isNetwork():
		return errors.New("sgd: an Objective that is not a network needs a Start or a DrawStart")
	}
	return checkFinite("Start", p.Start)
}

// start writes a replica's start, before the clamp.
func (p *plan[T]) start(w []T, replica int) {
	stream := Stream(p.Seed, replica, ForStart)
	switch {
	case p.Start != nil:
		copy(w, p.Start)
	case p.DrawStart != nil:
		clear(w)
		p.DrawStart(w, stream)
	default:
		RandomWeights(p.Network, w, stream, p.machine.options()...)
	}
}

// examples is a replica's data, checked if it was drawn.
func (p *plan[T]) examples(ctx context.Context, replica int) (Data[T], error) {
	data := p.data(ctx, replica, p.machine.options())
	if ctx.Err() != nil {
		return data, context.Cause(ctx)
	}
	if p.Objective != nil {
		return data, nil
	}
	if data.X.Rows != p.N {
		return data, fmt.Errorf("sgd: the Population gave replica %d a sample of %d examples, not %d", replica, data.X.Rows, p.N)
	}
	if err := data.check(p.Network, p.machine.path); err != nil {
		return data, fmt.Errorf("%w, in the sample of replica %d", err, replica)
	}
	return data, nil
}
