package kernels

import (
	"fmt"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/rng"
	"github.com/basin/basin/internal/parallel"
)

// A Stream names a sequence of random values that can be read at any index
// below 2⁶⁰, in pieces of any size, with the same bits on every machine.
// Streams that differ in either field are independent, and so are the kinds of
// value that one stream gives: normal and uniform in each precision, integers,
// the draws of [Dropout], and the words of its [Source].
//
// The generator is Philox4x32-10; docs/noise.md specifies the rest. It is not
// for secrets.
type Stream struct{ Seed, ID uint64 }

// A drawKind is the top four bits of a block's number.
type drawKind uint64

const (
	normalSingle drawKind = iota
	normalDouble
	uniformSingle
	uniformDouble
	integerDraw
	integerRetry
	sourceWord
	dropoutSingle
	dropoutDouble
)

const indexBits = 60

func (s Stream) block(kind drawKind, number uint64) rng.Counter {
	return rng.Counter{Seed: s.Seed, ID: s.ID, Block: uint64(kind)<<indexBits | number}
}

func kindOf[T Float](single, double drawKind) drawKind {
	if asm.SizeOf[T]() == 4 {
		return single
	}
	return double
}

func (c caller) checkIndices(offset uint64, n int) {
	if offset > 1<<indexBits || uint64(n) > 1<<indexBits-offset {
		c.fail(fmt.Sprintf("offset %d with %d values passes the stream's end at 2^%d", offset, n, indexBits))
	}
}

const (
	// valuesPerThread is the least share of a fill that pays for waking a thread.
	valuesPerThread = 1 << 17
	valuesPerTask   = 3 << 13
)

func fillThreads(limit, n int) int { return parallel.Threads(limit, n/valuesPerThread) }

// fillParallel calls fill on pieces of dst, with the index of each one's first value.
func fillParallel[V Float | int](threads int, dst []V, offset uint64, fill func(piece []V, offset uint64)) {
	parallel.For(threads, (len(dst)+valuesPerTask-1)/valuesPerTask, func(task int) {
		start := task * valuesPerTask
		fill(dst[start:min(start+valuesPerTask, len(dst))], offset+uint64(start))
	})
}
