package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// cells is rows of a tile in memory. A row has a cell for each example: a vector,
// or one element if all lanes share the examples.
type cells struct {
	Target
	base   reg.Register
	shared bool
}

func vectorCells(t Target, base reg.Register) cells { return cells{Target: t, base: base} }

// eitherCells emits body for each kind of cell that the path has, and runs that which the flag names.
func eitherCells(t Target, base reg.Register, shared Mem, body func(cells)) {
	if !t.SharedCells {
		body(vectorCells(t, base))
		return
	}
	IfElse(shared, func() { body(cells{t, base, true}) }, func() { body(vectorCells(t, base)) })
}

func (c cells) cellBytes() int {
	if c.shared {
		return c.Size
	}
	return c.VectorBytes
}

func (c cells) rowBytes() int { return c.LaneTile * c.cellBytes() }

// at is the address of example e in row i.
func (c cells) at(i, e int) Mem { return Mem{Base: c.base, Disp: i*c.rowBytes() + e*c.cellBytes()} }

// copied is the same cells behind a pointer of their own.
func (c cells) copied() cells {
	c.base = Word(c.base)
	return c
}

// load reads the examples of row i from e on.
func (c cells) load(dst []Vec, i, e int) {
	for n, v := range dst {
		if c.shared {
			c.Broadcast(v, c.at(i, e+n))
		} else {
			c.Load(v, c.at(i, e+n))
		}
	}
}

// operand is a cell as the last source of an operation. It may clobber spare.
func (c cells) operand(i, e int, spare Vec) Op {
	if c.shared {
		return c.EveryLane(c.at(i, e), spare)
	}
	return c.at(i, e)
}
