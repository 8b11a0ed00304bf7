package kernels

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/parallel"
)

// A call on elements or rows cuts its work with spread, if threadsFor gives it several threads.
// The function that it hands over goes on the heap, so it makes none for one thread. That
// function captures copies, so that the call's own arguments can stay on the stack.

const (
	// valuesPerThread is the least share of a call that pays for waking a thread.
	valuesPerThread = 1 << 17
	valuesPerTask   = 3 << 13
)

// threadsFor is how many a call on so many values uses. It is generic only so that it is inlined
// into generic code that another package instantiates.
func threadsFor[N ~int](limit int, values N) int {
	if values < 2*valuesPerThread {
		return 1
	}
	return threadsForMany(limit, int(values))
}

//go:noinline
func threadsForMany(limit, values int) int { return parallel.Threads(limit, values/valuesPerThread) }

// spread calls do on ranges of n items, each of which has so many values.
func spread(threads, n, each int, do func(i, j int)) {
	step := max(valuesPerTask/each, 1)
	parallel.For(threads, (n+step-1)/step, func(task int) { do(task*step, min((task+1)*step, n)) })
}

// rows is those from i to j. Its receiver is a copy, which keeps the caller's matrix off the heap.
func (m Matrix[T]) rows(i, j int) *asm.Matrix[T] {
	m.Rows, m.Data = j-i, m.Data[i*m.Stride:]
	return m.unchecked()
}
