package simd

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A Sweep takes an expression along arrays of one length.
type Sweep struct {
	e *Expression
	// Slot is the first of the vectors that are being emitted.
	Slot
}

// NewSweep is for reading the expression's inputs and writing its outputs.
func (e *Expression) NewSweep() *Sweep { return &Sweep{e: e} }

// At addresses one of the vectors that are being emitted.
func (s *Sweep) At(array reg.Register, vector int) Mem {
	return s.In(array).Offset(vector * s.e.VectorBytes)
}

// Read is the array's elements.
func (s *Sweep) Read(array reg.Register) Value {
	return s.e.Input(func(vector int, dst Vec) { s.Load(dst, s.At(array, vector)) })
}

// Write sets the array's elements.
func (s *Sweep) Write(array reg.Register, v Value) {
	s.e.Output(func(vector int, values []Vec) { s.Store(s.At(array, vector), values[0]) }, v)
}

// TailOf is the mask of what is left of n elements after their whole vectors.
func (t Target) TailOf(n Op, pool *Pool) Mask {
	lanes := Word(n)
	ANDQ(U8(t.Lanes()-1), lanes)
	return t.FirstLanes(lanes, reg.K1, pool)
}

// Loop emits the expression for n elements with that tail. The row's whole vectors
// advance the partials.
func (s *Sweep) Loop(n Op, tail Mask, pool Pool, partials ...Partials) {
	const widest = 4 // vectors at once, which is enough to hide the latency of an FMA
	e, left := s.e, Word(n)
	s.Slot = Slot{e.AllLanes(), ZeroWord()}
	for _, vectors := range slices.Compact([]int{min(e.Width(pool.Left()), widest), 1}) {
		InSteps(left, vectors*e.Lanes(), func() {
			e.Emit(vectors, pool)
			for _, p := range partials {
				p.Advance(vectors)
			}
			ADDQ(U32(vectors*e.VectorBytes), s.Offset)
		})
	}
	s.Mask = tail
	IfNonzero(left, func() { e.Emit(1, pool) })
}
