// Package matmul has the micro-kernels of matrix products, and those that pack
// their operands. internal/gemm drives them.
package matmul

import "github.com/basin/basin/asm"

// Chain is how many terms are summed before they are folded into the total. Results depend
// on it, so it never changes.
const Chain = 256

// A Block is the argument of the product kernels. For i < Rows and j < Cols, all
// at least 1, they compute the chain
//
//	+0, then FMA(a(i,k), b(k,j), chain) for k = 0 ... Depth-1
//
// and store in c(i,j) what the [Epilogue] makes of it. Strides count elements.
type Block[T asm.Float] struct {
	Rows, Cols, Depth int

	// a(i,k) is A[i·AStride + k·ATermStride].
	A                    *T
	AStride, ATermStride int

	// B lies in panels of PanelWidth columns, each a row-major matrix: b(k,j) is
	// B[j/PanelWidth·PanelStride + k·BStride + j%PanelWidth]. It is read and written
	// in whole vectors, even past Cols. PanelWidth is a multiple of the path's own, a
	// divisor of that in whole vectors, or at least Cols.
	B                                *T
	PanelWidth, PanelStride, BStride int
	// TailTerms is how many of the last rows [Multiply] must not read past Cols. They all
	// start within a vector of the first. PanelWidth is then the path's own, and NextPanelStep 0.
	// It must be 0 on the portable path.
	TailTerms int

	// W is B's transpose: b(k,j) is W[j·WStride + k].
	W       *T
	WStride int

	C       *T
	CStride int

	Epilogue Epilogue[T]

	// Prefetch says that the matrices are too large to be found in L2.
	Prefetch bool
	// NextA may be the A of the next block, which [Multiply] then prefetches.
	NextA       *T
	NextAStride int
	// NextPanelStep is 0, or if the rows of A are contiguous the result of [NextPanelStep].
	NextPanelStep int
}

// PanelWidth is how many columns of B a path multiplies at once.
func PanelWidth[T asm.Float](p asm.Path) int {
	return int(uint(asm.Paths[p].PanelBytes) / uint(asm.SizeOf[T]()))
}

// NextPanelStep is how many bytes of B's next panel [Multiply] should prefetch with each
// term, to have it all when so many rows have passed this one. A single tile has no time
// to spare for that.
func NextPanelStep(p asm.Path, rows int) int {
	heights := asm.Paths[p].TileRows
	if len(heights) == 0 || rows <= heights[len(heights)-1] {
		return 0
	}
	return asm.Paths[p].PanelBytes / ((rows-1)/heights[len(heights)-1] + 1)
}

// Multiply computes a block from A and B.
func Multiply[T asm.Float](p asm.Path, block *Block[T]) {
	if p == asm.Generic {
		multiplyGeneric(block)
		return
	}
	multiplySIMD(p, block)
}

// MultiplyFewRows computes a block from W and an A whose terms adjoin. Unless B is
// nil, as it must be on a path without FewRowsPacks, it also packs W into B for the rows
// that follow. It is optional.
func MultiplyFewRows[T asm.Float](p asm.Path, block *Block[T]) { multiplyFewRowsSIMD(p, block) }

// MultiplyFewCols computes a block of fewer than [asm.Lanes] columns from W and an A
// whose terms adjoin. It is optional.
func MultiplyFewCols[T asm.Float](p asm.Path, block *Block[T]) { multiplyFewColsSIMD(p, block) }

// MostLaneChains is the largest count of [LaneChains].
const MostLaneChains = 8

// LaneChains sums a whole chain in each lane. For j < count, vector j of sums is the chain of the
// vectors at a + k·aStep times those at b + j·bStride + k·bStep. It is optional.
func LaneChains[T asm.Float](p asm.Path, sums, a *T, aStep int, b *T, bStep, bStride, count int) {
	laneChainsSIMD(p, sums, a, aStep, b, bStep, bStride, count)
}
