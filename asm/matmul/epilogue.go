package matmul

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// An Epilogue says what happens to a finished tile on its way from the registers
// to C. Each chain becomes
//
//	x = FMA(Alpha, chain, Beta·addend(i,j)), or chain + addend(i,j) unless Scaled
//	x = Floor if x < Floor
//	x = +0 if the gate is shut at (i,j)
type Epilogue[T asm.Float] struct {
	// Addend may be C. With a stride of 0 it is a bias.
	Addend       *T
	AddendStride int

	// Gate may be nil. [scalar.GateOpen] says where it is open.
	Gate       *T
	GateStride int

	Alpha, Beta, Floor T
	Scaled, GateBySign bool
}

// storeRow takes the chains of row i, from column j0 on, through the epilogue.
func (block *Block[T]) storeRow(i, j0 int, chains []T) {
	e := &block.Epilogue
	addend := unsafe.Slice(asm.Advance(e.Addend, i*e.AddendStride+j0), len(chains))
	c := unsafe.Slice(asm.Advance(block.C, i*block.CStride+j0), len(chains))
	for j, x := range chains {
		if e.Scaled {
			x = scalar.FMA(e.Alpha, x, T(e.Beta*addend[j]))
		} else {
			x += addend[j]
		}
		x = scalar.AtLeast(e.Floor, x)
		if e.Gate != nil && !scalar.GateOpen(*asm.Advance(e.Gate, i*e.GateStride+j0+j), e.GateBySign) {
			x = 0
		}
		c[j] = x
	}
}

// EpilogueAlone computes a block that has no terms, with an Alpha of 1.
func EpilogueAlone[T asm.Float](block *Block[T]) {
	// Adding -0 changes no number, not even the sign of a zero.
	var chains [16]T
	for j := range chains {
		chains[j] = T(math.Copysign(0, -1))
	}
	for i := range block.Rows {
		for j := 0; j < block.Cols; j += len(chains) {
			block.storeRow(i, j, chains[:min(len(chains), block.Cols-j)])
		}
	}
}
