package asmtest

import (
	"math"
	"runtime"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/scratch"
)

// litter is subnormal as a float64 and as two float32s, as small integers and pointers are.
const litter = 1<<32 | 1

// Littered copies values to memory with subnormal numbers before and after them.
func Littered[T asm.Float](values []T) []T {
	const margin = 32
	memory := make([]T, len(values)+2*margin)
	for i := range memory {
		memory[i] = T(ByElement[T](math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64))
	}
	return append(memory[margin:margin:margin+len(values)], values...)
}

// NoStrayArithmetic fails if f computes on a subnormal number while scratch memory is full of them.
// A spare lane that does so changes no result, but on Intel's CPUs it takes a hundred times as long.
// Only x86 can tell, and f must not use threads.
func NoStrayArithmetic(t testing.TB, what string, f func()) {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var loans [3]*scratch.Loan // as many as a call holds at once
	for i := range loans {
		var memory []float64
		memory, loans[i] = scratch.Borrow[float64](1 << 17)
		for j := range memory {
			memory[j] = math.Float64frombits(litter)
		}
	}
	for _, loan := range loans {
		loan.Return()
	}
	takeSubnormalFlag()
	f()
	if takeSubnormalFlag() {
		t.Errorf("%s computes on memory that is not its operands'", what)
	}
}
