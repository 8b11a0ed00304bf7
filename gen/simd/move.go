package simd

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"

	"github.com/basin/basin/gen/arm64"
)

// Unlike Go's assembly, the vector operations read as assignments, destination first.
// A source of type Op may be a register, a vector in memory, or come from [Constants].

// Load reads a whole vector.
func (t Target) Load(dst Vec, src Mem) {
	if t.IsNEON() {
		arm64.Load(dst, src, t.VectorBytes)
		return
	}
	VMOVUPS(src, dst)
}

// Store writes a whole vector.
func (t Target) Store(dst Mem, src Vec) {
	if t.IsNEON() {
		arm64.Store(dst, src, t.VectorBytes)
		return
	}
	VMOVUPS(src, dst)
}

// LoadsAtOnce is how many adjacent vectors one instruction moves, if their loads or
// stores follow each other.
func (t Target) LoadsAtOnce() int {
	if t.IsNEON() {
		return 2
	}
	return 1
}

// LoadAll reads adjacent vectors.
func (t Target) LoadAll(dst []Vec, first Mem) {
	for i, v := range dst {
		t.Load(v, first.Offset(i*t.VectorBytes))
	}
}

// LoadElement reads lane 0, and zeroes the others.
func (t Target) LoadElement(dst Vec, src Mem) {
	if t.IsNEON() {
		arm64.Load(dst, src, t.Size)
		return
	}
	ByElement(t, VMOVSS, VMOVSD)(src, dst.AsX())
}

// StoreElement writes lane 0.
func (t Target) StoreElement(dst Mem, src Vec) {
	if t.IsNEON() {
		arm64.Store(dst, src, t.Size)
		return
	}
	ByElement(t, VMOVSS, VMOVSD)(src.AsX(), dst)
}

// Broadcast fills dst with the element at src.
func (t Target) Broadcast(dst Vec, src Mem) {
	switch {
	case !t.IsNEON():
		ByElement(t, VBROADCASTSS, VBROADCASTSD)(src, dst)
	case isLiteral(src):
		t.Load(dst, src)
	default:
		arm64.Broadcast(dst, src, t.Size)
	}
}

// Move copies a vector.
func (t Target) Move(dst Vec, src Op) {
	switch src := src.(type) {
	case everyLane:
		t.Broadcast(dst, src.Mem)
	case Mem:
		t.Load(dst, src)
	case Vec:
		if t.IsNEON() {
			t.NEON(arm64.ORR, dst, src, src)
		} else {
			VMOVAPS(src, dst)
		}
	}
}

// Zero sets vectors to +0.
func (t Target) Zero(vectors ...Vec) {
	for _, v := range vectors {
		if t.IsNEON() {
			t.NEON(arm64.MOVI, v)
		} else {
			t.X86(x86.VXORPS, x86.VXORPS, v, v, v)
		}
	}
}
