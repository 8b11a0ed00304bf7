package simd

import (
	"slices"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"

	"github.com/basin/basin/gen/arm64"
)

// Every operation here is correctly rounded, and has the same bits on every target.

// Add is dst = a + b.
func (t Target) Add(dst, a Vec, b Op) { t.binary(x86.VADDPS, x86.VADDPD, arm64.FADD, dst, a, b) }

// Sub is dst = a - b.
func (t Target) Sub(dst, a Vec, b Op) { t.binary(x86.VSUBPS, x86.VSUBPD, arm64.FSUB, dst, a, b) }

// Mul is dst = a·b.
func (t Target) Mul(dst, a Vec, b Op) { t.binary(x86.VMULPS, x86.VMULPD, arm64.FMUL, dst, a, b) }

// Div is dst = a/b.
func (t Target) Div(dst, a Vec, b Op) { t.binary(x86.VDIVPS, x86.VDIVPD, arm64.FDIV, dst, a, b) }

// Sqrt is dst = √a.
func (t Target) Sqrt(dst Vec, a Op) {
	if t.IsNEON() {
		t.NEON(arm64.FSQRT, dst, a)
		return
	}
	t.X86(x86.VSQRTPS, x86.VSQRTPD, a, dst)
}

// Abs is dst = |x|.
func (t Target) Abs(dst, x Vec) {
	if t.IsNEON() {
		t.NEON(arm64.FABS, dst, x)
		return
	}
	// Shifting the sign out needs no constant.
	t.ShiftLeft(dst, x, 1)
	t.ShiftRight(dst, dst, 1)
}

// AddProduct is sum += a·b, rounded once.
func (t Target) AddProduct(sum, a Vec, b Op) {
	t.binary(x86.VFMADD231PS, x86.VFMADD231PD, arm64.FMLA, sum, a, b)
}

// SubProduct is sum -= a·b, rounded once.
func (t Target) SubProduct(sum, a Vec, b Op) {
	t.binary(x86.VFNMADD231PS, x86.VFNMADD231PD, arm64.FMLS, sum, a, b)
}

// MulAdd is x = x·a + b, rounded once. NEON can only overwrite the addend, so it takes
// two moves more than [Target.AddProduct].
func (t Target) MulAdd(x, a Vec, b Op) {
	if !t.IsNEON() {
		t.X86(x86.VFMADD213PS, x86.VFMADD213PD, b, a, x)
		return
	}
	t.Move(Scratch[0], b)
	t.AddProduct(Scratch[0], x, a)
	t.Move(x, Scratch[0])
}

// MulSub is x = x·a - b, rounded once.
func (t Target) MulSub(x, a Vec, b Op) {
	if !t.IsNEON() {
		t.X86(x86.VFMSUB213PS, x86.VFMSUB213PD, b, a, x)
		return
	}
	t.NEON(arm64.FNEG, Scratch[0], b) // negating the result instead would change the sign of 0
	t.AddProduct(Scratch[0], x, a)
	t.Move(x, Scratch[0])
}

// AddScalarProduct is sum += a·s for the element s in memory. It may clobber spare.
func (t Target) AddScalarProduct(sum, a Vec, s Mem, spare Vec) {
	t.AddProduct(sum, a, t.EveryLane(s, spare))
}

// EveryLane is an element in every lane, as the last source of an operation. AVX-512
// reads it for free. The others broadcast it into spare, which takes an arithmetic slot on AMD.
func (t Target) EveryLane(at Mem, spare Vec) Op {
	if t.IsAVX512() {
		return everyLane{at}
	}
	t.Broadcast(spare, at)
	return spare
}

// AddLaneProduct is sum += a·b[lane]. Only NEON has it.
func (t Target) AddLaneProduct(sum, a, b Vec, lane int) {
	arm64.Emit(arm64.FMLALane, t.Size, lane, sum, a, b)
}

// Polynomial sets each p[i] to c[0] + c[1]·x[i] + ... by Horner's rule. The vectors
// advance together, so that their latencies overlap. It clobbers spare.
func (t Target) Polynomial(p, x []Vec, c []Mem, spare Vec) {
	if t.IsNEON() {
		t.polynomialByAddends(p, x, c, spare)
		return
	}
	t.Broadcast(p[0], c[len(c)-1])
	for _, v := range p[1:] {
		t.Move(v, p[0])
	}
	for degree := len(c) - 2; degree >= 0; degree-- {
		coefficient := t.EveryLane(c[degree], spare)
		for i := range p {
			t.MulAdd(p[i], x[i], coefficient)
		}
	}
}

// polynomialByAddends needs no moves: each step loads its coefficient into a free
// register, adds the product to that, and frees the register of the step before.
func (t Target) polynomialByAddends(p, x []Vec, c []Mem, spare Vec) {
	// So the values go round a ring, and start where they will end in p.
	ring := append(slices.Clone(p), spare)
	value := func(degree, i int) Vec { return ring[(i+degree)%len(ring)] }
	top, leading := len(c)-1, Scratch[1]
	t.Broadcast(leading, c[top])
	for degree := top - 1; degree >= 0; degree-- {
		for i := range p {
			before := leading
			if degree < top-1 {
				before = value(degree+1, i)
			}
			t.Broadcast(value(degree, i), c[degree])
			t.AddProduct(value(degree, i), before, x[i])
		}
	}
}

// FromInt32 rounds signed 32-bit words to float32.
func (t Target) FromInt32(dst, words Vec) {
	if t.IsNEON() {
		t.NEON(arm64.SCVTF, dst, words)
		return
	}
	t.X86(x86.VCVTDQ2PS, nil, words, dst)
}
