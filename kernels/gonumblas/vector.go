package gonumblas

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/layout"
)

// contiguous reports whether the kernels can take a vector of n elements as a slice.
func contiguous[T asm.Float](n int, x []T, inc int) bool {
	return inc == 1 && 0 < n && n <= len(x) && asm.Best() != asm.Generic
}

func disjoint[T asm.Float](n int, x []T, incX int, y []T, incY int) bool {
	return contiguous(n, x, incX) && contiguous(n, y, incY) && layout.Apart(x[:n], y[:n])
}

func tryDot[T asm.Float](n int, x []T, incX int, y []T, incY int) (T, bool) {
	if !contiguous(n, x, incX) || !contiguous(n, y, incY) {
		return 0, false
	}
	return vecmath.Dot(asm.Best(), x[:n], y), true
}

func tryAxpy[T asm.Float](n int, alpha T, x []T, incX int, y []T, incY int) bool {
	if alpha == 0 || !disjoint(n, x, incX, y, incY) {
		return false
	}
	vecmath.AddScaled(asm.Best(), y[:n], alpha, x)
	return true
}

func trySwap[T asm.Float](n int, x []T, incX int, y []T, incY int) bool {
	if !disjoint(n, x, incX, y, incY) {
		return false
	}
	vecmath.Swap(asm.Best(), x[:n], y)
	return true
}

func tryScal[T asm.Float](n int, alpha T, x []T, incX int) bool {
	if !contiguous(n, x, incX) {
		return false
	}
	scale(asm.Best(), alpha, x[:n])
	return true
}

// scale multiplies x by a factor. With a factor of 0, it does not read x.
func scale[T asm.Float](p asm.Path, factor T, x []T) {
	if factor == 0 {
		clear(x)
	} else if factor != 1 {
		vecmath.Scale(p, x, factor, x)
	}
}

func tryAsum[T asm.Float](n int, x []T, incX int) (T, bool) {
	if !contiguous(n, x, incX) {
		return 0, false
	}
	return vecmath.AbsSum(asm.Best(), x[:n]), true
}

// tryIamax finds the run that holds the first largest element, and searches only that.
func tryIamax[T asm.Float](n int, x []T, incX int) (int, bool) {
	const run = 128
	// gonum passes over any NaN but the first element.
	if !contiguous(n, x, incX) || math.IsNaN(float64(x[0])) {
		return 0, false
	}
	at, largest := 0, T(0)
	for i := 0; i < n; i += run {
		if size := vecmath.AbsMax(asm.Best(), x[i:min(i+run, n)]); size > largest {
			at, largest = i, size
		}
	}
	for x[at] != largest && x[at] != -largest {
		at++
	}
	return at, true
}

// tryNrm2 sums the squares as they are. If some overflowed, or what underflowed could
// show in the sum, it leaves the call to gonum, which rescales at every element.
func tryNrm2[T asm.Float](n int, x []T, incX int) (T, bool) {
	if column := asColumn(n, x, incX); !column.fits() || asm.Best() == asm.Generic {
		return 0, false
	}
	var sum float64
	if incX == 1 {
		sum = float64(vecmath.Dot(asm.Best(), x[:n], x))
	} else {
		sum = stridedSquares(n, x, incX)
	}
	// The least normal number, times the most elements that fit.
	least := 0x1p-1022 * 0x1p31
	if asm.SizeOf[T]() == 4 {
		least = 0x1p-126 * 0x1p31
	}
	return T(math.Sqrt(sum)), least <= sum && sum <= math.MaxFloat64
}

func stridedSquares[T asm.Float](n int, x []T, inc int) float64 {
	var even, odd float64 // two chains wait half as long
	for i := range n {
		element := float64(x[i*inc])
		even, odd = odd, even+element*element
	}
	return even + odd
}
