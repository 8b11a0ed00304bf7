package simd

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/basin/basin/gen/arm64"
)

// A Mask says which lanes of a vector may touch memory: all, or the first few. The
// others never fault, and load as +0.
type Mask struct {
	t Target
	// lanes is nil for all. AVX-512 has a mask register, and AVX2 a vector. NEON has
	// neither: it keeps the count on the stack, and goes lane by lane.
	lanes Op
	// count is on the stack for AVX2's stores, which do the same.
	count Mem
}

// AllLanes is the mask of a whole vector.
func (t Target) AllLanes() Mask { return Mask{t: t} }

// FirstLanes is the mask of the first n lanes, 0 ≤ n ≤ lanes. AVX-512 keeps it in k,
// and AVX2 in a vector from the pool.
func (t Target) FirstLanes(n, k reg.Register, pool *Pool) Mask {
	switch {
	case t.IsAVX512():
		bits := ZeroWord()
		BTSQ(n, bits)
		DECQ(bits)
		KMOVW(bits.As32(), k)
		return Mask{t: t, lanes: k}
	case t.IsNEON():
		return Mask{t: t, lanes: Local(n)}
	}
	mask, window, back := pool.Take(), GP64(), Word(n)
	LEAQ(onesThenZeros().Offset(t.VectorBytes), window)
	NEGQ(back)
	t.Load(mask, t.Index(window, back))
	return Mask{t, mask, Local(n)}
}

// Ragged emits body with the mask of the last of width vectors that hold n elements.
func (t Target) Ragged(n Mem, width int, pool Pool, body func(last Mask, pool Pool)) {
	lanes := Word(n)
	SUBQ(U8((width-1)*t.Lanes()), lanes)
	last := t.FirstLanes(lanes, reg.K1, &pool)
	body(last, pool)
}

// WholeOrRagged gives whole vectors code of their own: only AVX-512's masks are
// nearly free.
func (t Target) WholeOrRagged(n Mem, width int, pool Pool, body func(last Mask, pool Pool)) {
	CMPQ(n, U8(width*t.Lanes()))
	Either(JNE, func() { t.Ragged(n, width, pool, body) }, func() { body(t.AllLanes(), pool) })
}

// Whole reports whether the mask has all lanes.
func (m Mask) Whole() bool { return m.lanes == nil }

// OfVector is the mask of the j'th of width vectors, if m is that of the last.
func (m Mask) OfVector(j, width int) Mask {
	if j == width-1 {
		return m
	}
	return m.t.AllLanes()
}

// LowerHalf is the same mask for vectors of half the width.
func (m Mask) LowerHalf() Mask {
	if v, ok := m.lanes.(Vec); ok {
		m.lanes = m.t.Half(v)
	}
	m.t = m.t.Narrowed(m.t.VectorBytes / 2)
	return m
}

// Load reads the mask's lanes.
func (m Mask) Load(dst Vec, src Mem) {
	switch t := m.t; {
	case m.Whole():
		t.Load(dst, src)
	case t.IsAVX512():
		ByElement(t, VMOVUPS_Z, VMOVUPD_Z)(src, m.lanes, dst)
	case t.IsNEON():
		arm64.LoadFirst(dst, src, m.lanes.(Mem), t.Size)
	default:
		ByElement(t, VMASKMOVPS, VMASKMOVPD)(src, m.lanes, dst)
	}
}

// Store writes the mask's lanes. It may change the flags.
func (m Mask) Store(dst Mem, src Vec) {
	switch t := m.t; {
	case m.Whole():
		t.Store(dst, src)
	case t.IsAVX512():
		ByElement(t, VMOVUPS, VMOVUPD)(src, m.lanes, dst)
	case t.IsNEON():
		arm64.StoreFirst(dst, src, m.lanes.(Mem), t.Size)
	default:
		m.storePieces(dst, src)
	}
}

// storePieces does without AVX2's masked store, which takes about 16 cycles on a Zen 3.
func (m Mask) storePieces(dst Mem, src Vec) {
	t, low, quad := m.t, src.AsX(), QuadBytes/m.t.Size
	singly := func(first, most int) {
		done := NewLabel("stored")
		for lane := range most {
			if lane%2 == 0 {
				CMPQ(m.count, U8(first+lane+1))
				JLT(done)
			} else {
				JEQ(done)
			}
			switch at := dst.Offset((first + lane) * t.Size); {
			case lane == 0:
				ByElement(t, VMOVSS, VMOVSD)(low, at)
			case t.Single():
				VEXTRACTPS(U8(lane), low, at)
			default:
				VMOVHPD(low, at)
			}
		}
		Place(done)
	}
	if t.VectorBytes == QuadBytes {
		singly(0, quad)
		return
	}
	CMPQ(m.count, U8(quad))
	Either(JLT, func() { singly(0, quad-1) }, func() {
		VMOVUPS(low, dst)
		Unless(JEQ, func() {
			swapQuads := func() { VPERM2F128(U8(1), src, src, src) }
			swapQuads()
			singly(quad, quad)
			swapQuads()
		})
	})
}

// Operand is src as the last source of an operation: the memory itself where all
// lanes may be read, else spare, loaded from it.
func (m Mask) Operand(src Mem, spare Vec) Op {
	if m.Whole() {
		return src
	}
	m.Load(spare, src)
	return spare
}

// Add is sum += src. It may clobber spare.
func (m Mask) Add(sum Vec, src Mem, spare Vec) {
	if !m.Whole() && m.t.IsAVX512() {
		ByElement(m.t, VADDPS, VADDPD)(src, sum, m.lanes, sum)
		return
	}
	m.t.Add(sum, sum, m.Operand(src, spare))
}

// LoadWidened fills dst with float64s from elements of the mask's type.
func (m Mask) LoadWidened(dst Vec, src Mem) {
	switch t := m.t; {
	case !t.Single():
		m.Load(dst, src)
	case t.IsNEON():
		m.LowerHalf().Load(dst, src)
		t.NEON(arm64.FCVTL, dst, dst)
	case m.Whole():
		VCVTPS2PD(src, dst)
	default:
		m.LowerHalf().Load(t.Half(dst), src)
		VCVTPS2PD(t.Half(dst), dst)
	}
}

// StoreNarrowed stores the float64s of src as elements of the mask's type. It may
// clobber src.
func (m Mask) StoreNarrowed(dst Mem, src Vec) {
	t := m.t
	switch {
	case !t.Single():
		m.Store(dst, src)
		return
	case t.IsAVX512():
		VCVTPD2PS(src, t.Half(src))
	case t.IsNEON():
		t.NEON(arm64.FCVTN, src, src)
	default:
		VCVTPD2PSY(src, t.Half(src))
	}
	m.LowerHalf().Store(dst, t.Half(src))
}

// A Slot is the place of one vector in arrays that a loop walks together.
type Slot struct {
	Mask
	Offset reg.Register // in bytes
}

// In addresses the slot in an array.
func (s Slot) In(array reg.Register) Mem { return Mem{Base: array, Index: s.Offset, Scale: 1} }

// EachVector emits a loop over n elements: body is emitted for whole vectors, and again
// for what is left, whose mask takes K1 or a register of the pool. The lanes past the end
// are computed too, on +0. It uses n up.
func (t Target) EachVector(n reg.Register, pool *Pool, body func(s Slot)) {
	offset := ZeroWord()
	InSteps(n, t.Lanes(), func() {
		body(Slot{t.AllLanes(), offset})
		ADDQ(U8(t.VectorBytes), offset)
	})
	IfNonzero(n, func() { body(Slot{t.FirstLanes(n, reg.K1, pool), offset}) })
}
