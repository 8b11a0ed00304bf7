package gemm

import (
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/scratch"
)

// scratchSpace borrows two arrays of any content. They start on cache lines if
// first is a whole number of those.
func scratchSpace[T asm.Float](first, second int) (*T, *T, *scratch.Loan) {
	both, loan := scratch.Borrow[T](first + second)
	start := unsafe.SliceData(both)
	return start, asm.Advance(start, first), loan
}
