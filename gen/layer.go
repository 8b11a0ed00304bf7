package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These kernels are a whole small layer in one call. They do what asm.Multiply
// does for it, without the bookkeeping that blocks, gates and scaling need,
// which would take as long as the arithmetic.

func init() {
	register("layer",
		kernel{name: "packedLayer", params: "y, x *Matrix[T], panels *T, width int, bias *T, floor T", body: packedLayerKernel},
		kernel{name: "shallowLayer", params: "y, x, w *Matrix[T], bias *T, floor T", body: shallowLayerKernel},
	)
}

// packedLayerKernel is asm.PackedLayer.
func packedLayerKernel(t target) {
	l := t.newLayer()
	step := AllocLocal(8)
	MOVQ(t.byteStride(address(Param("width"))), step)
	l.eachPanel(func() {
		// All panels but the last are full, so col columns take col·depth elements.
		panel := word(l.col)
		IMULQ(l.depth, panel)
		LEAQ(t.index(Load(Param("panels"), GP64()), panel), panel)
		l.multiply(panel, step)
	})
}

// shallowLayerKernel is asm.ShallowLayer: it transposes each panel of w onto the stack.
func shallowLayerKernel(t target) {
	l := t.newLayer()
	step := l.panelWidth() * t.size
	buffer := AllocLocal(integer("ShallowTerms")*step + lineBytes)
	l.eachPanel(func() {
		panel := GP64()
		LEAQ(buffer.Offset(lineBytes-1), panel)
		ANDQ(I8(-lineBytes), panel)
		l.transposePanel(panel, step)
		l.multiply(panel, U32(step))
	})
}

// A layer is the panel of y that a kernel is at.
type layer struct {
	target
	col, cols Mem // its first column, and how many it has
	depth     Mem
}

func (t target) newLayer() layer {
	l := layer{t, AllocLocal(8), AllocLocal(8), AllocLocal(8)}
	MOVQ(word(argumentRecord("x").at("Cols")), l.depth)
	return l
}

func (l layer) panelWidth() int { return len(tileHeights(l.target)) * l.lanes() }

func (l layer) eachPanel(body func()) {
	top, col := newLabel("panel"), word(U32(0))
	place(top)
	cols := word(argumentRecord("y").at("Cols"))
	SUBQ(col, cols)
	capAt(cols, word(U32(l.panelWidth())))
	MOVQ(col, l.col)
	MOVQ(cols, l.cols)
	body()
	MOVQ(l.col, col)
	ADDQ(U8(l.panelWidth()), col)
	CMPQ(col, argumentRecord("y").at("Cols"))
	JLT(top)
}

// rows is the address of a matrix argument, and the distance between its rows in bytes.
func (l layer) rows(name string) (first, stride reg.Register) {
	m := argumentRecord(name)
	return word(address(m.Field("Data").Base())), l.byteStride(m.at("Stride"))
}

// transposePanel writes the panel's rows of w as columns, in whole slabs.
func (l layer) transposePanel(panel reg.Register, step int) {
	rows, stride := l.rows("w")
	skipped := word(l.col)
	IMULQ(stride, skipped)
	ADDQ(skipped, rows)
	columns, rowsLeft, top := word(panel), word(l.cols), newLabel("vector")
	place(top)
	from, to, termsLeft, pool := word(rows), word(columns), word(l.depth), l.vectors()
	s := slab{l.target, pool.takeN(l.slabColumns()), pool.take()}
	transposeSlab := func(terms span) {
		s.loadFirst(rowsLeft, terms, from, stride)
		transposed, _ := s.transpose()
		for k, column := range transposed {
			l.store(Mem{Base: to, Disp: k * step}, column)
		}
	}
	inSteps(termsLeft, l.slabColumns(), func() {
		transposeSlab(l.whole())
		ADDQ(U8(l.bytes/2), from)
		ADDQ(U32(l.slabColumns()*step), to)
	})
	TESTQ(termsLeft, termsLeft)
	unless(JZ, func() { transposeSlab(l.firstLanes(termsLeft, reg.K1, &pool).lowerHalf()) })
	ADDQ(scaled(stride, l.lanes()), rows)
	ADDQ(U8(l.bytes), columns)
	SUBQ(U8(l.lanes()), rowsLeft)
	JGT(top)
}

// multiply takes all rows past a panel, whose own rows lie step bytes apart.
func (l layer) multiply(panel reg.Register, step Op) {
	heights := tileHeights(l.target)
	x, xStride := l.rows("x")
	y, yStride := l.rows("y")
	LEAQ(l.index(y, word(l.col)), y)
	left := word(argumentRecord("y").at("Rows"))
	eachCase(l.vectorsIn(l.cols), len(heights), func(width int) {
		top, height := newLabel("tile"), GP64()
		place(top)
		MOVQ(left, height)
		limitHeight(height, heights[width-1])
		SUBQ(height, left)
		eachCase(height, heights[width-1], func(height int) {
			pool := l.vectors()
			sums := pool.takeRows(height, width)
			chains := l.startChains(sums, walkRows(word(x), xStride, height), word(panel), step, pool)
			depth := word(l.depth)
			if width == 1 || height == heights[width-1] { // the commonest tile, and those with the least work in a turn
				inSteps(depth, unroll, func() { chains.addTerms(unroll) })
			}
			TESTQ(depth, depth)
			unless(JZ, func() { repeat(depth, func() { chains.addTerms(1) }) })
			l.finish(sums, y, yStride, pool)
			passed := GP64()
			IMUL3Q(U8(height), xStride, passed)
			ADDQ(passed, x)
		})
		TESTQ(left, left)
		JNZ(top)
	})
}

// finish stores max(floor, sum + bias), and advances y past the tile.
func (l layer) finish(sums [][]vec, y, stride reg.Register, pool vectorPool) {
	width := len(sums[0])
	store := func(last span, pool vectorPool) {
		bias := l.index(Load(Param("bias"), GP64()), word(l.col))
		activate := l.activation(bias, address(Param("floor")), width, last, pool)
		for _, row := range sums {
			for j, sum := range row {
				activate(sum, j)
				last.ofVector(j, width).store(Mem{Base: y, Disp: j * l.bytes}, sum)
			}
			ADDQ(stride, y)
		}
	}
	l.wholeOrRagged(l.cols, width, pool, store)
}
