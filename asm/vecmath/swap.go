package vecmath

import "github.com/basin/basin/asm"

// Swap exchanges the elements of x with as many of y. They are disjoint or the same.
func Swap[T asm.Float](p asm.Path, x, y []T) {
	y = y[:len(x)]
	asm.NoteWrite(x)
	asm.NoteWrite(y)
	if p == asm.Generic {
		for i := range x {
			x[i], y[i] = y[i], x[i]
		}
		return
	}
	for i := 0; i < len(x); i += asm.ElementsPerCall {
		swapSIMD(p, &x[i], &y[i], min(len(x)-i, asm.ElementsPerCall))
	}
}
