package asm

import (
	"math"
	"unsafe"
)

// An Op is a formula that [Map] applies to each element. Every step of it is
// correctly rounded.
type Op int

// The formulas. Comparisons let a NaN in a pass through.
const (
	Copy          Op = iota // a
	Add                     // a + b
	Sub                     // a - b
	Mul                     // a·b
	Div                     // a/b
	Sqrt                    // √a
	MulAdd                  // FMA(a, b, c)
	AtLeast                 // b if a < b, else a
	AtMost                  // b if a > b, else a
	Peak                    // b if |a| < b, else |a|
	AddSquaredGap           // FMA(g, g, dst) with g = FMA(-b, c, a)
	Bell                    // ExpScaled(AtMost(a, c), b), where b is one value
	Tanh                    // tanh(a), within 2·eps absolutely
	TanhSlope               // a·FMA(-b, b, 1): a carried back through tanh's value b
)

// Map sets each dst[i] to op's formula of a[i], b[i] and c[i]. An operand of
// length 1 stands for that value everywhere, and one that op does not name may
// be nil. dst may be one of the operands.
func Map[T Float](p Path, op Op, dst, a, b, c []T) {
	if p == Generic {
		mapGeneric(op, dst, a, b, c)
		return
	}
	for i := 0; i < len(dst); i += elementsPerCall {
		n := min(len(dst)-i, elementsPerCall)
		mapSIMD(p, int(op), &dst[i], operandAt(a, i, n), operandAt(b, i, n), operandAt(c, i, n), n,
			isScalar(a)|isScalar(b)<<1|isScalar(c)<<2)
	}
}

func operandAt[T Float](x []T, i, n int) *T {
	if len(x) <= 1 {
		return unsafe.SliceData(x)
	}
	return &x[i : i+n][0]
}

func isScalar[T Float](x []T) int {
	if len(x) == 1 {
		return 1
	}
	return 0
}

func mapGeneric[T Float](op Op, dst, a, b, c []T) {
	for i, old := range dst {
		dst[i] = apply(op, old, element(a, i), element(b, i), element(c, i))
	}
}

func element[T Float](x []T, i int) T {
	switch len(x) {
	case 0:
		return 0
	case 1:
		return x[0]
	default:
		return x[i]
	}
}

func apply[T Float](op Op, old, a, b, c T) T {
	switch op {
	case Copy:
		return a
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Sqrt:
		return T(math.Sqrt(float64(a)))
	case MulAdd:
		return FMA(a, b, c)
	case AtLeast:
		return atLeast(b, a)
	case AtMost:
		return atMost(b, a)
	case Peak:
		return atLeast(b, T(math.Abs(float64(a))))
	case AddSquaredGap:
		gap := FMA(-b, c, a)
		return FMA(gap, gap, old)
	case Bell:
		return ExpScaled(atMost(c, a), b)
	case Tanh:
		return tanh(a)
	default:
		return tanhSlope(a, b)
	}
}

// BellLimit is the c of [Bell] for a negative b: where the bell has fallen to 0.
func BellLimit[T Float](b T) T {
	if SizeOf[T]() == 4 {
		return -127 / b
	}
	return -1023 / b
}

// The constants of tanh(x) = (1 - e)/(1 + e), e = 2^(decay·|x|). Beyond flat it
// rounds to 1.
//
//nolint:unused // read by assembly
var (
	tanh32 = struct{ one, decay, flat, sign float32 }{1, tanhDecay, tanhFlat, math.Float32frombits(1 << 31)}
	tanh64 = struct{ one, decay, flat, sign float64 }{1, tanhDecay, tanhFlat, math.Float64frombits(1 << 63)}
)

const (
	tanhDecay = -2 * math.Log2E
	tanhFlat  = 20
)

func tanh[T Float](x T) T {
	e := rounded(ExpScaled(atMost(tanhFlat, T(math.Abs(float64(x)))), tanhDecay))
	return T(math.Copysign(float64((1-e)/(1+e)), float64(x)))
}

// rounded keeps the compiler from fusing a product into the addition that follows.
func rounded[T Float](product T) T {
	return T(product)
}

func tanhSlope[T Float](delta, value T) T { return delta * FMA(-value, value, 1) }
