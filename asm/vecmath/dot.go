package vecmath

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// dotPartialBytes is the size of Dot's partial sums. It has no other rows to overlap
// with, and so needs more of them than a pass does.
const dotPartialBytes = 256

// Dot is the sum of x[i]·y[i], in the order that [pass] gives, but with 64 partial sums in
// float32 and 32 in float64.
func Dot[T asm.Float](path asm.Path, x, y []T) (total T) {
	y = y[:len(x)]
	asm.NoteRead(x)
	asm.NoteRead(y)
	for i := 0; i < len(x); i += panelCols {
		if n := min(len(x)-i, panelCols); path == asm.Generic {
			total += dotGeneric(x[i:i+n], y[i:])
		} else {
			total += dotSIMD(path, &x[i], &y[i], n)
		}
	}
	return total
}

// IsShortDot reports whether [ShortDot] can take n elements.
func IsShortDot[N ~int](path asm.Path, n N) bool {
	return path != asm.Generic && n <= panelCols && !asm.RaceDetector
}

// ShortDot is [Dot] in a form that is inlined, which saves a tenth of a short call.
func ShortDot[T asm.Float](path asm.Path, x, y *T, n int) T { return 0 + dotSIMD(path, x, y, n) }

func dotGeneric[T asm.Float](x, y []T) T {
	var sums [dotPartialBytes / 4]T
	count := dotPartialBytes / asm.SizeOf[T]()
	for i := range x {
		l := i & (count - 1)
		sums[l] = scalar.FMA(x[i], y[i], sums[l])
	}
	return fold(sums[:count])
}
