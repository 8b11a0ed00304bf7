package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/basin/basin/asm"
	. "github.com/basin/basin/gen/simd"
)

// This kernel is a whole small layer in one call. It has the tiles of product.go,
// without the bookkeeping that blocks, gates and scaling need, which would take as
// long as the arithmetic.

var layerKernel = Kernel{Name: "layer", Params: "y, x, w *asm.Matrix[T], panels *T, width int, bias *T, floor T", Body: wholeLayer}

func init() {
	register(File{Package: "matmul", Name: "layer", On: func(p asm.Traits) bool { return p.Layer }, Kernels: []Kernel{
		layerKernel,
		{Name: "unpackedLayer", Params: "y, x, w *asm.Matrix[T], bias *T, floor T", Body: lendPanel},
	}})
}

// wholeLayer is matmul.PackedLayer if w is nil. Otherwise panels is room for one, into
// which it transposes each panel of w.
func wholeLayer(t Target) {
	Attributes(NOSPLIT) // the stack, where that room is, must not move
	l := layer{Target: t, col: AllocLocal(8), cols: AllocLocal(8), depth: Local(Word(StructArg("x").At("Cols")))}
	step := Local(t.ByteStride(Arg("width")))
	l.eachPanel(func() {
		panel := LoadArg("panels")
		CMPQ(Arg("w"), U8(0))
		Either(JNE, func() { l.transposePanel(panel) }, func() {
			// All panels but the last are full, so col columns take col·depth elements.
			before := Word(l.col)
			IMULQ(l.depth, before)
			LEAQ(t.Index(panel, before), panel)
		})
		l.multiply(panel, step)
	})
}

// lendPanel is matmul.Layer: it calls wholeLayer with room on the stack, which Go would
// first fill with zeros.
func lendPanel(t Target) {
	words := []Op{LoadArg("y"), LoadArg("x"), LoadArg("w"), nil, U32(t.PanelBytes / t.Size), LoadArg("bias")}
	arguments, floor := AllocLocal(8*(len(words)+1)), reg.X0
	words[3] = AlignedLocal(Integer("matmul.LayerTerms")*t.PanelBytes, asm.LineBytes)
	for i, word := range words {
		MOVQ(word, arguments.Offset(8*i))
	}
	t.LoadElement(floor, Arg("floor"))
	t.StoreElement(arguments.Offset(8*len(words)), floor)
	CALL(LabelRef("·" + layerKernel.Symbol(t) + "(SB)"))
	RET() // the upper halves are clear already
}

// A layer is the panel of y that the kernel is at.
type layer struct {
	Target
	col, cols Mem // its first column, and how many it has
	depth     Mem
}

func (l layer) eachPanel(body func()) {
	top, col, width := NewLabel("panel"), ZeroWord(), l.PanelBytes/l.Size
	Place(top)
	cols := Word(StructArg("y").At("Cols"))
	SUBQ(col, cols)
	CapAt(cols, Word(U32(width)))
	MOVQ(col, l.col)
	MOVQ(cols, l.cols)
	body()
	MOVQ(l.col, col)
	ADDQ(U8(width), col)
	CMPQ(col, StructArg("y").At("Cols"))
	JLT(top)
}

// matrixArg is the address of a matrix argument, and the distance between its rows in bytes.
func matrixArg(t Target, name string) (first, stride reg.Register) {
	m := StructArg(name)
	return Word(Address(m.Field("Data").Base())), t.ByteStride(m.At("Stride"))
}

func skipRows(at, stride reg.Register, rows Op) {
	skipped := Word(rows)
	IMULQ(stride, skipped)
	ADDQ(skipped, at)
}

// transposePanel writes the panel's rows of w as columns, a vector at a time.
func (l layer) transposePanel(panel reg.Register) {
	rows, stride := matrixArg(l.Target, "w")
	skipRows(rows, stride, l.col)
	columns, rowsLeft, top := Word(panel), Word(l.cols), NewLabel("vector")
	Place(top)
	wholeOrHalf(l.Target, rowsLeft, func(t Target) {
		from, to, termsLeft, pool := Word(rows), Word(columns), Word(l.depth), t.Vectors()
		s := newStrip(t, &pool)
		transposeStrip := func(terms Mask) {
			s.loadFirst(rowsLeft, terms, from, stride)
			transposed, _ := s.transpose()
			for k, column := range transposed {
				t.Store(Mem{Base: to, Disp: k * t.PanelBytes}, column)
			}
		}
		InSteps(termsLeft, len(s.v), func() {
			transposeStrip(t.AllLanes())
			ADDQ(U8(len(s.v)*t.Size), from)
			ADDQ(U32(len(s.v)*t.PanelBytes), to)
		})
		IfNonzero(termsLeft, func() { transposeStrip(t.FirstLanes(termsLeft, reg.K1, &pool)) })
	})
	ADDQ(Scaled(stride, l.Lanes()), rows)
	ADDQ(U8(l.VectorBytes), columns)
	SUBQ(U8(l.Lanes()), rowsLeft)
	JGT(top)
}

// multiply takes all rows past a panel, whose own rows lie step bytes apart. The tallest
// tile of each width has an epilogue of its own, and the others share one.
func (l layer) multiply(panel reg.Register, step Op) {
	x, xStride := matrixArg(l.Target, "x")
	y, yStride := matrixArg(l.Target, "y")
	LEAQ(l.Index(y, Word(l.col)), y)
	left, tileRows := Word(StructArg("y").At("Rows")), AllocLocal(8)
	eachTile := func(sums [][]Vec, pool Pool) {
		top, tallest, width := NewLabel("tile"), len(sums), len(sums[0])
		sum := func(height int) {
			c := startChains(l.Target, sums[:height], walkRows(l.Target, Word(x), xStride, height), Word(panel), step, pool)
			depth := Word(l.depth)
			if width == 1 || height == tallest { // the tiles with the least work in a turn, and the commonest
				InSteps(depth, unroll, func() { c.addTerms(unroll) })
			}
			IfNonzero(depth, func() { Repeat(depth, func() { c.addTerms(1) }) })
		}
		store := func(rows reg.Register) {
			masked := l.WholeOrRagged
			if int(sums[0][width-1].Size()) < l.VectorBytes {
				masked = l.Ragged
			}
			masked(l.cols, width, pool, func(last Mask, pool Pool) {
				storeLayer(l.Target, sums, rows, last, pool, l.Index(LoadArg("bias"), Word(l.col)), Arg("floor"), y, yStride)
			})
		}
		Place(top)
		height := Word(left)
		limitHeight(height, tallest)
		SUBQ(height, left)
		MOVQ(height, tileRows)
		CMPQ(height, U8(tallest))
		Either(JEQ, func() {
			sum(tallest)
			store(nil)
		}, func() {
			EachCase(height, tallest-1, sum)
			store(Word(tileRows))
		})
		skipRows(x, xStride, tileRows)
		TESTQ(left, left)
		JNZ(top)
	}
	EachCase(vectorsIn(l.Target, l.cols), len(l.TileRows), func(width int) {
		pool := l.Vectors()
		sums := pool.TakeRows(l.TileRows[width-1], width)
		trimmed(l.Target, l.cols, sums, func(sums [][]Vec) { eachTile(sums, pool) })
	})
}
