package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// constants turns elements in memory into vector operands that a loop can use
// for free; a broadcast instruction would take an arithmetic slot on AMD. What
// that takes is emitted at first mention, so mention them before the loop.
type constants struct {
	t      target
	pool   *vectorPool
	known  map[Mem]Op
	copies *Mem // the next free vector on the stack
}

// mostConstants bounds the stack that AVX2 copies take.
const mostConstants = 64

// newConstants keeps some in the registers that the pool has left.
func (t target) newConstants(pool *vectorPool) constants {
	c := constants{t: t, pool: pool, known: map[Mem]Op{}}
	if !t.is512() {
		aligned := GP64()
		LEAQ(AllocLocal((mostConstants+1)*t.bytes).Offset(t.bytes-1), aligned)
		ANDQ(I32(-t.bytes), aligned)
		c.copies = &Mem{Base: aligned}
	}
	return c
}

// of is the same store of constants, for elements of another width.
func (c constants) of(e element) constants {
	c.t.element = e
	return c
}

// operand is the element in every lane, as the last source of an operation.
func (c constants) operand(at Mem) Op {
	if known, ok := c.known[at]; ok {
		return known
	}
	if c.t.is512() {
		return everyLane{at}
	}
	if c.copies.Disp == mostConstants*c.t.bytes {
		panic("too many constants")
	}
	c.t.broadcast(reg.Y0, at)
	c.t.store(*c.copies, reg.Y0)
	c.known[at], *c.copies = *c.copies, c.copies.Offset(c.t.bytes)
	return c.known[at]
}

// pinned is like operand, but is a register while any is free.
func (c constants) pinned(at Mem) Op {
	if _, ok := c.known[at]; !ok && c.pool.used < c.t.registers {
		v := c.pool.take()
		c.t.broadcast(v, at)
		c.known[at] = v
	}
	return c.operand(at)
}

// set copies a constant to dst.
func (t target) set(dst vec, constant Op) {
	if element, ok := constant.(everyLane); ok {
		t.broadcast(dst, element.Mem)
		return
	}
	VMOVAPS(constant, dst)
}
