package sgd

import (
	"math"

	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// drawsAhead is about how many values of a stream are made at once, so that
// short steps do not pay for a call each.
const drawsAhead = 1024

// A reader hands out a stream's values in order, a step's worth at a time.
type reader[V kernels.Float | int] struct {
	fill   func(dst []V, offset uint64)
	buffer []V
	unread []V
	step   int
	offset uint64
}

func newReader[V kernels.Float | int](perStep, steps int, fill func(dst []V, offset uint64)) *reader[V] {
	return &reader[V]{fill: fill, step: perStep, buffer: make([]V, perStep*max(1, min(steps, drawsAhead/perStep)))}
}

func (r *reader[V]) next() []V {
	if len(r.unread) == 0 {
		r.fill(r.buffer, r.offset)
		r.unread = r.buffer
		r.offset += uint64(len(r.buffer))
	}
	values := r.unread[:r.step]
	r.unread = r.unread[r.step:]
	return values
}

// batches reads the rows of a replica's minibatches.
func (p *plan[T]) batches(replica int) *reader[int] {
	stream, opts := Stream(p.Seed, replica, ForBatches), p.machine.options()
	return newReader(p.law.batch, p.Steps, func(rows []int, offset uint64) {
		kernels.Integers(rows, p.N, stream, offset, opts...)
	})
}

// emphases reads what matched noise multiplies each example's slope by:
// 1 + √(n/M)·(z - z̄).
func (p *plan[T]) emphases(replica int) *reader[T] {
	stream, opts := Stream(p.Seed, replica, ForBatches), p.machine.options()
	gain := math.Sqrt(float64(p.N) / p.law.matched)
	return newReader(p.N, p.Steps, func(all []T, offset uint64) {
		kernels.Normal(all, stream, offset, opts...)
		for ; len(all) > 0; all = all[p.N:] {
			z := all[:p.N]
			vecmath.Map(p.machine.path, vecmath.MulAdd, z, z, []T{T(gain)}, []T{T(math.FMA(-gain, mean(z), 1))})
		}
	})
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
