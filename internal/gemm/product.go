// Package gemm drives asm's product kernels over whole matrices: it chooses a
// route by shape, blocks for the caches, packs and uses threads. It checks
// nothing; package kernels does.
//
// Every route computes each element in one order, so none changes a bit: the
// total starts as the bias, Beta·C or +0, and each run of [Chain] terms is
// summed by FMA from +0 and then folded in as FMA(Alpha, chain, total).
package gemm

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
)

// Chain is how many terms are summed before they are folded into the total.
// Results depend on it, so it never changes.
const Chain = 256

// A View is a matrix whose element (i, j) is Data[i·RowStride + j·ColStride].
// One of the strides is 1.
type View[T asm.Float] struct {
	Data                 []T
	RowStride, ColStride int
}

func (v *View[T]) at(i, j int) *T { return &v.Data[i*v.RowStride+j*v.ColStride] }

// A Product is C = gate(clamp(Alpha·A·B + start)), with A M×K and B K×N.
type Product[T asm.Float] struct {
	M, N, K int
	A, B    View[T]
	// Packed, if set, stands for B.
	Packed *Packed[T]

	C       []T
	CStride int

	// The start is Beta·C if Beta is not 0, else Bias in every row, else +0.
	// With an Alpha of 0, A and B are not read.
	Alpha, Beta T
	Bias        []T

	// With Clamp, results below Floor become Floor.
	Clamp bool
	Floor T

	// Gate, if set, is M×N. Results become +0 unless their gate is above 0, or
	// with GateBySign unless its sign bit is clear.
	Gate       []T
	GateStride int
	GateBySign bool
}

// A region is the rows i0 ≤ i < i1 and columns j0 ≤ j < j1 of C. j0 is the
// start of a strip.
type region struct{ i0, i1, j0, j1 int }

// Run computes the product on at most threads goroutines; 0 stands for
// GOMAXPROCS.
func (p *Product[T]) Run(path asm.Path, threads int) {
	switch {
	case p.M == 0 || p.N == 0:
	case p.K == 0 || p.Alpha == 0:
		p.runWithoutTerms()
	case p.isOnePanel(path):
		p.runOnePanel(path)
	case threads != 1 && p.worthThreads() > 1:
		p.runParallel(path, threads)
	default:
		p.runRegion(path, region{0, p.M, 0, p.N})
	}
}

func (p *Product[T]) isOnePanel(path asm.Path) bool {
	if p.K > Chain {
		return false
	}
	if p.Packed != nil {
		return p.M <= 64 && p.N <= asm.PanelStrips(path)*asm.StripWidth[T]()
	}
	return p.M <= asm.FewRows(path) && p.N <= asm.Lanes[T](path) && p.B.RowStride == 1 && p.A.ColStride == 1
}

func (p *Product[T]) runOnePanel(path asm.Path) {
	var panel asm.Panel[T]
	panel.Rows, panel.Cols = p.M, p.N
	panel.A, panel.ARow, panel.AStep = &p.A.Data[0], p.A.RowStride, p.A.ColStride
	p.aim(&panel, 0, 0, 0)
	if p.Packed == nil {
		panel.B, panel.BStrip = &p.B.Data[0], p.B.ColStride
		asm.MultiplyTransposed(path, &panel)
		return
	}
	panel.B, panel.BStrip, panel.BStep = &p.Packed.data[0], p.K*asm.StripWidth[T](), asm.StripWidth[T]()
	asm.Multiply(path, &panel)
}

func (p *Product[T]) runRegion(path asm.Path, r region) {
	rows := r.i1 - r.i0
	if p.Packed == nil && p.B.ColStride != 1 && p.A.ColStride == 1 && rows <= asm.FewRows(path) {
		p.runFewRows(path, r)
		return
	}
	p.runBlocked(path, r)
}

// runFewRows reads a transposed B once, in its own order, and packs nothing.
func (p *Product[T]) runFewRows(path asm.Path, r region) {
	var panel asm.Panel[T]
	panel.Rows, panel.ARow, panel.BStrip = r.i1-r.i0, p.A.RowStride, p.B.ColStride
	lanes := asm.Lanes[T](path)
	for j := r.j0; j < r.j1; j += lanes {
		panel.Cols = min(lanes, r.j1-j)
		for k := 0; k < p.K; k += Chain {
			panel.A, panel.B = p.A.at(r.i0, k), p.B.at(k, j)
			p.aim(&panel, r.i0, j, k)
			asm.MultiplyTransposed(path, &panel)
		}
	}
}

// zeros is the start of a panel that has none. It is as wide as any panel.
var zeros [32]uint64

// aim tells the panel at (i, j) what to do with the chains that begin at term
// k: the first folds into the start, and the last is clamped and gated.
func (p *Product[T]) aim(panel *asm.Panel[T], i, j, k int) {
	panel.Depth = min(Chain, p.K-k)
	panel.C, panel.CRow = &p.C[i*p.CStride+j], p.CStride
	panel.Alpha, panel.Beta = p.Alpha, 1
	switch {
	case k > 0:
		panel.Start, panel.StartRow = panel.C, p.CStride
	case p.Beta != 0:
		panel.Start, panel.StartRow, panel.Beta = panel.C, p.CStride, p.Beta
	case p.Bias != nil:
		panel.Start, panel.StartRow = &p.Bias[j], 0
	default:
		panel.Start, panel.StartRow = (*T)(unsafe.Pointer(&zeros)), 0
	}
	panel.Scaled = panel.Alpha != 1 || panel.Beta != 1

	panel.Floor, panel.Gate = T(math.Inf(-1)), nil
	if k+Chain < p.K {
		return
	}
	if p.Clamp {
		panel.Floor = p.Floor
	}
	if p.Gate != nil {
		panel.Gate, panel.GateRow, panel.GateBySign = &p.Gate[i*p.GateStride+j], p.GateStride, p.GateBySign
	}
}

// runWithoutTerms leaves the start, clamped and gated.
func (p *Product[T]) runWithoutTerms() {
	for i := range p.M {
		row := p.C[i*p.CStride:][:p.N]
		for j := range row {
			var x T
			if p.Beta != 0 {
				x = p.Beta * row[j]
			} else if p.Bias != nil {
				x = p.Bias[j]
			}
			if p.Clamp && x < p.Floor {
				x = p.Floor
			}
			if p.Gate != nil && !asm.GateOpen(p.Gate[i*p.GateStride+j], p.GateBySign) {
				x = 0
			}
			row[j] = x
		}
	}
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

var (
	one32 float32 = 1
	one64 float64 = 1
)

// Ones is an A of any size whose elements are all 1. Both its strides are 0.
func Ones[T asm.Float]() View[T] {
	one := unsafe.Pointer(&one64)
	if asm.SizeOf[T]() == 4 {
		one = unsafe.Pointer(&one32)
	}
	return View[T]{Data: unsafe.Slice((*T)(one), 1)}
}
