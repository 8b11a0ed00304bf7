package simd

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Constants turns elements in memory into vector operands that a loop can use
// for free; a broadcast instruction would take an arithmetic slot on AMD. What
// that takes is emitted at first mention, so mention them before the loop, while
// register 0 is free.
type Constants struct {
	t      Target
	pool   *Pool
	known  map[Mem]Op
	copies *Mem // AVX2's next free vector on the stack
}

// mostConstants bounds the stack that the copies take.
const mostConstants = 64

// NewConstants keeps some in the registers that the pool has left.
func (t Target) NewConstants(pool *Pool) Constants {
	c := Constants{t: t, pool: pool, known: map[Mem]Op{}}
	if t.IsAVX2() {
		c.copies = &Mem{Base: AlignedLocal(mostConstants*t.VectorBytes, t.VectorBytes)}
	}
	return c
}

// Of is the same store of constants, for elements of another width.
func (c Constants) Of(e Element) Constants {
	c.t = c.t.Of(e)
	return c
}

// Operand is the element in every lane, as the last source of an operation.
func (c Constants) Operand(at Mem) Op {
	if known, ok := c.known[at]; ok {
		return known
	}
	if c.copies == nil {
		return everyLane{at}
	}
	if c.copies.Disp == mostConstants*c.t.VectorBytes {
		panic("too many constants")
	}
	c.t.Broadcast(reg.Y0, at)
	c.t.Store(*c.copies, reg.Y0)
	c.known[at], *c.copies = *c.copies, c.copies.Offset(c.t.VectorBytes)
	return c.known[at]
}

// Pinned is like Operand, but is a register while any is free.
func (c Constants) Pinned(at Mem) Op {
	if _, ok := c.known[at]; !ok && c.pool.Left() > 0 {
		v := c.pool.Take()
		c.t.Broadcast(v, at)
		c.known[at] = v
	}
	return c.Operand(at)
}
