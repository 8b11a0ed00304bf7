// Package noise draws the noise that a rule adds to each step.
package noise

import (
	"context"
	"math"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/interleave"
	"github.com/basin/basin/sgd/internal/machine"
)

// A Spec describes the noise. Its zero value is none.
type Spec struct {
	// Factor, unless 0, multiplies noise that is part of the gradient.
	Factor float64
	// Beta, unless nil, is the inverse temperature of Langevin noise at a rate.
	Beta func(rate float64) float64

	// Tail, unless 0, is the degrees of freedom of Student's t, in place of the normal.
	Tail float64
	// The covariance is the identity unless one of these is set.
	Variances  []float64
	Covariance kernels.Matrix[float64]
}

// Scale is what multiplies the noise in a step of the given rate.
func (s *Spec) Scale(rate float64) float64 {
	if s.Beta != nil {
		return math.Sqrt(2 * rate / s.Beta(rate))
	}
	return rate * s.Factor
}

// A Distribution is a [Spec] with what all replicas can share.
type Distribution[T kernels.Float] struct {
	Spec
	dim int
	// Standard values are multiplied by a square root of the covariance.
	deviations []T
	root       kernels.Matrix[T]
}

// NewDistribution is nil if there is no noise. It fails if the Covariance is not
// one, or ctx ends.
func NewDistribution[T kernels.Float](ctx context.Context, s Spec, dim int) (*Distribution[T], error) {
	d := &Distribution[T]{Spec: s, dim: dim}
	for _, variance := range s.Variances {
		d.deviations = append(d.deviations, T(math.Sqrt(variance)))
	}
	if s.Covariance.Data != nil {
		root, err := squareRoot(ctx, s.Covariance)
		if err != nil {
			return nil, err
		}
		d.root = kernels.NewMatrix[T](dim, dim)
		for i, x := range root.Data {
			d.root.Data[i] = T(x)
		}
	}
	if s.Factor == 0 && s.Beta == nil {
		return nil, nil
	}
	return d, nil
}

// A Source supplies a group's noise, interleaved as its weights are. It makes many
// steps of a small network at once, and a large one's step in pieces that stay
// in cache.
type Source[T kernels.Float] struct {
	*Distribution[T]
	path    asm.Path
	opts    []kernels.Option
	streams []kernels.Stream
	offset  uint64
	lanes   int

	student *student[T] // nil without a Tail
	// correlate, unless nil, gives whole steps of standard values their covariance.
	correlate func(z []T)
	// drawn has a row for each replica. With one lane it is also interleaved.
	drawn               kernels.Matrix[T]
	interleaved, unread []T
}

// NewSource serves replicas with the given streams, for at most so many steps.
func (d *Distribution[T]) NewSource(streams []kernels.Stream, lanes, steps int, m machine.Machine) *Source[T] {
	const aheadAlone, aheadInLanes = 3072, 384
	s := &Source[T]{Distribution: d, path: m.Path, opts: m.Options(), streams: streams, lanes: lanes}
	size := aheadAlone
	if lanes > 1 {
		size = aheadInLanes
	}
	if steps <= size/d.dim {
		size = max(steps, 1) * d.dim
	}
	if d.deviations != nil || d.root.Data != nil {
		steps := (size + d.dim - 1) / d.dim
		size, s.correlate = steps*d.dim, s.correlator(steps)
	}
	if d.Tail > 0 {
		s.student = newStudent[T](d.Tail, size, m)
	}
	s.drawn = kernels.Matrix[T]{Rows: len(streams), Cols: size, Stride: size, Data: asm.Aligned[T](len(streams) * size)}
	s.interleaved = s.drawn.Data
	if lanes > 1 {
		s.interleaved = asm.Aligned[T](lanes * size)
	}
	return s
}

func (s *Source[T]) correlator(steps int) func(z []T) {
	if s.deviations != nil {
		factors := slices.Repeat(s.deviations, steps)
		return func(z []T) { vecmath.Map(s.path, vecmath.Mul, z, z, factors, nil) }
	}
	standard := kernels.NewMatrix[T](steps, s.dim)
	return func(z []T) {
		copy(standard.Data, z)
		correlated := standard
		correlated.Data = z
		kernels.Linear(correlated, standard, s.root, nil, s.opts...)
	}
}

// Next returns from 1 to most values, which last until the next call.
func (s *Source[T]) Next(most int) []T {
	if len(s.unread) == 0 {
		s.draw()
	}
	z := s.unread[:min(most, len(s.unread))]
	s.unread = s.unread[len(z):]
	return z
}

func (s *Source[T]) draw() {
	for i, stream := range s.streams {
		kernels.Normal(s.drawn.Row(i), stream, s.offset, s.opts...)
		if s.student != nil {
			s.student.widen(s.drawn.Row(i), stream, s.offset)
		}
		if s.correlate != nil {
			s.correlate(s.drawn.Row(i))
		}
	}
	if s.lanes > 1 {
		interleave.Rows(s.path, s.interleaved, s.drawn)
	}
	s.offset += uint64(s.drawn.Cols)
	s.unread = s.interleaved
}
