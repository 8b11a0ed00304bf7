package main

import (
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/basin/basin/asm"
	. "github.com/basin/basin/gen/simd"
)

// This is matmul.Bands. With few rows of x, one vector of sums for each leaves the CPU waiting
// for the FMA before. A band has several, for more rows of w or for several chains of the same rows:
//
//	for each band of w's rows                 eachBand
//	    for each run of chains                eachRun
//	        for each strip of terms           addTerms
//	            sums += x · transposed strip  addStrip
//	        y += the chains, in order         fold
//
// Nothing is ragged but the last strip. The last rows overlap those before, and are computed twice.

func init() {
	const params = "y, x, w *asm.Matrix[T], bias *T, floor, alpha T, chains int, prefetch bool"
	register(File{
		Package: "matmul", Name: "band", On: func(p asm.Traits) bool { return p.BandVectors != nil },
		Kernels: []Kernel{{Name: "bands", Params: params, Body: bandsKernel}},
	})
}

func bandsKernel(t Target) {
	b := weightBand{Target: t, chain: Integer("matmul.Chain")}
	b.next, b.start, b.toX, b.later = AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8)
	firsts := AllocLocal(8 * slices.Max(t.BandVectors))
	EachCase(Word(StructArg("y").At("Rows")), len(t.BandVectors), func(rows int) {
		chains := LoadArg("chains")
		SHRQ(U8(1), chains)
		INCQ(chains)
		EachCase(chains, Log2(t.BandChains(rows, t.Lanes()))+1, func(level int) {
			b.pool, b.chains, b.firsts, b.ahead = t.Vectors(), 1<<(level-1), nil, GP64()
			b.sums = b.pool.TakeRows(rows, t.BandVectors[rows-1])
			b.cell = t.BandCell(rows, t.Lanes(), b.chains)
			for group := range len(b.sums[0]) * t.Lanes() / b.cell / b.chains {
				b.firsts = append(b.firsts, firsts.Offset(8*group))
			}
			b.eachBand(func() { b.eachRun(b.sumRun) })
		})
	})
}

// A weightBand's lanes fall into cells, which are whole vectors or quads. Cell i sums chain i%chains of
// the run, for group i/chains of adjacent rows of w.
type weightBand struct {
	Target
	sums         [][]Vec // for each row of x
	pool         Pool
	chain        int // its terms
	chains, cell int
	ahead        reg.Register // what to prefetch next, or 0

	firsts []Mem // each group's first row
	next   Mem   // the row after the band
	start  Mem   // the run's first term. The first run starts before 0 if it has too few chains.
	toX    Mem   // the distance in bytes from a term of the band's first row to that of x's
	later  Mem   // the terms that the run has yet to begin
}

func (b weightBand) eachBand(body func()) {
	top, next := NewLabel("band"), ZeroWord()
	Place(top)
	last := Word(StructArg("y").At("Cols"))
	SUBQ(U8(b.cell), last)
	for _, first := range b.firsts {
		CapAt(next, last)
		MOVQ(next, first)
		ADDQ(U8(b.cell), next)
	}
	MOVQ(next, b.next)
	MOVQ(U32(0), b.ahead)
	If(Arg("prefetch"), func() {
		w, stride := matrixArg(b.Target, "w")
		IMULQ(next, stride)
		LEAQ(Mem{Base: w, Index: stride, Scale: 1}, b.ahead)
	})
	body()
	MOVQ(b.next, next)
	CMPQ(next, StructArg("y").At("Cols"))
	JLT(top)
}

func (b weightBand) terms() Mem { return StructArg("x").At("Cols") }

// eachRun places the runs so that the last chain, which may be short, is the last of its run.
func (b weightBand) eachRun(body func()) {
	top, start := NewLabel("run"), Word(b.terms())
	NEGQ(start)
	ANDQ(U32((b.chains-1)*b.chain), start)
	NEGQ(start)
	Place(top)
	MOVQ(start, b.start)
	body()
	MOVQ(b.start, start)
	ADDQ(U32(b.chains*b.chain), start)
	CMPQ(start, b.terms())
	JLT(top)
}

// sumRun lets a short chain end with the others. Until it begins, its cells sum terms that are not its own.
func (b weightBand) sumRun() {
	r := b.newReader()
	b.Zero(slices.Concat(b.sums...)...)
	left := Word(b.terms())
	SUBQ(b.start, left)
	SUBQ(U32((b.chains-1)*b.chain), left)
	CapAt(left, Word(U32(b.chain)))
	if b.chains == 1 {
		r.addTerms(left)
		b.fold()
		return
	}
	top, done := NewLabel("part"), NewLabel("summed")
	MOVQ(left, b.later)
	NEGQ(left)
	ADDQ(U32(b.chain), left)
	Place(top)
	r.addTerms(left)
	MOVQ(b.later, left)
	TESTQ(left, left)
	JEQ(done)
	MOVQ(U32(0), b.later)
	b.clearLastChain()
	JMP(top)
	Place(done)
	b.fold()
}

func (b weightBand) inQuads() bool { return b.cell < b.Lanes() }

func (b weightBand) clearLastChain() {
	zero := b.pool.Take()
	b.Zero(zero)
	for _, row := range b.sums {
		for v, sum := range row {
			if b.inQuads() {
				VINSERTF32X4(U8(b.chains-1), zero.AsX(), sum, sum)
			} else if v%b.chains == b.chains-1 {
				b.Zero(sum)
			}
		}
	}
}

// fold adds the run's chains to the bias or to y, and applies the floor after the last run.
func (b weightBand) fold() {
	t, pool := b.Narrowed(b.cell*b.Size), b.pool.Narrowed(b.cell*b.Size)
	y, yStride := matrixArg(t, "y")
	addend, addendStride, start := Word(y), Word(yStride), Word(b.start)
	TESTQ(start, start)
	Unless(JGT, func() {
		MOVQ(Arg("bias"), addend)
		XORQ(addendStride, addendStride)
	})
	alpha, floor := pool.TakeBroadcast(Arg("alpha")), pool.TakeBroadcast(Arg("floor"))
	totals := pool.TakeN(len(b.firsts))
	ADDQ(U32(b.chains*b.chain), start)
	CMPQ(start, b.terms())
	Unless(JGE, func() { t.Broadcast(floor, t.Number(math.Inf(-1))) })
	var firsts []reg.Register
	for _, first := range b.firsts {
		firsts = append(firsts, Word(first))
	}
	quad := pool.Take()
	for _, row := range b.sums {
		for group, total := range totals {
			t.Load(total, t.Index(addend, firsts[group]))
		}
		for chain := range b.chains {
			absent := NewLabel("absent")
			if chain < b.chains-1 {
				CMPQ(start, U32((b.chains-chain)*b.chain))
				JLT(absent)
			}
			for group, total := range totals {
				if b.inQuads() {
					VEXTRACTF32X4(U8(chain), row[group], quad)
					t.AddProduct(total, alpha, quad)
				} else {
					t.AddProduct(total, alpha, row[group*b.chains+chain])
				}
			}
			Place(absent)
		}
		for group, total := range totals {
			t.AtLeast(total, floor, total)
			t.Store(t.Index(y, firsts[group]), total)
		}
		ADDQ(addendStride, addend)
		ADDQ(yStride, y)
	}
}
