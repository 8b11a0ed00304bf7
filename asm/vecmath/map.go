// Package vecmath has the kernels that work on vectors, element by element.
package vecmath

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// An Op is what [Map] does to each element. Every step of it is
// correctly rounded.
type Op int

// The operations. Comparisons let a NaN in a pass through.
const (
	Copy          Op = iota // a
	Add                     // a + b
	Sub                     // a - b
	Mul                     // a·b
	Div                     // a/b
	Sqrt                    // √a
	MulAdd                  // scalar.FMA(a, b, c)
	AtLeast                 // b if a < b, else a
	AtMost                  // b if a > b, else a
	MaxAbs                  // b if |a| < b, else |a|
	AddSquaredGap           // scalar.FMA(g, g, dst) with g = scalar.FMA(-b, c, a)
	TanhSlope               // a·scalar.FMA(-b, b, 1): a carried back through tanh's value b
	Gated                   // +0 if b's sign bit is set, else a
)

// Map sets each dst[i] to op of a[i], b[i] and c[i]. An operand of
// length 1 stands for that value everywhere, and one that op does not name may
// be nil. dst may be one of the operands.
func Map[T asm.Float](p asm.Path, op Op, dst, a, b, c []T) {
	if asm.RaceDetector {
		for _, operand := range [][]T{a, b, c} {
			asm.NoteRead(operand[:min(len(operand), len(dst))])
		}
		asm.NoteWrite(dst)
	}
	if p == asm.Generic {
		mapGeneric(op, dst, a, b, c)
		return
	}
	for i := 0; i < len(dst); i += asm.ElementsPerCall {
		n := min(len(dst)-i, asm.ElementsPerCall)
		mapSIMD(p, int(op), &dst[i], operandAt(a, i, n), operandAt(b, i, n), operandAt(c, i, n), n,
			isScalar(a)|isScalar(b)<<1|isScalar(c)<<2)
	}
}

func operandAt[T asm.Float](x []T, i, n int) *T {
	if len(x) <= 1 {
		return unsafe.SliceData(x)
	}
	return &x[i : i+n][0]
}

func isScalar[T asm.Float](x []T) int {
	if len(x) == 1 {
		return 1
	}
	return 0
}

func mapGeneric[T asm.Float](op Op, dst, a, b, c []T) {
	for i, old := range dst {
		dst[i] = apply(op, old, element(a, i), element(b, i), element(c, i))
	}
}

func element[T asm.Float](x []T, i int) T {
	switch len(x) {
	case 0:
		return 0
	case 1:
		return x[0]
	default:
		return x[i]
	}
}

func apply[T asm.Float](op Op, old, a, b, c T) T {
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
		return scalar.FMA(a, b, c)
	case AtLeast:
		return scalar.AtLeast(b, a)
	case AtMost:
		return scalar.AtMost(b, a)
	case MaxAbs:
		return scalar.AtLeast(b, T(math.Abs(float64(a))))
	case AddSquaredGap:
		gap := scalar.FMA(-b, c, a)
		return scalar.FMA(gap, gap, old)
	case Gated:
		return scalar.Gated(a, b)
	default:
		return scalar.TanhSlope(a, b)
	}
}
