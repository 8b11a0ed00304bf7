package vecmath

import (
	"unsafe"

	"github.com/basin/basin/asm"
)

// A pass takes a [Formula] over every element of some rows. The activations are one
// pass each. Softmax and the norms are several over a block of rows that stays in L1,
// with a little scalar work on each row's state in between.
//
// A sum along a row has the order of package matvec:
//
//  1. The row is cut into panels, whose sums are added in order.
//  2. Of P partial sums, number l takes the panel's elements l, l+P, l+2P and so on,
//     from +0. A product is added by FMA.
//  3. The upper half of them is added to the lower half until 16 bytes are left.
//  4. Neighbours among these are added, until one is left.
type pass[T asm.Float] struct {
	rows, cols   int
	out, a, b, c operand[T]
}

const (
	panelCols       = 4096
	rowPartialBytes = 64 // all P partial sums
)

// An operand is a matrix, one row that stands for all if the stride is 0, or nil.
type operand[T asm.Float] struct {
	first       *T
	strideBytes int
}

// rowsFrom is a matrix from row i on.
func rowsFrom[T asm.Float](m *asm.Matrix[T], i int) operand[T] {
	return operand[T]{&m.Data[i*m.Stride], m.Stride * asm.SizeOf[T]()}
}

func everyRow[T asm.Float](v []T) operand[T] { return operand[T]{first: unsafe.SliceData(v)} }

func (o operand[T]) from(col int) operand[T] {
	if o.first != nil {
		o.first = asm.Advance(o.first, col)
	}
	return o
}

// A rowState is what a formula knows of a row, and where it leaves its sums.
type rowState[T asm.Float] struct {
	// An element x is shifted to x - shift, and normalized to (x - shift - drift)·scale.
	shift, drift, scale T
	total, second       T
}

// rowStateFields is the size of a rowState in elements, for the generator.
const rowStateFields = 5

var _ [rowStateFields * 4]byte = [unsafe.Sizeof(rowState[float32]{})]byte{}

// mostRows bounds a block.
const mostRows = 16

// blockRows is the height of a block of rows so long: a panel's worth of elements.
func blockRows(cols int) int { return max(1, min(panelCols/cols, mostRows)) }

// run takes f over the rows, which must not be empty. states has one for each row,
// unless f has no use for them.
func (p *pass[T]) run(path asm.Path, f Formula, states []rowState[T]) {
	if p.cols > panelCols {
		p.runPanels(path, f, states)
	} else {
		p.runPanel(path, f, states)
	}
}

// runPanel is apart from run, since a recursion would put each panel on the heap.
func (p *pass[T]) runPanel(path asm.Path, f Formula, states []rowState[T]) {
	if path == asm.Generic {
		p.runGeneric(f, states)
	} else {
		passSIMD(path, int(f), p, unsafe.SliceData(states))
	}
}

func (p *pass[T]) runPanels(path asm.Path, f Formula, states []rowState[T]) {
	for j := 0; j < p.cols; j += panelCols {
		panel := pass[T]{p.rows, min(panelCols, p.cols-j), p.out.from(j), p.a.from(j), p.b.from(j), p.c.from(j)}
		panel.runPanel(path, f, states)
	}
}

// A block is a pass over the rows from top on, with their states.
type block[T asm.Float] struct {
	pass[T]
	path   asm.Path
	top    int
	states [mostRows]rowState[T]
}

// next moves on to the next rows of m, which become operand a, if there are any.
func (b *block[T]) next(m *asm.Matrix[T]) bool {
	if b.top += b.rows; b.top == m.Rows {
		return false
	}
	b.rows, b.cols = min(blockRows(m.Cols), m.Rows-b.top), m.Cols
	b.a = rowsFrom(m, b.top)
	clear(b.each())
	return true
}

func (b *block[T]) each() []rowState[T] { return b.states[:b.rows] }

func (b *block[T]) take(f Formula) { b.run(b.path, f, b.each()) }
