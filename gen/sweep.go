package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	// A line is one AVX-512 vector or two of AVX2. Both walk a row by lines,
	// so they keep the same partial sums.
	lineBytes = 64
	xmmBytes  = 16
	groupRows = 4
)

// A sweep walks the matrix of a kernel with the parameters a, rows, cols and
// stride, and in step with its rows the vector t.
type sweep struct {
	target        // of the arithmetic
	stored target // of the matrix
	pool   vectorPool

	wholeCols reg.Register // the columns in whole lines
	tailCols  reg.Register
	tail      []span // for each vector of the last, partial line
}

func newSweep(arithmetic, stored target, pool *vectorPool) sweep {
	s := sweep{target: arithmetic, stored: stored}
	s.wholeCols = Load(Param("cols"), GP64())
	s.tailCols = word(s.wholeCols)
	ANDQ(U8(lineBytes/s.size-1), s.tailCols)
	SUBQ(s.tailCols, s.wholeCols)
	for part := range s.vectorsPerLine() {
		lanes := clampedWord(s.tailCols, -part*s.lanes(), s.lanes())
		s.tail = append(s.tail, stored.firstLanes(lanes, reg.K1, pool))
	}
	s.pool = *pool
	return s
}

// clampedWord returns n + shift, held to the range from 0 to limit.
func clampedWord(n reg.Register, shift, limit int) reg.Register {
	result, bound := GP64(), word(U32(0))
	LEAQ(Mem{Base: n, Disp: shift}, result)
	CMPQ(result, bound)
	CMOVQLT(bound, result)
	MOVQ(U32(limit), bound)
	CMPQ(result, bound)
	CMOVQGT(bound, result)
	return result
}

func (s sweep) vectorsPerLine() int { return lineBytes / s.bytes }

// A rowGroup is the rows that a sweep handles together. Its methods have value
// receivers where the vectors that they take are temporaries.
type rowGroup struct {
	sweep
	rows   []reg.Register
	stride reg.Register // in bytes
	t      Mem          // the first row's element
}

// eachGroup emits body for whole groups of rows and then for single rows.
func (s sweep) eachGroup(body func(g rowGroup)) {
	first, t := Load(Param("a"), GP64()), Load(Param("t"), GP64())
	left, stride := Load(Param("rows"), GP64()), s.stored.byteStride(address(Param("stride")))
	for _, height := range []int{groupRows, 1} {
		inSteps(left, height, func() {
			rows := []reg.Register{first}
			for r := 1; r < height; r++ {
				rows = append(rows, GP64())
				LEAQ(Mem{Base: rows[r-1], Index: stride, Scale: 1}, rows[r])
			}
			body(rowGroup{s, rows, stride, Mem{Base: t}})
			LEAQ(Mem{Base: first, Index: stride, Scale: uint8(height)}, first)
			ADDQ(U8(height*s.size), t)
		})
	}
}

// A column is the place of one vector in a row.
type column struct {
	line reg.Register // the index of its line's first element
	part int          // which vector of the line
	span span
}

// eachColumn emits body for each vector of each line.
func (s sweep) eachColumn(body func(j column)) {
	line, top := GP64(), newLabel("line")
	XORL(line.As32(), line.As32())
	TESTQ(s.wholeCols, s.wholeCols)
	unless(JZ, func() {
		place(top)
		for part := range s.vectorsPerLine() {
			body(column{line, part, s.stored.whole()})
		}
		ADDQ(U8(lineBytes/s.size), line)
		CMPQ(line, s.wholeCols)
		JLT(top)
	})
	TESTQ(s.tailCols, s.tailCols)
	unless(JZ, func() {
		for part, lanes := range s.tail {
			body(column{line, part, lanes})
		}
	})
}

// in addresses the column in a vector of the matrix's own element type.
func (j column) in(vector reg.Register) Mem {
	return j.span.t.index(vector, j.line).Offset(j.part * j.span.t.bytes)
}

// entry addresses the column in row r.
func (g rowGroup) entry(r int, j column) Mem {
	return g.stored.index(g.rows[r], j.line).Offset(j.part * g.lanes() * g.stored.size)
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
			ADDQ(U8(lineBytes/g.size*g.stored.size), pair)
		}
	}
}
