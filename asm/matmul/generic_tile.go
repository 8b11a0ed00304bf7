package matmul

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
)

// The portable tile has as many sums as Go keeps in 15 registers beside their factors.
const tileRows, tileCols = 2, 4

// A tile is where the terms of its sums are, with steps in bytes.
type tile struct {
	a0, a1, b           unsafe.Pointer
	aStep, bStep, depth int
	sums                [tileRows][tileCols]float64
}

// isEmulated reports whether the tile has no FMA instruction for T.
func isEmulated[T asm.Float]() bool { return asm.SizeOf[T]() == 4 && !tileFuses }

// tileFuses says whether this build made every a*b + c of the float32 tile one instruction,
// as Go may on arm64 and at GOAMD64=v3. Nothing promises that, so the tile is tried.
var tileFuses = func() bool {
	const x, lost = 1 + 0x1p-12, 0x1p-24 // x·x is 1 + 2⁻¹¹ + lost, of which float32 drops the last
	a, b := [...]float32{1, x}, [...]float32{-1, -1, -1, -1, x, x, x, x}
	t := tile{a0: unsafe.Pointer(&a), a1: unsafe.Pointer(&a), b: unsafe.Pointer(&b), aStep: 4, bStep: 4 * tileCols, depth: len(a)}
	t.sum32()
	const want = 0x1p-11 + lost
	return t.sums == [tileRows][tileCols]float64{{want, want, want, want}, {want, want, want, want}}
}()

// sum32 is one piece of code, so that what is tried is what runs.
//
//go:noinline
func (t *tile) sum32() { sumFused[float32](t) }

// sum reports whether it found the sums. It is not generic, so that the loops are compiled
// here, where all that they call is inlined.
//
//go:noinline
func (t *tile) sum(elementBytes int) bool {
	switch {
	case elementBytes == 8:
		sumFused[float64](t)
	case tileFuses:
		t.sum32()
	default:
		return t.sumEmulated()
	}
	return true
}

func sumFused[T asm.Float](t *tile) {
	fma := func(a, b, c T) T {
		if asm.SizeOf[T]() == 4 {
			return a*b + c
		}
		return T(math.FMA(float64(a), float64(b), float64(c)))
	}
	var c00, c01, c02, c03, c10, c11, c12, c13 T
	first, second, panel, aStep, bStep := t.a0, t.a1, t.b, t.aStep, t.bStep
	for aAt, bAt, left := 0, 0, t.depth; left > 0; aAt, bAt, left = aAt+aStep, bAt+bStep, left-1 {
		a0, a1, b := *(*T)(unsafe.Add(first, aAt)), *(*T)(unsafe.Add(second, aAt)), (*[tileCols]T)(unsafe.Add(panel, bAt))
		c00, c10 = fma(a0, b[0], c00), fma(a1, b[0], c10)
		c01, c11 = fma(a0, b[1], c01), fma(a1, b[1], c11)
		c02, c12 = fma(a0, b[2], c02), fma(a1, b[2], c12)
		c03, c13 = fma(a0, b[3], c03), fma(a1, b[3], c13)
	}
	t.sums[0] = [tileCols]float64{float64(c00), float64(c01), float64(c02), float64(c03)}
	t.sums[1] = [tileCols]float64{float64(c10), float64(c11), float64(c12), float64(c13)}
}

// sumEmulated works in float64, where a product is exact. Rounding each sum twice is right
// unless the first lands on a tie, and then it gives up. No factor may be tiny.
func (t *tile) sumEmulated() bool {
	var c00, c01, c02, c03, c10, c11, c12, c13 float32
	first, second, panel, aStep, bStep := t.a0, t.a1, t.b, t.aStep, t.bStep
	for aAt, bAt, left := 0, 0, t.depth; left > 0; aAt, bAt, left = aAt+aStep, bAt+bStep, left-1 {
		a0, a1 := float64(*(*float32)(unsafe.Add(first, aAt))), float64(*(*float32)(unsafe.Add(second, aAt)))
		row := (*[tileCols]float32)(unsafe.Add(panel, bAt))
		b0, b1 := float64(row[0]), float64(row[1])
		s00, s10, s01, s11 := b0*a0+float64(c00), b0*a1+float64(c10), b1*a0+float64(c01), b1*a1+float64(c11)
		if isTie(s00) || isTie(s10) || isTie(s01) || isTie(s11) {
			return false
		}
		c00, c10, c01, c11 = float32(s00), float32(s10), float32(s01), float32(s11)
		b2, b3 := float64(row[2]), float64(row[3])
		s02, s12, s03, s13 := b2*a0+float64(c02), b2*a1+float64(c12), b3*a0+float64(c03), b3*a1+float64(c13)
		if isTie(s02) || isTie(s12) || isTie(s03) || isTie(s13) {
			return false
		}
		c02, c12, c03, c13 = float32(s02), float32(s12), float32(s03), float32(s13)
	}
	t.sums[0] = [tileCols]float64{float64(c00), float64(c01), float64(c02), float64(c03)}
	t.sums[1] = [tileCols]float64{float64(c10), float64(c11), float64(c12), float64(c13)}
	return true
}

// isTie reports whether x lies halfway between two normal float32 values.
func isTie(x float64) bool {
	const droppedBits = 29
	return uint32(math.Float64bits(x))<<(32-droppedBits) == 1<<31
}

// hasTiny reports whether a float32 matrix has an element under 2⁻⁵¹ in size, other than 0.
// Products of the others are multiples of the least subnormal, so a subnormal sum is exact.
func hasTiny[T asm.Float](first *T, rows, rowStride, cols, colStride int) bool {
	const least = (127 - 51) << 24 // as bits, with the sign shifted out
	for i := range rows {
		for j := range cols {
			if size := *(*uint32)(unsafe.Pointer(asm.Advance(first, i*rowStride+j*colStride))) << 1; size-1 < least-1 {
				return true
			}
		}
	}
	return false
}
