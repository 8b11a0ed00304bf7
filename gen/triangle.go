package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// These kernels go down a panel a tile at a time. Away from the diagonal, a tile's work
// is that of a product. On the diagonal, its rows act on each other in registers.
func init() {
	register(File{Package: "matmul", Name: "triangle", Kernels: []Kernel{
		{Name: "solveLower", Params: "triangle *Triangle[T]", Body: solveLowerKernel},
		{Name: "multiplyUpper", Params: "triangle *Triangle[T]", Body: multiplyUpperKernel},
	}})
}

// solveLowerKernel subtracts the solved rows from a tile, and then substitutes within it.
func solveLowerKernel(t Target) {
	eachBand(t, func(b band) {
		b.eachRow(func(row []Vec, at Mem) { t.LoadAll(row, at) })
		w := b.walkFrom(ZeroWord())
		w.terms(Word(b.first), t.SubProduct)
		for k, solved := range b.rows {
			b.scale(k)
			storeAll(t, Mem{Base: w.x}, solved)
			w.column(k+1, len(b.rows), solved, t.SubProduct)
		}
	})
}

// multiplyUpperKernel multiplies within a tile, and then adds the rows below it, which
// are still as they came.
func multiplyUpperKernel(t Target) {
	eachBand(t, func(b band) {
		w := b.walkFrom(Word(b.first))
		for k, row := range b.rows {
			t.LoadAll(row, Mem{Base: w.x})
			w.column(0, k, row, t.AddProduct)
			b.scale(k)
		}
		below := Word(b.triangle.At("Order"))
		SUBQ(b.first, below)
		SUBQ(U8(len(b.rows)), below)
		w.terms(below, t.AddProduct)
		b.eachRow(func(row []Vec, at Mem) { storeAll(t, at, row) })
	})
}

func storeAll(t Target, first Mem, vectors []Vec) {
	for i, v := range vectors {
		t.Store(first.Offset(i*t.VectorBytes), v)
	}
}

// A band is the rows of a matmul.Triangle's panel that are in registers.
type band struct {
	t        Target
	triangle Struct
	first    Mem // the index of its first row
	rows     [][]Vec
	other    []Vec // a row from outside
	elements []Vec // of the matrix
}

// eachBand emits body for each width, in loops from the top down. The last rows go in
// twos and ones: code for every height would be twice as long.
func eachBand(t Target, body func(b band)) {
	triangle, first := StructArg("triangle"), Local(U32(0))
	widest := len(t.TileRows)
	EachCase(vectorsIn(t, triangle.At("Cols")), widest, func(width int) {
		for _, height := range []int{t.TileRows[widest-1], 2, 1} {
			top, end, pool := NewLabel("band"), GP64(), t.Vectors()
			Place(top)
			LEAQ(Mem{Base: Word(first), Disp: height}, end)
			CMPQ(end, triangle.At("Order"))
			Unless(JGT, func() {
				body(band{t, triangle, first, pool.TakeRows(height, width), pool.TakeN(width), pool.TakeN(2)})
				ADDQ(U8(height), first)
				JMP(top)
			})
		}
	})
}

// step is the address so many of a field's strides from start, and that stride in bytes.
func (b band) step(start Op, field string, count Op) (address, stride reg.Register) {
	stride = b.t.ByteStride(b.triangle.At(field))
	address = Word(stride)
	IMULQ(count, address)
	ADDQ(start, address)
	return address, stride
}

// eachRow pairs the band's rows with their places in the panel.
func (b band) eachRow(body func(row []Vec, at Mem)) {
	x, stride := b.step(b.triangle.At("X"), "XStride", b.first)
	for _, row := range b.rows {
		body(row, Mem{Base: x})
		ADDQ(stride, x)
	}
}

// scale multiplies row i by its factor from the diagonal.
func (b band) scale(i int) {
	factor, at := b.elements[0], b.t.ByteStride(b.first)
	ADDQ(b.triangle.At("Diagonal"), at)
	b.t.Broadcast(factor, Mem{Base: at, Disp: i * b.t.Size})
	for _, v := range b.rows[i] {
		b.t.Mul(v, v, factor)
	}
}

// A bandWalk moves along the band's rows of the matrix, and in step down the panel.
type bandWalk struct {
	band
	a                   rowWalker
	x                   reg.Register
	termStride, xStride reg.Register
}

func (b band) walkFrom(term reg.Register) bandWalk {
	w := bandWalk{band: b}
	var corner reg.Register
	w.x, w.xStride = b.step(b.triangle.At("X"), "XStride", term)
	corner, w.termStride = b.step(b.triangle.At("A"), "ATermStride", term)
	corner, stride := b.step(corner, "AStride", b.first)
	w.a = walkRows(b.t, corner, stride, len(b.rows))
	return w
}

// column folds the matrix's column times x into rows i0 to i1, and moves on by a term.
func (w bandWalk) column(i0, i1 int, x []Vec, fold func(sum, a Vec, b Op)) {
	for i := i0; i < i1; i++ {
		element := w.elements[i%2]
		w.t.Broadcast(element, w.a.row(i))
		for j, sum := range w.rows[i] {
			fold(sum, element, x[j])
		}
	}
	w.a.advance(w.termStride)
	ADDQ(w.xStride, w.x)
}

// terms folds in count rows from outside the band.
func (w bandWalk) terms(count reg.Register, fold func(sum, a Vec, b Op)) {
	IfNonzero(count, func() {
		Repeat(count, func() {
			w.t.LoadAll(w.other, Mem{Base: w.x})
			w.column(0, len(w.rows), w.other, fold)
		})
	})
}
