package vecmath

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// SinCos sets sin[j] and cos[j] to [scalar.SinCos] of position·frequencies[j], rounded to T.
// There is at least one frequency.
func SinCos[T asm.Float](p asm.Path, sin, cos []T, frequencies []float64, position float64) {
	if p == asm.Generic {
		for j, frequency := range frequencies {
			s, c := scalar.SinCos(scalar.Rounded(position * frequency))
			sin[j], cos[j] = T(s), T(c)
		}
		return
	}
	for j := 0; j < len(frequencies); j += asm.ElementsPerCall {
		sinCosSIMD(p, &sin[j], &cos[j], &frequencies[j], min(len(frequencies)-j, asm.ElementsPerCall), position)
	}
}

// Rotate takes x as heads of 2·len(sin) elements, and turns element j of each head's first
// half with element j of its second. y may be x.
func Rotate[T asm.Float](p asm.Path, y, x, sin, cos []T) {
	asm.NoteRead(x)
	asm.NoteWrite(y)
	half := len(sin)
	if p == asm.Generic {
		for head := 0; head < len(x); head += 2 * half {
			for j := range half {
				first, second := x[head+j], x[head+half+j]
				y[head+j] = scalar.FMA(-second, sin[j], scalar.Rounded(first*cos[j]))
				y[head+half+j] = scalar.FMA(first, sin[j], scalar.Rounded(second*cos[j]))
			}
		}
		return
	}
	step := max(asm.ElementsPerCall, 2*half)
	if len(x) > step {
		step -= step % (2 * half)
	}
	for i := 0; i < len(x); i += step {
		rotateSIMD(p, &y[i], &x[i], &sin[0], &cos[0], half, min(len(x)-i, step))
	}
}
