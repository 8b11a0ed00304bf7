package kernels

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/rng"
	"github.com/basin/basin/internal/option"
)

// Normal sets dst[i] to standard normal number offset+i of the stream. The
// values reach ±6.66 in float32 and ±8.57 in float64, and lie within 1e-5 and
// 1e-13 of an exact Box–Muller transform of their random bits.
func Normal[T Float](dst []T, s Stream, offset uint64, opts ...Option) {
	normalFill[T]{stream: s}.run("Normal", dst, offset, opts)
}

// AddNormal adds scale times the values of [Normal] to dst, in one pass and
// with one rounding.
func AddNormal[T Float](dst []T, scale T, s Stream, offset uint64, opts ...Option) {
	normalFill[T]{stream: s, add: true, scale: scale}.run("AddNormal", dst, offset, opts)
}

type normalFill[T Float] struct {
	stream Stream
	add    bool
	scale  T
}

func (f normalFill[T]) run(c caller, dst []T, offset uint64, opts []Option) {
	c.checkIndices(offset, len(dst))
	path, limit := option.Resolve(opts)
	if threads := fillThreads(limit, len(dst)); threads > 1 {
		fillParallel(threads, dst, offset, func(piece []T, offset uint64) { f.fill(path, piece, offset) })
		return
	}
	f.fill(path, dst, offset)
}

func (f normalFill[T]) fill(path asm.Path, dst []T, offset uint64) {
	perBlock := uint64(rng.NormalsPerBlock[T]())
	first := f.stream.block(kindOf[T](normalSingle, normalDouble), offset/perBlock)
	rng.Normal(path, dst, first, int(offset%perBlock), f.add, f.scale)
}
