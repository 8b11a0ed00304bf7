package sgd

import (
	"context"
	"fmt"
	"math"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/mlp"
)

// A Teacher is the [Population] in which X is uniform on the unit cube and
// Y = f(X) + Noise·N(0, 1), for its own network f. If that network's Loss is
// [Hinge], Y is the sign of this sum, and 1 at 0. Any other Loss is unused.
type Teacher[T kernels.Float] struct {
	Network Network
	Weights []T
	Noise   float64
	// GaussianInputs makes X standard normal instead.
	GaussianInputs bool
}

// Pair is the ReLU teacher of widths 2h, h and 1 whose unit j reads
// x[2j] - x[2j+1], and whose output weights are √2, -√2, √2, .... It panics
// unless h is positive.
func Pair[T kernels.Float](h int, noise float64) Teacher[T] {
	n := Network{Widths: []int{2 * h, h, 1}}
	must(n.Validate())
	w := make([]T, n.Dim())
	layers := Layers(n, w)
	for j := range h {
		layers[0].Set(j, 2*j, 1)
		layers[0].Set(j, 2*j+1, -1)
		layers[1].Set(0, j, T(math.Sqrt2*float64(1-j%2*2)))
	}
	return Teacher[T]{Network: n, Weights: w, Noise: noise}
}

// Sample draws n examples. X is the stream's uniform numbers and the noise its
// normal ones, row by row, so a larger sample begins with a smaller one.
// Gaussian inputs are its normal numbers from 2⁵⁹ on.
func (t Teacher[T]) Sample(n int, s kernels.Stream, opts ...kernels.Option) Data[T] {
	return t.sample(context.Background(), n, s, opts)
}

func (t Teacher[T]) sample(ctx context.Context, n int, s kernels.Stream, opts []kernels.Option) Data[T] {
	must(t.validate())
	x := kernels.NewMatrix[T](n, t.Network.inputs())
	inPieces(ctx, x.Data, func(piece []T, at uint64) {
		if t.GaussianInputs {
			kernels.Normal(piece, s, 1<<59+at, opts...)
		} else {
			kernels.Uniform(piece, s, at, opts...)
		}
	})
	return t.label(ctx, x, s, opts)
}

// label gives inputs their targets, with the stream's normal numbers as the noise.
func (t Teacher[T]) label(ctx context.Context, x kernels.Matrix[T], s kernels.Stream, opts []kernels.Option) Data[T] {
	y := predict(ctx, t.Network, t.Weights, x, opts)
	inPieces(ctx, y.Data, func(piece []T, at uint64) { kernels.AddNormal(piece, T(t.Noise), s, at, opts...) })
	if t.Network.hasSigns() {
		for i, value := range y.Data {
			y.Data[i] = T(math.Copysign(1, float64(value)+0)) // the sum turns -0 into 0
		}
	}
	return Data[T]{x, y}
}

// inPieces visits consecutive pieces of values, with their indices, until ctx ends.
func inPieces[T kernels.Float](ctx context.Context, values []T, visit func(piece []T, at uint64)) {
	for at := 0; len(values) > 0 && ctx.Err() == nil; {
		n := min(len(values), valuesPerCheck)
		visit(values[:n], uint64(at))
		values, at = values[n:], at+n
	}
}

// Risk is a student network's expected loss. The expectation over the label
// noise is exact, and that over X is a mean over quasi-random points, always the
// same ones. 65,536 points give the bounded risk of four uniform inputs
// within 1e-5, and of four Gaussian ones within 2e-4. Where the targets are
// signs, each point has one fixed draw of the noise instead.
//
// A [Minibatch] of this risk is of those points, with the label noise averaged out.
// For steps that feel that noise, make the teacher the Population of an Online [Ensemble].
func (t Teacher[T]) Risk(student Network, points int, opts ...kernels.Option) (*Risk[T], error) {
	if err := student.Validate(); err != nil {
		return nil, err
	}
	if err := t.suits(student); err != nil {
		return nil, err
	}
	if t.Noise > 0 && !t.Network.hasSigns() && mlp.Losses[student.Loss].UnderNoise == nil {
		return nil, fmt.Errorf("sgd: the loss %v has no exact mean over a teacher's Noise", student.Loss)
	}
	if points < 1 || points > math.MaxInt32/student.inputs() {
		return nil, fmt.Errorf("sgd: points is %d; it must be from 1 to %d", points, math.MaxInt32/student.inputs())
	}
	quasiRandom := quasiUniform[T]
	if t.GaussianInputs {
		quasiRandom = quasiNormal[T]
	}
	x := quasiRandom(points, student.inputs())
	if t.Network.hasSigns() {
		const seed = 0x7369676e73 // any constant would do
		return NewRisk(student, t.label(context.Background(), x, kernels.Stream{Seed: seed}, opts), opts...)
	}
	risk, err := NewRisk(student, Data[T]{x, Predict(t.Network, t.Weights, x, opts...)}, opts...)
	if err != nil {
		return nil, err
	}
	risk.loss = student.loss(t.Noise)
	return risk, nil
}

func (t Teacher[T]) validate() error {
	const name = "the teacher's Weights"
	if err := t.Network.checkWeights(name, len(t.Weights)); err != nil {
		return err
	}
	if err := checkFinite(name, t.Weights); err != nil {
		return err
	}
	return checkSize("the teacher's Noise", t.Noise)
}

// suits checks the teacher against a valid student.
func (t Teacher[T]) suits(student Network) error {
	if err := t.validate(); err != nil {
		return err
	}
	if student.hasClasses() {
		return fmt.Errorf("sgd: a teacher gives numbers, and %v needs classes", student.Loss)
	}
	if student.hasSigns() && !t.Network.hasSigns() {
		return fmt.Errorf("sgd: %v needs signs, which a teacher gives if its own network has that Loss", student.Loss)
	}
	if student.inputs() != t.Network.inputs() || student.outputs() != t.Network.outputs() {
		return fmt.Errorf("sgd: the network's widths %v must begin and end as the teacher's, %v", student.Widths, t.Network.Widths)
	}
	return nil
}
