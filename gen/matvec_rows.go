package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/basin/basin/asm"
	. "github.com/basin/basin/gen/simd"
)

// groupRows is how many rows are read together.
const groupRows = 4

// A rowLoop walks the matrix of a kernel with the parameters a, rows, cols and
// stride, and in step with its rows the vector t. Every target walks a row by cache
// lines, so all keep the same partial sums.
type rowLoop struct {
	Target        // of the arithmetic
	stored Target // of the matrix
	pool   Pool

	wholeCols reg.Register // the columns in whole lines
	tailCols  reg.Register
	tail      []Mask // for each vector of the last, partial line
}

func newRowLoop(arithmetic, stored Target, pool *Pool) rowLoop {
	s := rowLoop{Target: arithmetic, stored: stored}
	s.wholeCols = LoadArg("cols")
	s.tailCols = Word(s.wholeCols)
	ANDQ(U8(asm.LineBytes/s.Size-1), s.tailCols)
	SUBQ(s.tailCols, s.wholeCols)
	for part := range s.vectorsPerLine() {
		lanes := clampedWord(s.tailCols, -part*s.Lanes(), s.Lanes())
		s.tail = append(s.tail, stored.FirstLanes(lanes, reg.K1, pool))
	}
	s.pool = *pool
	return s
}

// clampedWord returns n + shift, held to the range from 0 to limit.
func clampedWord(n reg.Register, shift, limit int) reg.Register {
	result, bound := GP64(), Word(U32(0))
	LEAQ(Mem{Base: n, Disp: shift}, result)
	CMPQ(result, bound)
	CMOVQLT(bound, result)
	MOVQ(U32(limit), bound)
	CMPQ(result, bound)
	CMOVQGT(bound, result)
	return result
}

func (s rowLoop) vectorsPerLine() int { return asm.LineBytes / s.VectorBytes }

// A rowGroup is the rows that a rowLoop handles together. Its methods have value
// receivers where the vectors that they take are temporaries.
type rowGroup struct {
	rowLoop
	rows   []reg.Register
	stride reg.Register // in bytes
	t      Mem          // the first row's element
}

// eachGroup emits body for whole groups of rows, then for groups of the other heights, and then
// for single rows.
func (s rowLoop) eachGroup(body func(g rowGroup), heights ...int) {
	first, t := LoadArg("a"), LoadArg("t")
	left, stride := LoadArg("rows"), s.stored.ByteStride(Arg("stride"))
	for _, height := range slices.Concat([]int{groupRows}, heights, []int{1}) {
		InSteps(left, height, func() {
			rows := []reg.Register{first}
			for r := 1; r < height; r++ {
				rows = append(rows, GP64())
				LEAQ(Mem{Base: rows[r-1], Index: stride, Scale: 1}, rows[r])
			}
			body(rowGroup{s, rows, stride, Mem{Base: t}})
			LEAQ(Mem{Base: rows[height-1], Index: stride, Scale: 1}, first)
			ADDQ(U8(height*s.Size), t)
		})
	}
}

// A column is the place of one vector in a row.
type column struct {
	line reg.Register // the index of its line's first element
	part int          // which vector of the line
	mask Mask
}

// eachColumn emits body for each vector of each line.
func (s rowLoop) eachColumn(body func(j column)) {
	line, top := ZeroWord(), NewLabel("line")
	IfNonzero(s.wholeCols, func() {
		Place(top)
		for part := range s.vectorsPerLine() {
			body(column{line, part, s.stored.AllLanes()})
		}
		ADDQ(U8(asm.LineBytes/s.Size), line)
		CMPQ(line, s.wholeCols)
		JLT(top)
	})
	s.eachRagged(line, body)
}

// eachRagged emits body for each vector of the partial line that starts at an element.
func (s rowLoop) eachRagged(line reg.Register, body func(j column)) {
	IfNonzero(s.tailCols, func() {
		for part, lanes := range s.tail {
			body(column{line, part, lanes})
		}
	})
}

// in addresses the column in a vector of the matrix's own element type.
func (j column) in(t Target, vector reg.Register) Mem {
	return t.Index(vector, j.line).Offset(j.part * t.VectorBytes)
}

// entry addresses the column in row r.
func (g rowGroup) entry(r int, j column) Mem {
	return g.stored.Index(g.rows[r], j.line).Offset(j.part * g.Lanes() * g.stored.Size)
}

// prefetchNextGroup returns what to emit at each column so as to prefetch an
// even number of the next group's rows.
func (g rowGroup) prefetchNextGroup(rows int, prefetch func(Op)) func(j column) {
	var pairs []reg.Register
	for r := 0; r < rows && len(g.rows) == groupRows; r += 2 {
		pairs = append(pairs, GP64())
		LEAQ(Mem{Base: g.rows[r], Index: g.stride, Scale: groupRows}, pairs[r/2])
	}
	return func(j column) {
		if j.part > 0 {
			return
		}
		for _, pair := range pairs {
			prefetch(Mem{Base: pair})
			prefetch(Mem{Base: pair, Index: g.stride, Scale: 1})
			ADDQ(U8(asm.LineBytes/g.Size*g.stored.Size), pair)
		}
	}
}
