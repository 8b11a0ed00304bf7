// Package sampler says which examples a replica's gradient is taken on at each
// step, and how much each counts.
package sampler

import (
	"math"

	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/machine"
)

// A Spec describes the sampling. Its zero value takes all examples alike.
type Spec struct {
	// Batch is how many examples a step draws; with 0 it uses all.
	Batch int
	// Reshuffle draws them without replacement until none is left.
	Reshuffle bool
	// InOrder takes them one after another instead, and each once.
	InOrder bool
	// MatchedM, unless 0, is the M of matched noise.
	MatchedM float64
}

// IsRandom reports whether steps differ in their examples, or in what these count.
func (s Spec) IsRandom() bool { return s.Batch > 0 || s.MatchedM > 0 }

// PerStep is how many of n examples a gradient is the mean of.
func (s Spec) PerStep(n int) int {
	if s.Batch > 0 {
		return s.Batch
	}
	return n
}

// A Sampler makes one replica's draws. A field is nil if the [Spec] has no use for it.
type Sampler[T kernels.Float] struct {
	// Rows gives the rows of the minibatches, one after another.
	Rows *Reader[int]
	// Importances gives what each example's slope is multiplied by, for whole steps.
	// Under matched noise that is 1 + √(n/M)·(z - z̄).
	Importances *Reader[T]
	// Fixed has importances that are the same at every step.
	Fixed []T
}

// drawsAhead is about how many values of a stream are made at once, so that
// short steps do not pay for a call each.
const drawsAhead = 1024

// rowsAhead fills the random kernels' buffers a whole number of times.
const rowsAhead = 480

// New samples from n examples, for at most the given number of steps.
func New[T kernels.Float](s Spec, n, steps int, stream kernels.Stream, opts []kernels.Option) (sampler Sampler[T]) {
	if s.Batch > 0 {
		size := min(max(1, min(steps, rowsAhead))*min(s.Batch, rowsAhead), rowsAhead)
		fill := func(rows []int, offset uint64) { kernels.Integers(rows, n, stream, offset, opts...) }
		if s.Reshuffle {
			fill = reshuffling(n, size, stream, opts)
		} else if s.InOrder {
			fill = func(rows []int, offset uint64) {
				for i := range rows {
					rows[i] = int(offset) + i
				}
			}
		}
		sampler.Rows = newReader(size, fill)
	}
	if s.MatchedM > 0 {
		path, gain := machine.Of(opts).Path, math.Sqrt(float64(n)/s.MatchedM)
		sampler.Importances = newReader(n*max(1, min(steps, drawsAhead/n)), func(all []T, offset uint64) {
			kernels.Normal(all, stream, offset, opts...)
			for ; len(all) > 0; all = all[n:] {
				z := all[:n]
				vecmath.Map(path, vecmath.MulAdd, z, z, []T{T(gain)}, []T{T(math.FMA(-gain, mean(z), 1))})
			}
		})
	}
	return sampler
}

// reshuffling fills size rows at a time, in order, from a Fisher–Yates shuffle
// that begins again whenever it ends.
func reshuffling(n, size int, stream kernels.Stream, opts []kernels.Option) func(rows []int, offset uint64) {
	order, uniform, place := make([]int, n), make([]float64, size), 0
	for i := range order {
		order[i] = i
	}
	return func(rows []int, offset uint64) {
		kernels.Uniform(uniform, stream, offset, opts...)
		for i, u := range uniform {
			other := place + int(u*float64(n-place))
			order[place], order[other] = order[other], order[place]
			rows[i] = order[place]
			if place++; place == n {
				place = 0
			}
		}
	}
}

// mean keeps four sums, so that the additions overlap.
func mean[T kernels.Float](values []T) float64 {
	var a, b, c, d float64
	rest := values
	for ; len(rest) >= 4; rest = rest[4:] {
		a, b, c, d = a+float64(rest[0]), b+float64(rest[1]), c+float64(rest[2]), d+float64(rest[3])
	}
	for _, x := range rest {
		a += float64(x)
	}
	return (a + b + c + d) / float64(len(values))
}
