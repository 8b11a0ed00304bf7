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

// A region is the rows i0 ≤ i < i1 and columns j0 ≤ j < j1 of C.
type region struct{ i0, i1, j0, j1 int }

func (r region) rows() int { return r.i1 - r.i0 }
func (r region) cols() int { return r.j1 - r.j0 }

// Run computes the product on at most threads goroutines; 0 stands for
// GOMAXPROCS.
func (p *Product[T]) Run(path asm.Path, threads int) {
	switch {
	case p.M == 0 || p.N == 0:
	case p.K == 0 || p.Alpha == 0:
		p.runWithoutTerms()
	case threads != 1 && p.worthThreads() > 1:
		p.runParallel(path, threads)
	default:
		p.runRegion(path, region{0, p.M, 0, p.N})
	}
}

// zeros is the start of a block that has none. It is as wide as any block.
var zeros [widestBlock / 8]uint64

func zeroStart[T asm.Float]() *T { return (*T)(unsafe.Pointer(&zeros)) }

// describe tells a block all but where B is, for the chains of a region that
// begin at term k: the first folds into the start, and the last is clamped and
// gated.
func (p *Product[T]) describe(b *asm.Block[T], r region, k int) {
	b.Rows, b.Cols, b.Depth = r.rows(), r.cols(), min(Chain, p.K-k)
	b.A, b.ARow, b.AStep = p.A.at(r.i0, k), p.A.RowStride, p.A.ColStride
	b.C, b.CRow = &p.C[r.i0*p.CStride+r.j0], p.CStride
	b.Alpha, b.Beta = p.Alpha, 1
	switch {
	case k > 0:
		b.Start, b.StartRow = b.C, p.CStride
	case p.Beta != 0:
		b.Start, b.StartRow, b.Beta = b.C, p.CStride, p.Beta
	case p.Bias != nil:
		b.Start, b.StartRow = &p.Bias[r.j0], 0
	default:
		b.Start, b.StartRow = zeroStart[T](), 0
	}
	b.Scaled = b.Alpha != 1 || b.Beta != 1

	b.Floor, b.Gate = T(math.Inf(-1)), nil
	if k+Chain < p.K {
		return
	}
	if p.Clamp {
		b.Floor = p.Floor
	}
	if p.Gate != nil {
		b.Gate, b.GateRow, b.GateBySign = &p.Gate[r.i0*p.GateStride+r.j0], p.GateStride, p.GateBySign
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

func roundUp(n, unit int) int { return ceilDiv(n, unit) * unit }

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
