package gemm

import (
	"sync"
	"unsafe"

	"github.com/basin/basin/asm"
)

// scratch is memory for packed blocks, kept between calls.
type scratch struct{ words []float64 }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func takeScratch() *scratch { return scratches.Get().(*scratch) }

func (s *scratch) release() { scratches.Put(s) }

// scratchSpace returns two arrays of any content. They start on cache lines if
// first is a whole number of those.
func scratchSpace[T asm.Float](s *scratch, first, second int) (*T, *T) {
	if words := ceilDiv((first+second)*asm.SizeOf[T](), 8); len(s.words) < words {
		s.words = asm.Aligned[float64](words)
	}
	start := (*T)(unsafe.Pointer(&s.words[0]))
	return start, asm.Advance(start, first)
}
