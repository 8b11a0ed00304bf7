package vecmath

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// Exp sets dst[i] to [scalar.Exp] of src[i]. dst may be src.
func Exp[T asm.Float](p asm.Path, dst, src []T) {
	asm.NoteRead(src)
	asm.NoteWrite(dst[:len(src)])
	dst = dst[:len(src)]
	if p == asm.Generic {
		for i, x := range src {
			dst[i] = scalar.Exp(x)
		}
		return
	}
	for i := 0; i < len(src); i += asm.ElementsPerCall {
		expSIMD(p, &dst[i], &src[i], min(len(src)-i, asm.ElementsPerCall))
	}
}
