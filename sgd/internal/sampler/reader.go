package sampler

import "github.com/basin/basin/kernels"

// A Reader hands out a stream's values in order, and makes them a buffer at a time.
type Reader[V kernels.Float | int] struct {
	fill           func(dst []V, offset uint64)
	size           int
	buffer, unread []V
	offset         uint64
}

func newReader[V kernels.Float | int](size int, fill func(dst []V, offset uint64)) *Reader[V] {
	return &Reader[V]{fill: fill, size: size}
}

// Next returns from 1 to most values, which last until the next call.
func (r *Reader[V]) Next(most int) []V {
	if len(r.unread) == 0 {
		if r.buffer == nil {
			r.buffer = make([]V, r.size)
		}
		r.unread = r.draw(r.buffer)
	}
	values := r.unread[:min(most, len(r.unread))]
	r.unread = r.unread[len(values):]
	return values
}

func (r *Reader[V]) draw(buffer []V) []V {
	r.fill(buffer[:r.size], r.offset)
	r.offset += uint64(r.size)
	return buffer[:r.size]
}

// A Group reads the same places of several replicas' streams together.
type Group[V kernels.Float | int] struct {
	// Stride is how far one lane's values are from the next one's.
	Stride  int
	readers []*Reader[V]
	buffer  []V
	unread  int
}

// NewGroup takes over new readers of one [Spec]. Lanes beyond them have zeros.
func NewGroup[V kernels.Float | int](readers []*Reader[V], lanes int) *Group[V] {
	// An odd number of 64-byte lines, or twice that, keeps the lanes from evicting each other.
	stride := ((readers[0].size+15)/16 | 1) * 16
	return &Group[V]{Stride: stride, readers: readers, buffer: make([]V, lanes*stride)}
}

// Next returns from 1 to most values of each lane, which last until the next call. Lane
// i has the count values from i·Stride on.
func (g *Group[V]) Next(most int) (values []V, count int) {
	size := g.readers[0].size
	if g.unread == 0 {
		for lane, r := range g.readers {
			r.draw(g.buffer[lane*g.Stride:])
		}
		g.unread = size
	}
	values, count = g.buffer[size-g.unread:], min(most, g.unread)
	g.unread -= count
	return values, count
}
