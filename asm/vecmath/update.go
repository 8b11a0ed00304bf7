package vecmath

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// Update is one step of noisy gradient descent in a box:
//
//	w[i] = clamp(FMA(sigma, noise[i], FMA(-rate, grad[i], w[i])), -box, box)
//
// A nil noise leaves its term out. NaN stays NaN. It reports whether every
// result is within ±limit, which NaN is not.
func Update[T asm.Float](p asm.Path, w, grad, noise []T, rate, sigma, box, limit T) (sound bool) {
	asm.NoteRead(grad)
	asm.NoteRead(noise)
	asm.NoteWrite(w)
	grad = grad[:len(w)]
	if noise != nil {
		noise = noise[:len(w)]
	}
	if p == asm.Generic {
		return updateGeneric(w, grad, noise, rate, sigma, box, limit)
	}
	beyond := 0
	for i := 0; i < len(w); i += asm.ElementsPerCall {
		var z *T
		if noise != nil {
			z = &noise[i]
		}
		beyond |= updateSIMD(p, &w[i], &grad[i], z, min(len(w)-i, asm.ElementsPerCall), rate, sigma, -box, box, limit)
	}
	return beyond == 0
}

func updateGeneric[T asm.Float](w, grad, noise []T, rate, sigma, box, limit T) (sound bool) {
	sound = true
	for i, x := range w {
		x = scalar.FMA(-rate, grad[i], x)
		if noise != nil {
			x = scalar.FMA(sigma, noise[i], x)
		}
		x = scalar.AtMost(box, scalar.AtLeast(-box, x))
		w[i], sound = x, sound && -limit <= x && x <= limit
	}
	return sound
}
