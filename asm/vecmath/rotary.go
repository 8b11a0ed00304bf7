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

// Rotate takes a few rows of x, from top on, as heads of 2·half elements. It turns element j of each head's
// first half with element j of its second. sin and cos have half elements for each row. y may be x.
func Rotate[T asm.Float](p asm.Path, y, x *asm.Matrix[T], top, rows int, sin, cos []T, half int) {
	asm.NoteMatrixRead(x.RowRange(top, top+rows))
	asm.NoteMatrixWrite(y.RowRange(top, top+rows))
	to, from := y.Data[top*y.Stride:], x.Data[top*x.Stride:]
	if p == asm.Generic {
		for i := range rows {
			rotateGeneric(to[i*y.Stride:], from[i*x.Stride:][:x.Cols], sin[i*half:][:half], cos[i*half:])
		}
		return
	}
	step := x.Cols
	if rows*x.Cols > asm.ElementsPerCall {
		step = max(1, asm.ElementsPerCall/rows/(2*half)) * 2 * half
	}
	for j := 0; j < x.Cols; j += step {
		rotateSIMD(p, &to[j], &from[j], &sin[0], &cos[0], half, min(x.Cols-j, step), rows, y.Stride, x.Stride)
	}
}

func rotateGeneric[T asm.Float](y, x, sin, cos []T) {
	half := len(sin)
	for head := 0; head < len(x); head += 2 * half {
		for j := range half {
			first, second := x[head+j], x[head+half+j]
			y[head+j] = scalar.FMA(-second, sin[j], scalar.Rounded(first*cos[j]))
			y[head+half+j] = scalar.FMA(first, sin[j], scalar.Rounded(second*cos[j]))
		}
	}
}
