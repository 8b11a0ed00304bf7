package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// A reduction is the state of Householder's reduction at row k, which becomes u. The update of the
// reflection before is still pending: it joins the product G·u, so that a step reads G once.
type reduction struct {
	laneBatch
	k                reg.Register // in bytes of cells
	u, pending, p, w Mem
	floor            Vec
	products         []Vec
	pool             Pool
}

func tridiagonalizeKernel(t cellTarget) {
	b, pool := t.loadBatch(), t.Vectors()
	r := reduction{laneBatch: b, p: b.array("p"), w: b.array("w"), floor: pool.Take()}
	r.products = pool.TakeN(2)
	r.pool = pool
	r.start()

	u, pending := b.corner(), pointerTo(r.w)
	ADDQ(Scaled(Arg("order"), t.row), u)
	r.k, r.u, r.pending = b.end, Mem{Base: u}, Mem{Base: pending}
	step, done := NewLabel("reflection"), NewLabel("reduced")
	Place(step)
	SUBQ(U32(t.row), u)
	SUBQ(U8(t.cell), r.k)
	squares := r.updateRow()
	TESTQ(r.k, r.k)
	JEQ(done)
	CMPQ(r.k, U8(t.cell))
	Unless(JNE, func() { // row 1 is tridiagonal as it is
		t.Load(squares, r.u)
		t.Store(cellAt(r.array("coupling"), r.k), squares)
		JMP(step)
	})
	r.reflect(squares)
	r.updateAndMultiply()
	r.setW()
	MOVQ(u, pending)
	JMP(step)
	Place(done)
}

func (r reduction) start() {
	trace, zero := r.pool.Take(), r.pool.Take()
	r.Zero(zero, trace)
	r.eachDiagonal(func(i reg.Register, diagonal Mem) {
		r.Add(trace, trace, diagonal)
		r.Store(cellAt(r.w, i), zero)
	})
	r.Store(r.one("Trace"), trace)
	r.Store(r.array("coupling"), zero)
	r.Store(cellAt(r.array("coupling"), r.end), zero)
	r.Mul(trace, trace, trace)
	r.Broadcast(r.floor, r.Named("lanesym.negligible"))
	r.Mul(r.floor, r.floor, trace)
}

func (r *reduction) takePair() elementPair { return elementPair{r.pool.Take(), r.pool.Take()} }

func (r reduction) loadPair(pair elementPair, j reg.Register, further int) {
	r.Load(pair.u, cellAt(r.pending, j).Offset(further*r.cell))
	r.Load(pair.w, cellAt(r.w, j).Offset(further*r.cell))
}

// update applies the pending update to a cell, and leaves its new value in entry.
func (r reduction) update(entry Vec, at Mem, row, column elementPair) {
	r.Load(entry, at)
	subtractPair(r.Target, entry, row, column, r.products)
	r.Store(at, entry)
}

// updateRow updates row k. Its result is the pool's first register.
func (r reduction) updateRow() (squares Vec) {
	squares = r.pool.Take()
	entry, row, column := r.pool.Take(), r.takePair(), r.takePair()
	r.Zero(squares)
	r.loadPair(row, r.k, 0)
	r.eachCell(r.k, func(j reg.Register) {
		r.loadPair(column, j, 0)
		r.update(entry, cellAt(r.u, j), row, column)
		r.AddProduct(squares, entry, entry)
	})
	r.update(entry, cellAt(r.u, r.k), row, row)
	return squares
}

func (r reduction) reflect(squares Vec) {
	r.pool.Take() // which holds squares
	e, lastCell := r.NewExpression(), cellAt(r.u, r.k).Offset(-r.cell)
	zero, sum := e.Literal(0), e.Held(squares)
	last, length := e.Input(func(_ int, dst Vec) { r.Load(dst, lastCell) }), e.Sqrt(sum)
	length = e.IfGreater(last, zero, e.Sub(zero, length), length)
	tau := e.IfGreater(sum, e.Held(r.floor), e.Div(e.Literal(1), e.NegFMA(last, length, sum)), zero)
	e.Output(func(_ int, v []Vec) {
		r.Store(lastCell, v[0])
		r.Store(cellAt(r.array("coupling"), r.k), v[1])
		r.Store(cellAt(r.array("tau"), r.k), v[2])
	}, e.Sub(last, length), length, tau)
	e.Emit(1, r.pool)
}

// updateAndMultiply updates the rows above k, and sets p to their product with u. It takes
// several rows at a time, after the short ones that are left over.
func (r reduction) updateAndMultiply() {
	height := 4
	if r.IsAVX2() {
		height = 2
	}
	first, i := r.corner(), ZeroWord()
	rowsUpTo := func(end reg.Register, height int) {
		top := NewLabel("rows")
		CMPQ(i, end)
		Unless(JGE, func() {
			Place(top)
			r.multiplyRows(Mem{Base: first}, i, height)
			ADDQ(U32(height*r.row), first)
			ADDQ(U32(height*r.cell), i)
			CMPQ(i, end)
			JLT(top)
		})
	}
	leftOver := Word(r.k)
	ANDQ(U32((height-1)*r.cell), leftOver)
	rowsUpTo(leftOver, 1)
	rowsUpTo(r.k, height)
}

// multiplyRows is for the rows from i on, which start at first.
func (r reduction) multiplyRows(first Mem, i reg.Register, height int) {
	pairs, us, sums := make([]elementPair, height), r.pool.TakeN(height), r.pool.TakeN(height)
	for row := range height {
		pairs[row] = r.takePair()
		r.loadPair(pairs[row], i, row)
		r.Load(us[row], cellAt(r.u, i).Offset(row*r.cell))
	}
	r.Zero(sums...)
	entry, column, p := r.pool.Take(), r.takePair(), r.pool.Take()
	r.eachCell(i, func(j reg.Register) {
		r.loadPair(column, j, 0)
		u := Op(cellAt(r.u, j))
		if !r.IsAVX2() {
			held := r.pool.Take()
			r.Move(held, u)
			u = held
		}
		r.Load(p, cellAt(r.p, j))
		for row, sum := range sums {
			r.update(entry, r.below(cellAt(first, j), row, 0), pairs[row], column)
			r.AddProduct(sum, entry, u)
			r.AddProduct(p, entry, us[row])
		}
		r.Store(cellAt(r.p, j), p)
	})
	// In the triangle at the diagonal, a column's p is the sum of one of these rows.
	for row, sum := range sums {
		for col := range row + 1 {
			r.update(entry, r.below(cellAt(first, i), row, col), pairs[row], pairs[col])
			r.AddProduct(sum, entry, us[col])
			if col < row {
				r.AddProduct(sums[col], entry, us[row])
			}
		}
	}
	for row, sum := range sums {
		r.Store(cellAt(r.p, i).Offset(row*r.cell), sum)
	}
}

func (r reduction) setW() {
	along, x, tau := r.pool.Take(), r.pool.Take(), r.pool.Take()
	r.Load(tau, cellAt(r.array("tau"), r.k))
	r.Zero(along)
	r.eachCell(r.k, func(j reg.Register) {
		r.Load(x, cellAt(r.u, j))
		r.AddProduct(along, x, cellAt(r.p, j))
	})
	r.Mul(x, tau, r.EveryLane(r.Number(0.5), x))
	r.Mul(along, along, x)
	r.eachCell(r.k, func(j reg.Register) {
		r.Load(x, cellAt(r.p, j))
		r.SubProduct(x, along, cellAt(r.u, j))
		r.Mul(x, x, tau)
		r.Store(cellAt(r.w, j), x)
	})
}
