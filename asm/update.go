package asm

// Update is one step of noisy gradient descent in a box:
//
//	w[i] = clamp(FMA(sigma, noise[i], FMA(-rate, grad[i], w[i])), lo, hi)
//
// A nil noise leaves its term out. NaN stays NaN.
func Update[T Float](p Path, w, grad, noise []T, rate, sigma, lo, hi T) {
	grad = grad[:len(w)]
	if noise != nil {
		noise = noise[:len(w)]
	}
	if p == Generic {
		updateGeneric(w, grad, noise, rate, sigma, lo, hi)
		return
	}
	for i := 0; i < len(w); i += elementsPerCall {
		var z *T
		if noise != nil {
			z = &noise[i]
		}
		updateSIMD(p, &w[i], &grad[i], z, min(len(w)-i, elementsPerCall), rate, sigma, lo, hi)
	}
}

func updateGeneric[T Float](w, grad, noise []T, rate, sigma, lo, hi T) {
	for i, x := range w {
		x = FMA(-rate, grad[i], x)
		if noise != nil {
			x = FMA(sigma, noise[i], x)
		}
		w[i] = atMost(hi, atLeast(lo, x))
	}
}
