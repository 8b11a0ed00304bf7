package norms

import (
	"errors"
	"fmt"
	"math"

	"github.com/basin/basin/kernels"
)

// NetworkL21 returns the L,2,1 norm of a network: the sum of its layers' [L21].
func NetworkL21[T kernels.Float](layers []kernels.Matrix[T], opts ...Option) float64 {
	total := 0.0
	for _, layer := range layers {
		checked("layer", layer)
		total += L21(layer, opts...)
	}
	return total
}

// SpectralProduct returns the product of the layers' spectral norms, each as
// [Spectral] gives it, and 1 if there are none. An error names the layer, counted
// from 1; with [ErrNotConverged] comes the product of the best estimates.
func SpectralProduct[T kernels.Float](layers []kernels.Matrix[T], opts ...Option) (float64, error) {
	w, s := workspaces.Get(), resolve[T](opts)
	defer workspaces.Put(w)
	// The exponent is kept apart, so that no partial product overflows.
	fraction, exponent := 1.0, 0
	var firstErr error
	for l, layer := range layers {
		e, err := spectral(w, checked("layer", layer), &s, false)
		if errors.Is(err, ErrNotFinite) {
			return 0, fmt.Errorf("layer %d: %w", l+1, err)
		}
		if err != nil && firstErr == nil {
			firstErr = fmt.Errorf("layer %d: %w", l+1, err)
		}
		var shift int
		fraction, shift = math.Frexp(fraction * e.Value)
		exponent += shift + e.exponent
	}
	return math.Ldexp(fraction, exponent), firstErr
}
