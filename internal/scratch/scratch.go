// Package scratch lends memory that is kept between calls, so that they allocate nothing.
package scratch

import (
	"sync"
	"unsafe"

	"github.com/basin/basin/asm"
)

// A Loan is memory that one goroutine holds until it calls [Loan.Return].
type Loan struct{ words []float64 }

var loans = sync.Pool{New: func() any { return new(Loan) }}

// Borrow returns n elements of any content, which start on a cache line.
func Borrow[T asm.Float](n int) ([]T, *Loan) {
	loan := loans.Get().(*Loan)
	if words := (n*asm.SizeOf[T]() + 7) / 8; len(loan.words) < words {
		loan.words = asm.Aligned[float64](words)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(loan.words))), n), loan
}

// Return ends the use of the memory.
func (l *Loan) Return() { loans.Put(l) }
