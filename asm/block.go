package asm

import (
	"math"
	"unsafe"
)

// A Block is the argument of the product kernels. For i < Rows and j < Cols,
// all at least 1, they compute
//
//	chain = +0, then FMA(a(i,k), b(k,j), chain) for k = 0 ... Depth-1
//	x     = FMA(Alpha, chain, Beta·start(i,j)), or chain + start(i,j) unless Scaled
//	x     = Floor if x < Floor
//	x     = +0 if the gate is shut at (i,j)
//	c(i,j) = x
//
// Strides count elements. Start may be C.
type Block[T Float] struct {
	Rows, Cols, Depth int

	// a(i,k) is A[i·ARow + k·AStep].
	A           *T
	ARow, AStep int

	// B lies in panels of BWidth columns, each a row-major matrix: b(k,j) is
	// B[j/BWidth·BPanel + k·BStep + j%BWidth]. It is read and written in whole
	// vectors, even past Cols. BWidth is a multiple of [PanelWidth] on this path,
	// a divisor of that which is a multiple of [Lanes], or at least Cols.
	B                     *T
	BWidth, BPanel, BStep int

	// W is B's transpose: b(k,j) is W[j·WRow + k].
	W    *T
	WRow int

	C    *T
	CRow int

	// Start with a StartRow of 0 is a bias.
	Start    *T
	StartRow int

	// Gate may be nil. It is open where it is above 0, or with GateBySign
	// where its sign bit is clear.
	Gate    *T
	GateRow int

	Alpha, Beta, Floor T
	Scaled, GateBySign bool

	// Far says that the matrices are too large to be near, so prefetching pays.
	Far bool
	// Next may be the A of the next block, which [Multiply] then prefetches.
	Next    *T
	NextRow int
}

// PanelWidth is how many columns of B a path multiplies at once.
func PanelWidth[T Float](p Path) int {
	if p == AVX512 {
		return 256 / SizeOf[T]()
	}
	return 64 / SizeOf[T]()
}

// Multiply computes a block from A and B.
func Multiply[T Float](p Path, block *Block[T]) {
	if p == Generic {
		multiplyGeneric(block)
		return
	}
	multiplySIMD(p, block)
}

// FewRows is how many rows [MultiplyFewRows] serves with each pass over W.
func FewRows[T Float](p Path) int {
	if p == AVX512 {
		return 16
	}
	return 8
}

// MultiplyFewRows computes a block from W and an A whose AStep is 1. Unless B is
// nil it also fills B from W, for the rows that follow.
func MultiplyFewRows[T Float](p Path, block *Block[T]) {
	if p == Generic {
		multiplyTransposedGeneric(block)
		return
	}
	multiplyFewRowsSIMD(p, block)
}

// MultiplyFewCols computes a block of fewer than [Lanes] columns from W and an A
// whose AStep is 1. B is nil.
func MultiplyFewCols[T Float](p Path, block *Block[T]) {
	if p == Generic {
		multiplyTransposedGeneric(block)
		return
	}
	multiplyFewColsSIMD(p, block)
}

// The portable code works on tiles of this size.
const genericRows, genericCols = 8, 8

// bColumn is the address of b(0,j).
func (block *Block[T]) bColumn(j int) *T {
	return Advance(block.B, j/block.BWidth*block.BPanel+j%block.BWidth)
}

func multiplyGeneric[T Float](block *Block[T]) {
	width := PanelWidth[T](Generic)
	for j := 0; j < block.Cols; j += width {
		b, cols := block.bColumn(j), min(width, block.Cols-j)
		for i := range block.Rows {
			var chains [16]T
			for k := range block.Depth {
				addScaled(chains[:cols], *Advance(block.A, i*block.ARow+k*block.AStep), unsafe.Slice(Advance(b, k*block.BStep), cols))
			}
			block.finishRow(i, j, chains[:cols])
		}
	}
}

func multiplyTransposedGeneric[T Float](block *Block[T]) {
	for j := 0; j < block.Cols; j += genericCols {
		for i := 0; i < block.Rows; i += genericRows {
			block.transposedTile(i, j, min(genericRows, block.Rows-i), min(genericCols, block.Cols-j))
		}
	}
}

func (block *Block[T]) transposedTile(i0, j0, rows, cols int) {
	var chains [genericRows][genericCols]T
	var buffer [genericCols]T
	bRow := buffer[:cols]
	for k := range block.Depth {
		for j := range bRow {
			bRow[j] = *Advance(block.W, (j0+j)*block.WRow+k)
		}
		if block.B != nil {
			copy(unsafe.Slice(Advance(block.bColumn(j0), k*block.BStep), cols), bRow)
		}
		for i := range rows {
			addScaled(chains[i][:cols], *Advance(block.A, (i0+i)*block.ARow+k), bRow)
		}
	}
	for i := range rows {
		block.finishRow(i0+i, j0, chains[i][:cols])
	}
}

func (block *Block[T]) finishRow(i, j0 int, chains []T) {
	start := unsafe.Slice(Advance(block.Start, i*block.StartRow+j0), len(chains))
	c := unsafe.Slice(Advance(block.C, i*block.CRow+j0), len(chains))
	for j, x := range chains {
		if block.Scaled {
			x = FMA(block.Alpha, x, T(block.Beta*start[j]))
		} else {
			x += start[j]
		}
		x = atLeast(block.Floor, x)
		if block.Gate != nil && !GateOpen(*Advance(block.Gate, i*block.GateRow+j0+j), block.GateBySign) {
			x = 0
		}
		c[j] = x
	}
}

// GateOpen reports whether an element of a [Block]'s Gate lets its result pass.
func GateOpen[T Float](gate T, bySign bool) bool {
	if bySign {
		return !math.Signbit(float64(gate))
	}
	return gate > 0
}
