// Package scratch lends memory that is kept between calls, so that they allocate nothing.
package scratch

import (
	"sync"
	"unsafe"

	"github.com/basin/basin/asm"
)

// A Pool keeps values for later calls. Under the race detector it keeps none: the detector
// would take the handing on of a value as an order between two callers, and miss their races.
type Pool[T any] struct{ kept sync.Pool }

// Get returns a value that was put back, or else a zero one.
func (p *Pool[T]) Get() *T {
	if value, ok := p.kept.Get().(*T); ok {
		return value
	}
	return new(T)
}

// Put ends the use of a value.
func (p *Pool[T]) Put(value *T) {
	if !asm.RaceDetector {
		p.kept.Put(value)
	}
}

// A Loan is memory that one goroutine holds until it calls [Loan.Return].
type Loan struct{ words []float64 }

var loans Pool[Loan]

// Borrow returns n elements of any content, which start on a cache line.
func Borrow[T asm.Float](n int) ([]T, *Loan) {
	loan := loans.Get()
	if words := (n*asm.SizeOf[T]() + 7) / 8; len(loan.words) < words {
		loan.words = asm.Aligned[float64](words)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(loan.words))), n), loan
}

// Return ends the use of the memory.
func (l *Loan) Return() { loans.Put(l) }
