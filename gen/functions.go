package main

import (
	"math"

	. "github.com/basin/basin/gen/simd"
)

// maths records the functions of package scalar, under their names there and step
// for step. That package explains the arithmetic.
type maths struct{ *Expression }

func (m maths) named(name string) Value { return m.Constant(m.Named("scalar." + name)) }

func (m maths) field(table, name string) Value {
	return m.Constant(m.Table("scalar." + table).At(name))
}

func (m maths) poly(table, name string, x Value) Value {
	return m.Polynomial(m.Table("scalar."+table).Each(name), x)
}

func (m maths) expScaled(x, c Value) Value {
	rounder := m.field("exp", "rounder")
	whole := m.FMA(x, c, rounder)
	fraction := m.FMA(x, c, m.Sub(rounder, whole))
	return m.Mul(m.poly("exp", "poly", fraction), m.ShiftLeft(whole, m.Mantissa))
}

// exp is for an x that is not above highest.
func (m maths) exp(x Value) Value {
	return m.expScaled(m.Max(m.field("exp", "lowest"), x), m.field("exp", "log2e"))
}

func (m maths) tanh(x Value) Value {
	one := m.Literal(1)
	e := m.expScaled(m.Min(m.named("tanhFlat"), m.Abs(x)), m.named("tanhDecay"))
	return m.Binary(m.Or, m.Div(m.Sub(one, e), m.Add(one, e)), m.Binary(m.And, x, m.Constant(m.SignBit())))
}

func (m maths) reduce(x Value) (n, r Value) {
	rounder := m.field("precise", "rounder")
	n = m.Sub(m.FMA(x, m.field("exp", "log2e"), rounder), rounder)
	return n, m.NegFMA(n, m.field("precise", "ln2Rest"), m.NegFMA(n, m.field("precise", "ln2"), x))
}

func (m maths) preciseExp(x Value) Value {
	return m.preciseExpBelow(m.Min(m.field("precise", "highest"), x))
}

// preciseExpBelow is for an x that is not above highest.
func (m maths) preciseExpBelow(x Value) Value {
	one := m.Literal(1)
	n, r := m.reduce(m.finiteBelow(x))
	return m.Ldexp(m.FMA(m.FMA(m.poly("precise", "exp", r), r, one), r, one), n)
}

func (m maths) preciseTanh(x Value) Value {
	size := m.Min(m.named("tanhFlat"), m.Abs(x))
	n, r := m.reduce(m.Add(size, size))
	power := m.ShiftLeft(m.Add(n, m.field("exp", "rounder")), m.Mantissa)
	grown := m.FMA(m.poly("precise", "exp", r), m.Mul(r, r), r)
	grown = m.FMA(grown, power, m.Sub(power, m.Literal(1)))
	size = m.Div(grown, m.Add(grown, m.Literal(2)))
	return m.Binary(m.Or, size, m.Binary(m.And, x, m.Constant(m.SignBit())))
}

func (m maths) preciseLog(x Value) Value {
	zero, one, infinity := m.Literal(0), m.Literal(1), m.Literal(math.Inf(1))
	fraction, n := m.frexp(x)
	f := m.Sub(fraction, one)
	s := m.Div(f, m.Add(fraction, one))
	square := m.Mul(s, s)
	rest := m.FMA(s, m.FMA(m.poly("precise", "log", square), square, m.Neg(f)), f)
	y := m.FMA(n, m.field("precise", "ln2"), m.FMA(n, m.field("precise", "ln2Rest"), rest))

	y = m.IfGreater(x, zero, y, m.Literal(math.Inf(-1)))
	y = m.IfGreater(infinity, x, y, x) // +Inf and NaN
	return m.IfGreater(zero, x, m.Literal(math.NaN()), y)
}

// frexp splits a positive x into fraction·2^n, with the fraction in [√½, √2).
func (m maths) frexp(x Value) (fraction, n Value) {
	integers, leastNormal := math.Ldexp(1, m.Mantissa), m.field("precise", "leastNormal")
	bias := integers + float64(m.ExponentBias())
	normal := m.IfGreater(leastNormal, x, m.Mul(x, m.Literal(integers)), x)
	offset := m.IfGreater(leastNormal, x, m.Literal(bias+float64(m.Mantissa)), m.Literal(bias))

	// Moving √½ to 1 makes the mantissa carry into the exponent just at √2.
	root := ByElement(m.Target, uint64(math.Float32bits(math.Sqrt2/2)), math.Float64bits(math.Sqrt2/2))
	moved := m.Binary(m.AddInt, normal, m.Constant(m.Bits(uint64(m.ExponentBias())<<m.Mantissa-root)))
	n = m.Sub(m.Binary(m.Or, m.ShiftRight(moved, m.Mantissa), m.Literal(integers)), offset)
	mantissa := m.Binary(m.And, moved, m.Constant(m.Bits(1<<m.Mantissa-1)))
	return m.Binary(m.AddInt, mantissa, m.Constant(m.Bits(root))), n
}

func (m maths) logistic(x Value) (value, slope Value) {
	one := m.Literal(1)
	e := m.preciseExpBelow(m.Binary(m.Or, x, m.Constant(m.SignBit())))
	sum := m.Add(e, one)
	return m.Div(m.IfGreater(x, m.Literal(0), one, e), sum), m.Div(e, m.Mul(sum, sum))
}

func (m maths) sigmoid(x Value) Value {
	value, _ := m.logistic(x)
	return value
}

func (m maths) sigmoidSlope(x Value) Value {
	_, slope := m.logistic(x)
	return slope
}

func (m maths) preciseTanhSlope(x Value) Value {
	return m.Mul(m.sigmoidSlope(m.Add(x, x)), m.Literal(4))
}

func (m maths) finiteBelow(x Value) Value { return m.Max(m.field("precise", "lowest"), x) }

func (m maths) finite(x Value) Value { return m.Min(m.field("precise", "farthest"), m.finiteBelow(x)) }

func (m maths) silu(x Value) Value { return m.Mul(m.sigmoid(x), m.finiteBelow(x)) }

func (m maths) siluSlope(x Value) Value {
	value, slope := m.logistic(x)
	return m.FMA(m.finite(x), slope, value)
}

// cubic is geluLinear·x + c·x³.
func (m maths) cubic(x Value, c string) Value {
	return m.Mul(x, m.FMA(m.Mul(x, x), m.named(c), m.named("geluLinear")))
}

func (m maths) geluTanh(x Value) Value {
	return m.Mul(m.sigmoid(m.cubic(x, "geluCubic")), m.finiteBelow(x))
}

func (m maths) geluTanhSlope(x Value) Value {
	x = m.finite(x)
	value, slope := m.logistic(m.cubic(x, "geluCubic"))
	return m.FMA(m.cubic(x, "geluCubicSlope"), slope, value)
}

func (m maths) bell(a Value) Value { return m.expScaled(m.Mul(a, a), m.named("bellDecay")) }

func (m maths) gelu(x Value) Value {
	a := m.Min(m.field("tail", "flat"), m.Abs(x))
	u := m.Div(a, m.Add(a, m.field("tail", "knee")))
	bell := m.bell(a)
	// Against -0, every target's Max keeps the sign of a zero.
	return m.NegFMA(m.Mul(u, m.poly("tail", "poly", u)), bell, m.Max(m.Constant(m.SignBit()), x))
}

func (m maths) geluSlope(x Value) Value {
	a := m.Min(m.field("tail", "flat"), m.Abs(x))
	sum := m.Add(a, m.field("tail", "knee"))
	ratio := m.Div(m.poly("tail", "poly", m.Div(a, sum)), sum)
	below := m.Mul(m.NegFMA(a, m.named("bellHeight"), ratio), m.bell(a))
	return m.IfGreater(x, m.Literal(0), m.Sub(m.Literal(1), below), below)
}
