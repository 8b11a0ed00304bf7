package kernels

import (
	"fmt"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/rng"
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

// checkIndices is generic for the reason that [threadsFor] is.
func checkIndices[N ~int](c caller, offset uint64, n N) {
	if offset > 1<<indexBits-uint64(n) {
		c.failIndices(offset, int(n))
	}
}

//go:noinline
func (c caller) failIndices(offset uint64, n int) {
	c.fail(fmt.Sprintf("offset %d with %d values passes the stream's end at 2^%d", offset, n, indexBits))
}
