// Package gemm drives the micro-kernels of package matmul over whole matrices: it
// chooses a route, blocks for the caches, packs and uses threads. It checks
// nothing; package kernels does.
//
// Every route computes each element in one order, so none changes a bit: the
// total starts as the bias, Beta·C or +0, and each run of [Chain] terms is
// summed by FMA from +0 and then folded in as FMA(Alpha, chain, total).
//
// The helpers on the way of a small layer are generic even where they need not be:
// Go does not inline a plain function into generic code that another module
// instantiates.
package gemm

import (
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
)

// Chain is also the depth of a block: BLIS's KC.
const Chain = matmul.Chain

// A View is a matrix whose element (i, j) is Data[i·RowStride + j·ColStride].
// One of the strides is 1.
type View[T asm.Float] struct {
	Data                 []T
	RowStride, ColStride int
}

func (v *View[T]) at(i, j int) *T { return &v.Data[i*v.RowStride+j*v.ColStride] }

func (v *View[T]) transposed() View[T] { return View[T]{v.Data, v.ColStride, v.RowStride} }

// A Product stores in C what its epilogue makes of A·B, with A M×K and B K×N.
type Product[T asm.Float] struct {
	M, N, K int
	A, B    View[T]
	C       []T
	CStride int

	Epilogue[T]

	// SkipZeros says that B is finite, so that the zeros of A change no sum, and that
	// A may have many, as the deltas behind a ReLU do.
	SkipZeros bool

	// packed, if set, stands for B.
	packed *Packed[T]
	// runs, if set, is A in integers: all rows of the first chain, and then of the next.
	runs []matmul.Int8Run
}

// A region is the rows i0 ≤ i < i1 and columns j0 ≤ j < j1 of C.
type region struct{ i0, i1, j0, j1 int }

func (r region) rows() int { return r.i1 - r.i0 }
func (r region) cols() int { return r.j1 - r.j0 }

// Run computes the product on at most threads goroutines; 0 stands for
// GOMAXPROCS.
func (p *Product[T]) Run(path asm.Path, threads int) {
	// A column without gaps is also a row, which fills the vectors.
	isColumn := p.N == 1 && p.M > 1 && p.CStride == 1 && p.A.RowStride != 0
	if isColumn && p.Bias == nil && (p.Gate == nil || p.GateStride == 1) {
		row := Product[T]{M: 1, N: p.M, K: p.K, A: p.B.transposed(), B: p.A.transposed(), C: p.C, CStride: p.M}
		row.Epilogue = p.Epilogue
		row.Run(path, threads)
		return
	}
	p.run(path, chooseRoute[T](path, threads, p.M, p.N, p.terms(), p.form()))
}

// terms is how many products each element sums.
func (p *Product[T]) terms() int {
	if p.Alpha == 0 {
		return 0
	}
	return p.K
}

func (p *Product[T]) run(path asm.Path, r route) {
	if p.M == 0 || p.N == 0 {
		return
	}
	if asm.RaceDetector {
		p.noteAccesses()
	}
	switch {
	case r.driver == epilogueAlone:
		p.runEpilogueAlone(path)
	case r.driver == sparse:
		p.runSparse(path)
	case r.threads > 1:
		p.runParallel(path, r)
	default:
		p.runRegion(path, r, region{0, p.M, 0, p.N})
	}
}

// runRegion computes a part of C that has all of the route's edge, or none.
func (p *Product[T]) runRegion(path asm.Path, by route, r region) {
	if by.driver == quantizing {
		p.runQuantized(path, r)
		return
	}
	if by.driver == lanewise { // which has one thread, and so all of C
		p.runLanewise(path)
		return
	}
	// A thread's last columns may be too few for a band.
	if by.driver == banded && r.cols() >= min(p.N, asm.Lanes[T](path)) {
		p.runBands(path, by.chains, r)
		return
	}
	if by.edge > 0 && r.j1 == p.N {
		r.j1 -= by.edge
		p.runFewCols(path, region{r.i0, r.i1, r.j1, p.N})
	}
	if r.cols() > 0 {
		p.runBlocked(path, by.driver, r)
	}
}

// describe tells a block all but where B is, for the chains of a region that
// begin at term k.
func (p *Product[T]) describe(b *matmul.Block[T], r region, k int) {
	b.Rows, b.Cols, b.Depth = r.rows(), r.cols(), min(Chain, p.K-k)
	b.A, b.AStride, b.ATermStride = p.A.at(r.i0, k), p.A.RowStride, p.A.ColStride
	b.C, b.CStride = &p.C[r.i0*p.CStride+r.j0], p.CStride
	p.forTiles(b, r, k == 0, k+Chain >= p.K)
}

// noteAccesses tells the race detector what the assembly is about to touch.
func (p *Product[T]) noteAccesses() {
	if p.terms() > 0 {
		asm.NoteMatrixRead(p.A.stored(p.M, p.K))
		if p.packed == nil {
			asm.NoteMatrixRead(p.B.stored(p.K, p.N))
		}
	}
	asm.NoteRead(p.Bias)
	if p.Gate != nil {
		asm.NoteMatrixRead(asm.Matrix[T]{Rows: p.M, Cols: p.N, Data: p.Gate, Stride: p.GateStride})
	}
	asm.NoteMatrixWrite(asm.Matrix[T]{Rows: p.M, Cols: p.N, Data: p.C, Stride: p.CStride})
}

// stored is a view of the given size as it lies in memory.
func (v *View[T]) stored(rows, cols int) asm.Matrix[T] {
	switch {
	case v.ColStride == 1:
		return asm.Matrix[T]{Rows: rows, Cols: cols, Data: v.Data, Stride: v.RowStride}
	case v.RowStride == 1:
		return asm.Matrix[T]{Rows: cols, Cols: rows, Data: v.Data, Stride: v.ColStride}
	}
	return asm.Matrix[T]{} // Ones
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func roundUp(n, unit int) int { return ceilDiv(n, unit) * unit }

var (
	one32 float32 = 1
	one64 float64 = 1
)

// Ones is an A of one row or one column, whose elements are all 1. Both its strides are 0.
func Ones[T asm.Float]() View[T] {
	one := unsafe.Pointer(&one64)
	if asm.SizeOf[T]() == 4 {
		one = unsafe.Pointer(&one32)
	}
	return View[T]{Data: unsafe.Slice((*T)(one), 1)}
}
