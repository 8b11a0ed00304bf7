package sampler

import "github.com/basin/basin/kernels"

// A Reader hands out a stream's values in order, and makes them a buffer at a time.
type Reader[V kernels.Float | int] struct {
	fill           func(dst []V, offset uint64)
	buffer, unread []V
	offset         uint64
}

func newReader[V kernels.Float | int](size int, fill func(dst []V, offset uint64)) *Reader[V] {
	return &Reader[V]{fill: fill, buffer: make([]V, size)}
}

// Next returns from 1 to most values, which last until the next call.
func (r *Reader[V]) Next(most int) []V {
	if len(r.unread) == 0 {
		r.fill(r.buffer, r.offset)
		r.unread = r.buffer
		r.offset += uint64(len(r.buffer))
	}
	values := r.unread[:min(most, len(r.unread))]
	r.unread = r.unread[len(values):]
	return values
}
