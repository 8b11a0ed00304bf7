package simd

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/basin/basin/gen/arm64"
)

// Partials are the partial results of a sum, or of a maximum, along a row: vectors that
// are taken as one long one. The row's vectors go to each in turn.
type Partials struct {
	t       Target
	combine func(t Target, dst, a Vec, b Op)
	vectors []Vec
	spare   Vec
}

// NewPartials takes registers for so many bytes. On AVX-512 they and spare must be
// among the first 16.
func (t Target) NewPartials(bytes int, combine func(t Target, dst, a Vec, b Op), spare Vec, pool *Pool) Partials {
	return Partials{t, combine, pool.TakeN(bytes / t.VectorBytes), spare}
}

// Start sets all to the element at an address.
func (p Partials) Start(at Mem) {
	if at == p.t.Number(0) {
		p.t.Zero(p.vectors...)
		return
	}
	for _, v := range p.vectors {
		p.t.Broadcast(v, at)
	}
}

// Update lets change act on the partials of the row's i'th next vector, in the mask's lanes.
func (p Partials) Update(i int, m Mask, change func(partial Vec)) {
	partial := p.vectors[i%len(p.vectors)]
	if m.Whole() {
		change(partial)
		return
	}
	p.t.Move(p.spare, partial)
	change(p.spare)
	m.merge(partial, p.spare)
}

// Advance moves on by so many of the row's vectors. It rotates the registers, so that
// a loop's body need not know whose turn it is. [Partials.Total] is blind to that.
func (p Partials) Advance(vectors int) {
	for range vectors % len(p.vectors) {
		p.t.Move(p.spare, p.vectors[0])
		for i, next := range p.vectors[1:] {
			p.t.Move(p.vectors[i], next)
		}
		p.t.Move(p.vectors[len(p.vectors)-1], p.spare)
	}
}

// Total combines the upper half with the lower until a quad is left, and then
// neighbours. The result is in lane 0 of a quad.
func (p Partials) Total() Vec {
	quad := p.t.Narrowed(QuadBytes)
	total, other := p.t.foldToQuad(p.combine, p.vectors, p.spare), quad.View(p.spare)
	if quad.Single() {
		quad.Of(Float64).ShiftRight(other, total, 32) // lanes 1 and 3 meet 0 and 2
		p.combine(quad, total, total, other)
	}
	quad.HighHalves(other, total, total)
	p.combine(quad, total, total, other)
	return total
}

// FoldInto combines the total with the element at an address.
func (p Partials) FoldInto(at Mem) {
	quad := p.t.Narrowed(QuadBytes)
	total, old := p.Total(), quad.View(p.spare)
	quad.LoadElement(old, at)
	p.combine(quad, total, total, old)
	quad.StoreElement(at, total)
}

// merge copies the mask's lanes of src to dst.
func (m Mask) merge(dst, src Vec) {
	switch t := m.t; {
	case t.IsAVX512():
		ByElement(t, VMOVAPS, VMOVAPD)(src, m.lanes, dst)
	case t.IsNEON():
		m.Load(Scratch[0], onesThenZeros())
		t.NEON(arm64.BIT, dst, src, Scratch[0])
	default:
		ByElement(t, VBLENDVPS, VBLENDVPD)(m.lanes, src, dst, dst)
	}
}
