package simd

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"
)

// The operations of an [Expression] are those of [Target], which says what they do.

// Literal is x, rounded to the element type.
func (e *Expression) Literal(x float64) Value { return e.Constant(e.Number(x)) }

// Binary records one of Target's operations of the form dst = op(a, b).
func (e *Expression) Binary(op func(dst, a Vec, b Op), a, b Value) Value {
	return e.step(plain, func(_ int, dst Vec, args []Vec) { op(dst, args[0], args[1]) }, a, b)
}

// Add is a + b.
func (e *Expression) Add(a, b Value) Value { return e.Binary(e.Target.Add, a, b) }

// Sub is a - b.
func (e *Expression) Sub(a, b Value) Value { return e.Binary(e.Target.Sub, a, b) }

// Mul is a·b.
func (e *Expression) Mul(a, b Value) Value { return e.Binary(e.Target.Mul, a, b) }

// Div is a/b.
func (e *Expression) Div(a, b Value) Value { return e.Binary(e.Target.Div, a, b) }

// Sqrt is √x.
func (e *Expression) Sqrt(x Value) Value {
	return e.step(plain, func(_ int, dst Vec, args []Vec) { e.Target.Sqrt(dst, args[0]) }, x)
}

// Max is [Target.Max].
func (e *Expression) Max(floor, x Value) Value { return e.Binary(e.Target.Max, floor, x) }

// Min is [Target.Min].
func (e *Expression) Min(ceiling, x Value) Value { return e.Binary(e.Target.Min, ceiling, x) }

// Abs is |x|.
func (e *Expression) Abs(x Value) Value {
	return e.Binary(e.And, x, e.Constant(e.Bits(1<<(8*e.Size-1)-1)))
}

// Neg is -x.
func (e *Expression) Neg(x Value) Value { return e.Binary(e.Xor, x, e.Constant(e.SignBit())) }

// FMA is a·b + c, rounded once.
func (e *Expression) FMA(a, b, c Value) Value {
	return e.step(fused, func(_ int, dst Vec, args []Vec) { e.AddProduct(dst, args[0], args[1]) }, a, b, c)
}

// NegFMA is c - a·b, rounded once.
func (e *Expression) NegFMA(a, b, c Value) Value {
	return e.step(negFused, func(_ int, dst Vec, args []Vec) { e.SubProduct(dst, args[0], args[1]) }, a, b, c)
}

// Polynomial is c[0] + c[1]·x + ... by Horner's rule.
func (e *Expression) Polynomial(c []Mem, x Value) Value {
	p := e.Constant(c[len(c)-1])
	for degree := len(c) - 2; degree >= 0; degree-- {
		p = e.FMA(p, x, e.Constant(c[degree]))
	}
	return p
}

// IfGreater is yes where a > b, and no elsewhere.
func (e *Expression) IfGreater(a, b, yes, no Value) Value {
	return e.step(apart, func(_ int, dst Vec, args []Vec) { e.SelectGreater(dst, args[0], args[1], args[2], args[3]) }, a, b, yes, no)
}

// ShiftLeft is x's bits << bits.
func (e *Expression) ShiftLeft(x Value, bits int) Value {
	return e.step(plain, func(_ int, dst Vec, args []Vec) { e.Target.ShiftLeft(dst, args[0], bits) }, x)
}

// ShiftRight is x's bits >> bits, without a sign.
func (e *Expression) ShiftRight(x Value, bits int) Value {
	return e.step(plain, func(_ int, dst Vec, args []Vec) { e.Target.ShiftRight(dst, args[0], bits) }, x)
}

// ExponentBias is what the exponent's bits hold for 2⁰.
func (e Element) ExponentBias() int { return 1<<(8*e.Size-e.Mantissa-2) - 1 }

// Ldexp is x·2^n, rounded once, for x near 1 and a whole n whose half is a normal exponent.
func (e *Expression) Ldexp(x, n Value) Value {
	if e.IsAVX512() {
		return e.Binary(func(dst, x Vec, n Op) { e.X86(x86.VSCALEFPS, x86.VSCALEFPD, n, x, dst) }, x, n)
	}
	// The sum's low bits are n plus twice the bias, and are split into two exponents.
	both := e.Add(n, e.Literal(float64(uint64(3)<<(e.Mantissa-1))+float64(2*e.ExponentBias())))
	half := e.ShiftRight(both, 1)
	rest := e.Binary(e.SubInt, both, half)
	return e.Mul(e.Mul(x, e.ShiftLeft(half, e.Mantissa)), e.ShiftLeft(rest, e.Mantissa))
}
