package vecmath

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
)

// Dropout sets dst[i] to +0 if draw number first+i is under the share p of all draws, and else
// to src[i]·(1/(1-p)). A draw is as wide as T, and a word's lower half comes first; its lowest
// bit is not used. dst may be src, and has from 1 to [asm.ElementsPerCall] elements.
func Dropout[T asm.Float](path asm.Path, dst, src []T, words []uint64, first int, p float64) {
	asm.NoteRead(src)
	asm.NoteWrite(dst)
	width := 8 * asm.SizeOf[T]()
	least, scale := uint64(math.Ceil(p*float64(uint64(1)<<(width-1)))), T(1/(1-p))
	if path != asm.Generic {
		draws := asm.Advance((*T)(unsafe.Pointer(&words[0])), first)
		dropoutSIMD(path, &dst[0], &src[0], draws, (*T)(unsafe.Pointer(&least)), len(dst), scale)
		return
	}
	for i, x := range src {
		at := (first + i) * width
		draw := words[at/64] >> (at % 64) & (1<<width - 1)
		dst[i] = 0
		if draw>>1 >= least {
			dst[i] = x * scale
		}
	}
}
