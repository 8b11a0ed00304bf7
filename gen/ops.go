package main

import (
	"log"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"
)

// everyLane is one element in memory that stands for a vector of itself. Only
// AVX-512 has such operands.
type everyLane struct{ Mem }

type opcode func(operands ...Op) (*ir.Instruction, error)

// apply emits the float32 or the float64 form of an instruction whose memory
// operand may be an everyLane.
func (t target) apply(single, double opcode, operands ...Op) {
	var suffixes []string
	for i, operand := range operands {
		if element, ok := operand.(everyLane); ok {
			operands[i], suffixes = element.Mem, []string{"BCST"}
		}
	}
	instruction, err := byElement(t, single, double)(operands...)
	if err != nil {
		log.Panic(err)
	}
	instruction.Suffixes = suffixes
	Instruction(instruction)
}

// These emit one vector operation each. Unlike Go's assembly they read as
// assignments, destination first; the last source may be in memory.

func (t target) load(dst vec, src Mem)  { VMOVUPS(src, dst) }
func (t target) store(dst Mem, src vec) { VMOVUPS(src, dst) }
func (t target) move(dst, src vec)      { VMOVAPS(src, dst) }
func (t target) zero(dst vec)           { VXORPS(dst, dst, dst) }

func (t target) zeroAll(vectors []vec) {
	for _, v := range vectors {
		t.zero(v)
	}
}

// A shuffle takes these two of every four lanes, from each of its sources.
const (
	lowLanes, highLanes = U8(0x44), U8(0xee)
	evenLanes, oddLanes = U8(0x88), U8(0xdd)
)

// broadcast fills dst with the element at src.
func (t target) broadcast(dst vec, src Mem) { byElement(t, VBROADCASTSS, VBROADCASTSD)(src, dst) }

func (t target) add(dst, a vec, b Op) { t.apply(x86.VADDPS, x86.VADDPD, b, a, dst) }
func (t target) sub(dst, a vec, b Op) { t.apply(x86.VSUBPS, x86.VSUBPD, b, a, dst) }
func (t target) mul(dst, a vec, b Op) { t.apply(x86.VMULPS, x86.VMULPD, b, a, dst) }
func (t target) div(dst, a vec, b Op) { byElement(t, VDIVPS, VDIVPD)(b, a, dst) }
func (t target) sqrt(dst vec, a Op)   { byElement(t, VSQRTPS, VSQRTPD)(a, dst) }

// atLeast sets dst to floor where x < floor, else to x: NaN and the sign of
// zero pass through.
func (t target) atLeast(dst, floor vec, x Op) { byElement(t, VMAXPS, VMAXPD)(x, floor, dst) }

// atMost sets dst to ceiling where x > ceiling, else to x.
func (t target) atMost(dst, ceiling vec, x Op) { byElement(t, VMINPS, VMINPD)(x, ceiling, dst) }

// addProduct is sum += a·b, rounded once, as are the next three.
func (t target) addProduct(sum, a vec, b Op) { t.apply(x86.VFMADD231PS, x86.VFMADD231PD, b, a, sum) }

// subProduct is sum -= a·b.
func (t target) subProduct(sum, a vec, b Op) { byElement(t, VFNMADD231PS, VFNMADD231PD)(b, a, sum) }

// mulAdd is x = x·a + b.
func (t target) mulAdd(x, a vec, b Op) { t.apply(x86.VFMADD213PS, x86.VFMADD213PD, b, a, x) }

// mulSub is x = x·a - b.
func (t target) mulSub(x, a vec, b Op) { t.apply(x86.VFMSUB213PS, x86.VFMSUB213PD, b, a, x) }

// addScalarProduct is sum += a·s for the element s in memory. AVX2 passes s
// through spare.
func (t target) addScalarProduct(sum, a vec, s Mem, spare vec) {
	if t.is512() {
		t.addProduct(sum, a, everyLane{s})
		return
	}
	t.broadcast(spare, s)
	t.addProduct(sum, a, spare)
}

// polynomial sets each p[i] to c[0] + c[1]·x[i] + ... by Horner's rule. The
// vectors advance together, so that their latencies overlap.
func (t target) polynomial(p, x []vec, c []Mem, spare vec) {
	for i := range p {
		t.broadcast(p[i], c[len(c)-1])
	}
	for degree := len(c) - 2; degree >= 0; degree-- {
		t.broadcast(spare, c[degree])
		for i := range p {
			t.mulAdd(p[i], x[i], spare)
		}
	}
}

// The rest treat each element as an integer of its own width.

func (t target) and(dst, a vec, b Op)    { t.apply(x86.VANDPS, x86.VANDPD, b, a, dst) }
func (t target) or(dst, a vec, b Op)     { t.apply(x86.VORPS, x86.VORPD, b, a, dst) }
func (t target) xor(dst, a vec, b Op)    { t.apply(x86.VXORPS, x86.VXORPD, b, a, dst) }
func (t target) addInt(dst, a vec, b Op) { t.apply(x86.VPADDD, x86.VPADDQ, b, a, dst) }
func (t target) subInt(dst, a vec, b Op) { t.apply(x86.VPSUBD, x86.VPSUBQ, b, a, dst) }

func (t target) shiftLeft(dst, a vec, bits int)  { byElement(t, VPSLLD, VPSLLQ)(U8(bits), a, dst) }
func (t target) shiftRight(dst, a vec, bits int) { byElement(t, VPSRLD, VPSRLQ)(U8(bits), a, dst) }
