package vecmath

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// In all of these, dst may be one of the other slices.

// Apply sets each dst[i] to f's value for a[i] and b[i]. b is nil if f does not read it.
func Apply[T asm.Float](path asm.Path, f Formula, dst, a, b []T) {
	overVectors(path, f, dst, a, b, nil)
}

// Scale sets dst[i] to scale·x[i].
func Scale[T asm.Float](path asm.Path, dst []T, scale T, x []T) {
	overVectors(path, scaled, dst, x, nil, []rowState[T]{{scale: scale}})
}

// AddScaled sets dst[i] to FMA(scale, x[i], dst[i]).
func AddScaled[T asm.Float](path asm.Path, dst []T, scale T, x []T) {
	overVectors(path, addScaled, dst, x, nil, []rowState[T]{{scale: scale}})
}

// Exp sets dst[i] to [scalar.Exp] of x[i].
func Exp[T asm.Float](path asm.Path, dst, x []T) { overVectors(path, exp, dst[:len(x)], x, nil, nil) }

// Bell sets dst[i] to 2^(decay·x[i]), for a negative decay and an x[i] that is not negative.
func Bell[T asm.Float](path asm.Path, dst []T, decay T, x []T) {
	overVectors(path, bell, dst, x, nil, []rowState[T]{{scale: decay, shift: scalar.BellLimit(decay)}})
}

func overVectors[T asm.Float](path asm.Path, f Formula, dst, a, b []T, state []rowState[T]) {
	if len(dst) == 0 {
		return
	}
	var p pass[T]
	p.rows, p.cols, p.out.first, p.a.first = 1, len(dst), &dst[0], &a[:len(dst)][0]
	if b != nil {
		p.b.first = &b[:len(dst)][0]
		asm.NoteRead(b[:len(dst)])
	}
	asm.NoteRead(a[:len(dst)])
	asm.NoteWrite(dst)
	p.run(path, f, state)
}

// ApplyInPlace replaces each element of a matrix that is not empty by f's value for it.
func ApplyInPlace[T asm.Float](path asm.Path, f Formula, first *T, rows, cols, stride int) {
	if stride == cols {
		rows, cols = 1, rows*cols
	}
	height := max(1, asm.ElementsPerCall/cols)
	for i := 0; i < rows; i += height {
		block := operand[T]{asm.Advance(first, i*stride), stride * asm.SizeOf[T]()}
		p := pass[T]{rows: min(height, rows-i), cols: cols, out: block, a: block}
		p.run(path, f, nil)
	}
}
