package kernels

import (
	"fmt"
	"math/bits"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/rng"
	"github.com/basin/basin/internal/option"
)

// Uniform sets dst[i] to uniform number offset+i of the stream: a multiple of
// 2⁻²⁴ in float32, or of 2⁻⁵³ in float64, in [0, 1).
func Uniform[T Float](dst []T, s Stream, offset uint64, opts ...Option) {
	checkIndices("Uniform", offset, len(dst))
	path, limit := option.Resolve(opts)
	if rng.IsFew(path, len(dst)) {
		first := s.block(kindOf[T](uniformSingle, uniformDouble), offset/2)
		rng.FewUniforms(path, &dst[0], len(dst), int(offset%2), s.Seed, s.ID, first.Block)
		return
	}
	if threads := threadsFor(limit, len(dst)); threads > 1 {
		spread(threads, len(dst), 1, func(i, j int) { fillUniform(path, dst[i:j], s, offset+uint64(i)) })
		return
	}
	fillUniform(path, dst, s, offset)
}

func fillUniform[T Float](path asm.Path, dst []T, s Stream, offset uint64) {
	var buffer wordBuffer
	for done := 0; done < len(dst); {
		for _, word := range buffer.read(path, s, kindOf[T](uniformSingle, uniformDouble), offset+uint64(done), len(dst)-done) {
			if asm.SizeOf[T]() == 4 {
				dst[done] = T(int32(word>>40)) * 0x1p-24
			} else {
				dst[done] = T(int64(word>>11)) * 0x1p-53
			}
			done++
		}
	}
}

// Integers sets dst[i] to integer number offset+i of the stream, in [0, n) and
// without bias. It panics unless n is positive.
func Integers(dst []int, n int, s Stream, offset uint64, opts ...Option) {
	const c caller = "Integers"
	if n <= 0 {
		c.fail(fmt.Sprintf("n is %d, but must be positive", n))
	}
	checkIndices(c, offset, len(dst))
	path, limit := option.Resolve(opts)
	if threads := threadsFor(limit, len(dst)); threads > 1 {
		spread(threads, len(dst), 1, func(i, j int) { fillIntegers(path, dst[i:j], uint64(n), s, offset+uint64(i)) })
		return
	}
	fillIntegers(path, dst, uint64(n), s, offset)
}

// fillIntegers is Lemire's method: the high half of word·n, unless the low half
// shows the word to be one of the 2⁶⁴ mod n that would favour some results.
func fillIntegers(path asm.Path, dst []int, n uint64, s Stream, offset uint64) {
	var buffer wordBuffer
	surplus := -n % n
	for done := 0; done < len(dst); {
		words := buffer.read(path, s, integerDraw, offset+uint64(done), len(dst)-done)
		vectorised := rng.Integers(path, dst[done:], words, n)
		done += vectorised
		for _, word := range words[vectorised:] {
			value, low := bits.Mul64(word, n)
			if low < surplus {
				value = redraw(s.block(integerRetry, offset+uint64(done)), n, surplus)
			}
			dst[done] = int(value)
			done++
		}
	}
}

// redraw takes each block as the next one's counter, so that retries never run out.
func redraw(c rng.Counter, n, surplus uint64) uint64 {
	for {
		c.Block, c.ID = c.Words()
		if value, low := bits.Mul64(c.Block, n); low >= surplus {
			return value
		}
	}
}

// A wordBuffer holds 64-bit words of a stream, two to a block. Its length is a whole
// number of turns of every path's pipeline.
type wordBuffer [240]uint64

// read returns from 1 to n words of one kind, from the given index on.
func (b *wordBuffer) read(path asm.Path, s Stream, kind drawKind, index uint64, n int) []uint64 {
	skip := int(index % 2)
	end := skip + min(n, len(b)-skip)
	rng.Words(path, b[:end+end%2], s.block(kind, index/2))
	return b[skip:end]
}
