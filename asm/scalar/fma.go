// Package scalar is arithmetic on single values that has the same bits on every
// platform. The portable kernels are written in it, and the generators read its
// constants.
package scalar

import (
	"math"
	"runtime"
	"unsafe"

	"github.com/basin/basin/asm"
)

// FMA is a·b + c, rounded once.
func FMA[T asm.Float](a, b, c T) T {
	if asm.SizeOf[T]() == 4 {
		return T(fma32(float32(a), float32(b), float32(c)))
	}
	return T(math.FMA(float64(a), float64(b), float64(c)))
}

// compilerFuses says that a*b + c always compiles to the fused instruction. At GOAMD64=v3
// it does not where a factor comes from memory.
const compilerFuses = runtime.GOARCH == "arm64"

// fma32 works in float64, where the product is exact. Rounding that sum again
// is right unless it has landed on a float32 tie.
func fma32(a, b, c float32) float32 {
	if compilerFuses {
		return a*b + float32(c) // the conversion keeps a product in c from being the one fused
	}
	product := float64(a) * float64(b)
	sum := product + float64(c)
	if mayBeTie(sum) {
		sum = roundToOdd(sum, product, float64(c))
	}
	return float32(sum)
}

// mayBeTie reports whether x lies halfway between two float32 values, or among
// the subnormal ones, whose ties fall at other bits. It is generic only so that
// it is inlined into generic code that another module instantiates.
func mayBeTie[T ~float64](x T) bool {
	const droppedBits, smallestNormal = 29, (1023 - 126) << 52
	bits := *(*uint64)(unsafe.Pointer(&x))
	return uint32(bits)<<(32-droppedBits) == 1<<31 || bits<<1-1 < smallestNormal<<1
}

// roundToOdd moves sum, the rounded a + b, one step towards the exact value if
// it is inexact and even. No tie is odd, so the next rounding goes the right way.
func roundToOdd(sum, a, b float64) float64 {
	bPart := sum - a
	lost := (a - (sum - bPart)) + (b - bPart)
	bits := math.Float64bits(sum)
	switch {
	case lost == 0 || bits&1 == 1 || math.IsNaN(lost):
		return sum
	case (lost > 0) == (sum > 0):
		return math.Float64frombits(bits + 1)
	default:
		return math.Float64frombits(bits - 1)
	}
}

// AddScaled is sums[i] = FMA(a, b[i], sums[i]). It spells fma32 out, which is
// too large to be inlined.
func AddScaled[T asm.Float](sums []T, a T, b []T) {
	b = b[:len(sums)]
	wide := float64(a) // converted in the loop, it would wait for the last sum's register
	for i, c := range sums {
		switch {
		case asm.SizeOf[T]() == 8:
			sums[i] = T(math.FMA(wide, float64(b[i]), float64(c)))
		case compilerFuses:
			sums[i] = a*b[i] + c
		default:
			product := wide * float64(b[i])
			sum := product + float64(c)
			if mayBeTie(sum) {
				sum = roundToOdd(sum, product, float64(c))
			}
			sums[i] = T(sum)
		}
	}
}

// Polynomial is c[0] + c[1]·x + ... by Horner's rule with FMA.
func Polynomial[T asm.Float](c []T, x T) T {
	p := c[len(c)-1]
	for i := len(c) - 2; i >= 0; i-- {
		p = FMA(p, x, c[i])
	}
	return p
}

// Rounded keeps the compiler from fusing a product into the addition that follows.
func Rounded[T asm.Float](product T) T {
	return T(product)
}
