package stagnation

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/internal/interleave"
)

// Own says how [Study.RunOwn] finds a replica's own minimum: by descent without
// noise on the population's risk, from the replica's final weights, inside the
// ensemble's Box.
type Own[T kernels.Float] struct {
	// Risk is the population's risk for the ensemble's network, such as
	// [sgd.Teacher.Risk] gives. The descent takes Steps steps on it, by the Schedule.
	Risk     *sgd.Risk[T]
	Schedule sgd.Schedule
	Steps    int
	// Tolerance is the most that [OwnMinimum.Slope] may be when a descent has finished.
	Tolerance float64

	// Geometry is that of each minimum's orbit.
	Geometry Geometry
	// Relative makes the study's Delta, and the records' Distance, shares of each
	// minimum's Norm.
	Relative bool
}

// An OwnMinimum is where the descent from one replica's final weights ended. If
// the replica or the descent diverged, it has no Weights, and NaN for its measures.
type OwnMinimum[T kernels.Float] struct {
	Minimum[T]
	// Norm is the L,2,1 norm of the Weights, by the Geometry's rows or columns.
	Norm float64
	// Slope is how far the last tenth of the descent moved, divided by the sum of its
	// rates. That is the length of its mean gradient. Unlike GradientNorm, it also goes
	// to 0 at a minimum on the wall of the box or at a ReLU's kink. It includes an
	// allowance for steps so small that rounding lost them.
	Slope float64
	// Finished says that the Slope is within the Tolerance, and so are two signs of
	// too high a rate: any rise in the risk, and the last step's length times GradientNorm.
	Finished bool
	// DeadUnits counts the ReLU units that are 0 on all of the risk's examples. With
	// any, the point may be flat without being a minimum.
	DeadUnits int

	orbit *Minima[T] // nil unless Finished
}

// Distance is the L,2,1 distance from w to the minimum's orbit, with the units in
// their own order. It is +Inf unless the descent finished.
func (m OwnMinimum[T]) Distance(w []T) float64 {
	if m.orbit == nil {
		return math.Inf(1)
	}
	return m.orbit.Distance(w)
}

func (o Own[T]) validate(e sgd.Ensemble[T]) error {
	switch {
	case o.Risk == nil:
		return errors.New("stagnation: own minima need a Risk to descend on")
	case o.Steps < 1:
		return fmt.Errorf("stagnation: the descent's Steps is %d; it must be positive", o.Steps)
	case !(o.Tolerance > 0):
		return fmt.Errorf("stagnation: Tolerance is %v; it must be positive", o.Tolerance)
	}
	if err := o.descent(e, nil).Validate(); err != nil {
		return fmt.Errorf("%w, in the descent", err)
	}
	if o.Schedule.At(o.lastTenth()) == 0 {
		return errors.New("stagnation: the descent's rate is 0 in its last tenth, so no descent could be told to have finished")
	}
	if err := checkSameNetwork(o.Risk.Network(), e); err != nil {
		return err
	}
	return checkMinima(o.Risk.Network(), o.Geometry, [][]T{make([]T, e.Dim())})
}

// checkSameNetwork makes sure that the ensemble's weights mean to n what they mean to it.
// The losses may differ. Of the caller's own Objective only the size is known.
func checkSameNetwork[T kernels.Float](n sgd.Network, e sgd.Ensemble[T]) error {
	if n.Dim() != e.Dim() {
		return fmt.Errorf("stagnation: the descent's Risk has %d weights, and the ensemble %d", n.Dim(), e.Dim())
	}
	trained := e.Network
	if risk, ok := e.Objective.(*sgd.Risk[T]); ok {
		trained = risk.Network()
	}
	if trained.Widths != nil && (!slices.Equal(n.Widths, trained.Widths) || n.Activation != trained.Activation || n.Bias != trained.Bias) {
		return fmt.Errorf("stagnation: the descent's Risk is for the network %+v, and the ensemble trains %+v", n, trained)
	}
	return nil
}

// descent is the ensemble whose replica i descends from outcome i of e.
func (o Own[T]) descent(e sgd.Ensemble[T], outcomes []sgd.Outcome[T]) sgd.Ensemble[T] {
	starts := map[kernels.Stream][]T{}
	for i, end := range outcomes {
		if !end.Diverged {
			starts[sgd.Stream(0, i, sgd.ForStart)] = end.Weights
		}
	}
	return sgd.Ensemble[T]{
		Objective: o.Risk, Rule: sgd.Gaussian{M: math.Inf(1)}, Schedule: o.Schedule, Steps: o.Steps, Box: e.Box, Limit: e.Limit,
		DrawStart: func(w []T, s kernels.Stream) { copy(w, starts[s]) },
	}
}

// A trail is what is kept of one descent.
type trail[T kernels.Float] struct{ start, atLastTenth, beforeEnd, end []T }

func (o Own[T]) lastTenth() int { return o.Steps - max(o.Steps/10, 1) }

func (o Own[T]) descend(ctx context.Context, e sgd.Ensemble[T], outcomes []sgd.Outcome[T], opts []kernels.Option) ([]OwnMinimum[T], error) {
	trails := make([]trail[T], len(outcomes))
	ends, err := o.descent(e, outcomes).RunGroups(ctx, 0, len(outcomes), func(first, count int) sgd.GroupObserver[T] {
		return func(step int, w kernels.Matrix[T], _ []bool) {
			for lane := range count {
				if step == o.lastTenth() {
					trails[first+lane].atLastTenth = slices.Clone(interleave.Lane(nil, w.Data, lane, w.Stride))
				}
				if step == o.Steps-1 {
					trails[first+lane].beforeEnd = slices.Clone(interleave.Lane(nil, w.Data, lane, w.Stride))
				}
			}
		}
	}, opts...)
	if err != nil {
		return nil, err
	}
	nan := math.NaN()
	minima := slices.Repeat([]OwnMinimum[T]{{Minimum: Minimum[T]{nil, nan, nan}, Norm: nan, Slope: nan}}, len(ends))
	for i, t := range trails {
		if outcomes[i].Diverged || ends[i].Diverged {
			continue
		}
		t.start, t.end = outcomes[i].Weights, ends[i].Weights
		if minima[i], err = o.describe(ctx, t, opts); err != nil {
			return nil, err
		}
	}
	return minima, nil
}

func (o Own[T]) slope(t trail[T]) float64 {
	rates := 0.0
	for step := o.lastTenth(); step < o.Steps; step++ {
		rates += o.Schedule.At(step)
	}
	lostInRounding := float64(float64(o.Steps-o.lastTenth()) * unitRoundoff[T]() * euclidean(t.end))
	return (Points[T]{t.atLastTenth}.Distance(t.end) + lostInRounding) / rates
}

func unitRoundoff[T kernels.Float]() float64 {
	if asm.SizeOf[T]() == 4 {
		return 0x1p-24
	}
	return 0x1p-53
}

func euclidean[T kernels.Float](w []T) float64 { return Points[T]{make([]T, len(w))}.Distance(w) }

func (o Own[T]) describe(ctx context.Context, t trail[T], opts []kernels.Option) (m OwnMinimum[T], err error) {
	before, err := o.Risk.EvaluateContext(ctx, t.start, nil)
	if err != nil {
		return m, err
	}
	gradient := make([]T, len(t.end))
	if m.Risk, err = o.Risk.EvaluateContext(ctx, t.end, gradient); err != nil {
		return m, err
	}
	m.Weights, m.GradientNorm, m.Slope = t.end, euclidean(gradient), o.slope(t)
	network := o.Risk.Network()
	m.Norm = norms.NetworkL21(sgd.Layers(network, t.end), o.Geometry.grouping(), norms.Threads(1))
	bounce := Points[T]{t.beforeEnd}.Distance(t.end) * m.GradientNorm
	if max(m.Slope, m.Risk-before, bounce) <= o.Tolerance {
		m.orbit = newOrbit(network, o.Geometry, t.end)
	}
	m.Finished = m.orbit != nil
	m.DeadUnits, err = deadUnits(ctx, network, t.end, sgd.Ensemble[T]{Objective: o.Risk}.Data(0).X, opts)
	return m, err
}

func (g Geometry) grouping() norms.Option {
	if g.Columns {
		return norms.ByColumns()
	}
	return norms.Option{}
}

// newOrbit leaves out the other arrangements of the centre: the descent has already
// matched the units. It returns nil for a centre too large to measure distances to.
func newOrbit[T kernels.Float](n sgd.Network, g Geometry, centre []T) *Minima[T] {
	m, err := NewMinima(n, g, centre)
	if err != nil {
		return nil
	}
	m.matched, m.ordered, m.candidates = false, true, m.given
	return m
}

func deadUnits[T kernels.Float](ctx context.Context, n sgd.Network, w []T, x kernels.Matrix[T], opts []kernels.Option) (dead int, err error) {
	const examplesAtOnce = 256
	for top := 1; top < len(n.Widths)-1 && n.Activation == sgd.ReLU; top++ {
		// The outputs of the network up to a layer are the inputs of that layer's units.
		lower := n
		lower.Widths, lower.Loss = n.Widths[:top+1], sgd.Squared
		silent := slices.Repeat([]bool{true}, n.Widths[top])
		for first := 0; first < x.Rows && slices.Contains(silent, true) && ctx.Err() == nil; first += examplesAtOnce {
			inputs := sgd.Predict(lower, w[:lower.Dim()], x.Slice(first, min(first+examplesAtOnce, x.Rows), 0, x.Cols), opts...)
			for i := range inputs.Rows {
				for j, input := range inputs.Row(i) {
					silent[j] = silent[j] && input <= 0
				}
			}
		}
		dead += len(slices.DeleteFunc(silent, func(is bool) bool { return !is }))
	}
	return dead, context.Cause(ctx)
}
