package vecmath

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// AbsSum is the sum of |x[i]|, in the order of [Dot].
func AbsSum[T asm.Float](path asm.Path, x []T) (total T) {
	asm.NoteRead(x)
	for i := 0; i < len(x); i += panelCols {
		n := min(len(x)-i, panelCols)
		if path != asm.Generic {
			total += absSumSIMD(path, &x[i], n)
			continue
		}
		var sums [dotPartialBytes / 4]T
		count := dotPartialBytes / asm.SizeOf[T]()
		for j, element := range x[i : i+n] {
			sums[j&(count-1)] += T(math.Abs(float64(element)))
		}
		total += fold(sums[:count])
	}
	return total
}

// AbsMax is the largest |x[i]| that is not NaN, or 0.
func AbsMax[T asm.Float](path asm.Path, x []T) (largest T) {
	asm.NoteRead(x)
	if path == asm.Generic {
		for _, element := range x {
			largest = scalar.AtLeast(T(math.Abs(float64(element))), largest)
		}
		return largest
	}
	for i := 0; i < len(x); i += asm.ElementsPerCall {
		largest = scalar.AtLeast(absMaxSIMD(path, &x[i], min(len(x)-i, asm.ElementsPerCall)), largest)
	}
	return largest
}

// Sizes sets each row's largest |x|, and the sum of its squares. In a row with a NaN, only
// that sum is sure to show it. x is not empty.
func Sizes[T asm.Float](path asm.Path, largest, squares []T, x *asm.Matrix[T]) {
	for b := (&block[T]{path: path}); b.next(x); {
		b.take(sizes)
		for i, s := range b.each() {
			largest[b.top+i], squares[b.top+i] = s.total, s.second
		}
	}
}
