package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// gatherCellsKernel widens a strip of elements from each lane's source, and transposes it.
func gatherCellsKernel(stored Target) {
	t, pool := cellsOf(stored), stored.Vectors()
	s, dst, left := newStrip(t.Target, &pool), LoadArg("dst"), LoadArg("n")
	pointers, offset := pointerTo(t.Index(LoadArg("sources"), LoadArg("lane"))), ZeroWord()
	var sources []reg.Register
	for lane := range t.Lanes() {
		sources = append(sources, Word(Mem{Base: pointers, Disp: 8 * lane}))
	}
	columns := func(m Mask) []Vec {
		s.loadWidened(m, func(lane int) Mem { return Mem{Base: sources[lane]}.Idx(offset, 1) })
		columns, _ := s.transpose()
		return columns
	}
	InSteps(left, len(s.v), func() {
		for k, column := range columns(stored.AllLanes()) {
			t.Store(Mem{Base: dst, Disp: k * t.cell}, column)
		}
		ADDQ(U8(len(s.v)*stored.Size), offset)
		ADDQ(U32(len(s.v)*t.cell), dst)
	})
	IfNonzero(left, func() {
		last := columns(stored.FirstLanes(left, reg.K1, &pool))
		UpTo(left, len(last)-1, func(k int) { t.Store(Mem{Base: dst, Disp: k * t.cell}, last[k]) })
	})
}

// loadWidened is loadAll for a strip of float64, from elements of the mask's type.
func (s strip) loadWidened(columns Mask, row func(i int) Mem) {
	for i, v := range s.v {
		if s.t.VectorBytes == QuadBytes {
			columns.LoadWidened(v, row(i))
			continue
		}
		low, high := s.rowsIn(i)
		columns.LowerHalf().LoadWidened(s.t.Half(v), row(low))
		columns.LowerHalf().LoadWidened(s.t.Half(s.spare), row(high))
		if s.t.VectorBytes == 4*QuadBytes {
			VINSERTF64X4(U8(1), s.t.Half(s.spare), v, v)
		} else {
			VINSERTF128(U8(1), s.t.Half(s.spare), v, v)
		}
	}
}

// A gramPanel is the kernel's lanesym.Panel. Its steps are in bytes.
type gramPanel struct {
	cellTarget
	termStep, rowStep, threeRows reg.Register
}

// addGramKernel goes down the lower triangle in bands of rows. A band is tiles, and then a triangle.
func addGramKernel(t cellTarget) {
	const tallest = 4
	width := tallest
	if t.IsAVX2() {
		width /= 2
	}
	x := gramPanel{t, Scaled(Arg("termStep"), t.cell), Scaled(Arg("rowStep"), t.cell), Scaled(Arg("rowStep"), 3*t.cell)}
	band, tiles, left, rows := Local(LoadArg("lower")), Local(U32(0)), LoadArg("x"), LoadArg("order")
	addBand := func(height int) {
		tile, right := Word(band), LoadArg("x")
		IfNonzero(tiles, func() {
			Repeat(Word(tiles), func() {
				x.addTile(tile, left, right, height, width)
				ADDQ(U32(width*t.cell), tile)
				LEAQ(Mem{Base: right}.Idx(x.rowStep, uint8(width)), right)
			})
		})
		x.addTriangle(tile, left, height)
	}
	InSteps(rows, tallest, func() {
		addBand(tallest)
		ADDQ(U8(tallest/width), tiles)
		ADDQ(U32(tallest*t.row), band)
		LEAQ(Mem{Base: left}.Idx(x.rowStep, tallest), left)
	})
	IfNonzero(rows, func() { EachCase(rows, tallest-1, addBand) })
}

// element addresses one of the first four elements from that at first.
func (x gramPanel) element(first reg.Register, i int) Mem {
	at := Mem{Base: first}
	return []Mem{at, at.Idx(x.rowStep, 1), at.Idx(x.rowStep, 2), at.Idx(x.threeRows, 1)}[i]
}

func (x gramPanel) addTile(corner, left, right reg.Register, height, width int) {
	pool, left, right := x.Vectors(), Word(left), Word(right)
	sums, columns, factor := pool.TakeRows(height, width), pool.TakeN(width), pool.Take()
	x.sumTerms(corner, sums, func() {
		for j, column := range columns {
			x.Load(column, x.element(right, j))
		}
		for i, row := range sums {
			x.Load(factor, x.element(left, i))
			for j, sum := range row {
				x.AddProduct(sum, factor, columns[j])
			}
		}
		ADDQ(x.termStep, left)
		ADDQ(x.termStep, right)
	})
}

func (x gramPanel) addTriangle(corner, first reg.Register, height int) {
	pool, first := x.Vectors(), Word(first)
	factors, sums := pool.TakeN(height), make([][]Vec, height)
	for i := range sums {
		sums[i] = pool.TakeN(i + 1)
	}
	x.sumTerms(corner, sums, func() {
		for i, row := range sums {
			x.Load(factors[i], x.element(first, i))
			for j, sum := range row {
				x.AddProduct(sum, factors[i], factors[j])
			}
		}
		ADDQ(x.termStep, first)
	})
}

// sumTerms repeats addTerm, and puts the sums in the cells from corner on.
func (x gramPanel) sumTerms(corner reg.Register, sums [][]Vec, addTerm func()) {
	x.Zero(slices.Concat(sums...)...)
	Repeat(LoadArg("terms"), addTerm)
	each := func(do func(at Mem, sum Vec)) {
		for i, row := range sums {
			for j, sum := range row {
				do(x.below(Mem{Base: corner}, i, j), sum)
			}
		}
	}
	CMPB(Arg("first"), U8(0))
	Unless(JNE, func() { each(func(at Mem, sum Vec) { x.Add(sum, sum, at) }) })
	each(x.Store)
}
