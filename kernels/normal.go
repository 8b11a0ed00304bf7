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
	normal("Normal", dst, false, 0, s, offset, opts)
}

// AddNormal adds scale times the values of [Normal] to dst, in one pass and
// with one rounding.
func AddNormal[T Float](dst []T, scale T, s Stream, offset uint64, opts ...Option) {
	normal("AddNormal", dst, true, scale, s, offset, opts)
}

func normal[T Float](c caller, dst []T, add bool, scale T, s Stream, offset uint64, opts []Option) {
	checkIndices(c, offset, len(dst))
	path, limit := option.Resolve(opts)
	first, skip := normalBlock[T](s, offset)
	if len(dst) <= 2*asm.Lanes[T](path) && rng.IsFew(path, len(dst)) {
		rng.FewNormals(path, &dst[0], len(dst), skip, s.Seed, s.ID, first.Block, add, scale)
		return
	}
	if threads := threadsFor(limit, len(dst)); threads > 1 {
		spread(threads, len(dst), 1, func(i, j int) {
			first, skip := normalBlock[T](s, offset+uint64(i))
			rng.Normal(path, dst[i:j], first, skip, add, scale)
		})
		return
	}
	rng.Normal(path, dst, first, skip, add, scale)
}

// normalBlock is the block that holds a normal number, and its place there.
func normalBlock[T Float](s Stream, index uint64) (block rng.Counter, place int) {
	perBlock := uint64(rng.NormalsPerBlock[T]())
	return s.block(kindOf[T](normalSingle, normalDouble), index/perBlock), int(index % perBlock)
}
