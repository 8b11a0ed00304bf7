package stagnation

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// A Minimum is where a descent ended. GradientNorm says how far it got; it need
// not vanish on the wall of a box, or at a kink of a ReLU network.
type Minimum[T kernels.Float] struct {
	Weights            []T
	Risk, GradientNorm float64
}

// Descend looks for minima of the ensemble's Objective. It runs replicas 0 to
// starts-1 by plain descent without noise, whatever the Rule, Optimizer and
// WeightDecay, and returns their ends, lowest risk first. Those that diverged are
// left out; if all did, that is an error.
func Descend[T kernels.Float](ctx context.Context, e sgd.Ensemble[T], starts int, opts ...kernels.Option) ([]Minimum[T], error) {
	if e.Objective == nil {
		return nil, errors.New("stagnation: a descent needs an Objective that all replicas share")
	}
	if e.Start != nil && starts > 1 {
		return nil, errors.New("stagnation: descents from one Start would all be the same; leave it nil, or use DrawStart")
	}
	e.Rule, e.Optimizer, e.WeightDecay = sgd.Gaussian{M: math.Inf(1)}, nil, 0
	outcomes, err := e.Run(ctx, 0, starts, nil, opts...)
	if err != nil {
		return nil, err
	}
	var minima []Minimum[T]
	grad := make([]T, e.Dim())
	for _, end := range outcomes {
		if end.Diverged {
			continue
		}
		risk, err := evaluate(ctx, e.Objective, end.Weights, grad)
		if err != nil {
			return nil, err
		}
		norm := Points[T]{make([]T, len(grad))}.Distance(grad)
		if !math.IsNaN(risk) && !math.IsInf(risk, 0) {
			minima = append(minima, Minimum[T]{end.Weights, risk, norm})
		}
	}
	if len(minima) == 0 && starts > 0 {
		return nil, errors.New("stagnation: every descent diverged; lower the rate or set a box")
	}
	slices.SortStableFunc(minima, func(a, b Minimum[T]) int { return cmp.Compare(a.Risk, b.Risk) })
	return minima, nil
}

// evaluate stops as soon after the end of ctx as the objective allows.
func evaluate[T kernels.Float](ctx context.Context, objective sgd.Objective[T], w, grad []T) (float64, error) {
	if risk, ok := objective.(*sgd.Risk[T]); ok {
		return risk.EvaluateContext(ctx, w, grad)
	}
	return objective.Evaluate(w, grad), context.Cause(ctx)
}
