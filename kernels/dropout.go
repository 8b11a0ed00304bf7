package kernels

import (
	"fmt"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/option"
)

// Dropout sets dst[i] to 0 with the probability p, from 0 to 1, and otherwise to src[i] times
// 1/(1-p). Draw number offset+i of the stream decides which. dst may be src.
//
// It is its own gradient: call it on dy with the same p, s and offset.
func Dropout[T Float](dst, src []T, p float64, s Stream, offset uint64, opts ...Option) {
	const c caller = "Dropout"
	checkVector(c, "dst", dst, "src", src)
	checkIndices(c, offset, len(dst))
	if !(0 <= p && p <= 1) {
		c.fail(fmt.Sprintf("p is %g, but must be from 0 to 1", p))
	}
	path, limit := option.Resolve(opts)
	if threads := threadsFor(limit, len(dst)); threads > 1 {
		spread(threads, len(dst), 1, func(i, j int) { drop(path, dst[i:j], src[i:], p, s, offset+uint64(i)) })
		return
	}
	drop(path, dst, src, p, s, offset)
}

func drop[T Float](path asm.Path, dst, src []T, p float64, s Stream, offset uint64) {
	var buffer wordBuffer
	kind, perWord := kindOf[T](dropoutSingle, dropoutDouble), 8/asm.SizeOf[T]()
	for len(dst) > 0 {
		skip := int(offset % uint64(perWord))
		words := buffer.read(path, s, kind, offset/uint64(perWord), (skip+len(dst)+perWord-1)/perWord)
		n := min(len(words)*perWord-skip, len(dst))
		vecmath.Dropout(path, dst[:n], src[:n], words, skip, p)
		dst, src, offset = dst[n:], src[n:], offset+uint64(n)
	}
}
