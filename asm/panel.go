package asm

import (
	"math"
	"unsafe"
)

// A Panel is the argument of the product kernels. For i < Rows and j < Cols,
// all at least 1, they compute
//
//	chain = +0, then FMA(a(i,k), b(k,j), chain) for k = 0 ... Depth-1
//	x     = FMA(Alpha, chain, Beta·start(i,j)), or chain + start(i,j) unless Scaled
//	x     = Floor if x < Floor
//	x     = +0 if the gate is shut at (i,j)
//	c(i,j) = x
//
// Strides count elements. Start may be C.
type Panel[T Float] struct {
	Rows, Cols, Depth int

	// a(i,k) is A[i·ARow + k·AStep].
	A           *T
	ARow, AStep int

	// B's layout is each kernel's own.
	B             *T
	BStrip, BStep int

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
}

// StripWidth is how many columns of B lie side by side: one cache line, so that
// one packed B serves every path.
func StripWidth[T Float]() int { return 64 / SizeOf[T]() }

// PanelStrips is the most strips that [Multiply] takes at once.
func PanelStrips(p Path) int {
	if p == AVX512 {
		return 4
	}
	return 1
}

// Multiply computes a panel of any height whose B is in strips: with w the
// [StripWidth], b(k,j) is B[j/w·BStrip + k·BStep + j%w]. It reads B in whole
// vectors, even past Cols.
func Multiply[T Float](p Path, panel *Panel[T]) {
	if p == Generic {
		multiplyGeneric(panel)
		return
	}
	multiplySIMD(p, panel)
}

// FewRows is the most rows that [MultiplyTransposed] takes.
func FewRows(p Path) int {
	if p == AVX512 {
		return 16
	}
	return 8
}

// MultiplyTransposed computes a panel of at most [FewRows] rows and [Lanes]
// columns, where AStep is 1 and b(k,j) is B[j·BStrip + k].
func MultiplyTransposed[T Float](p Path, panel *Panel[T]) {
	if p == Generic {
		multiplyTransposedGeneric(panel)
		return
	}
	multiplyTransposedSIMD(p, panel)
}

const widestStrip = 16

func multiplyGeneric[T Float](panel *Panel[T]) {
	for i := range panel.Rows {
		var strip [widestStrip]T
		chains := strip[:panel.Cols]
		for k := range panel.Depth {
			a := *Advance(panel.A, i*panel.ARow+k*panel.AStep)
			addScaled(chains, a, unsafe.Slice(Advance(panel.B, k*panel.BStep), panel.Cols))
		}
		panel.finishRow(i, chains)
	}
}

func multiplyTransposedGeneric[T Float](panel *Panel[T]) {
	var chains [8][widestStrip]T
	var column [widestStrip]T
	for k := range panel.Depth {
		for j := range panel.Cols {
			column[j] = *Advance(panel.B, j*panel.BStrip+k)
		}
		for i := range panel.Rows {
			addScaled(chains[i][:panel.Cols], *Advance(panel.A, i*panel.ARow+k), column[:])
		}
	}
	for i := range panel.Rows {
		panel.finishRow(i, chains[i][:panel.Cols])
	}
}

func (panel *Panel[T]) finishRow(i int, chains []T) {
	start := unsafe.Slice(Advance(panel.Start, i*panel.StartRow), len(chains))
	c := unsafe.Slice(Advance(panel.C, i*panel.CRow), len(chains))
	for j, x := range chains {
		if panel.Scaled {
			x = FMA(panel.Alpha, x, T(panel.Beta*start[j]))
		} else {
			x += start[j]
		}
		x = atLeast(panel.Floor, x)
		if panel.Gate != nil && !GateOpen(*Advance(panel.Gate, i*panel.GateRow+j), panel.GateBySign) {
			x = 0
		}
		c[j] = x
	}
}

// GateOpen reports whether an element of a [Panel]'s Gate lets its result pass.
func GateOpen[T Float](gate T, bySign bool) bool {
	if bySign {
		return !math.Signbit(float64(gate))
	}
	return gate > 0
}
