package lanczos

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestLargestOfKnownSpectra(t *testing.T) {
	crowded := make([]float64, 300)
	for i := range crowded {
		crowded[i] = float64(i) / 299
	}
	for name, spectrum := range map[string][]float64{
		"one": {-3}, "zero": {0, 0}, "repeated": {2, 2, 2}, "negative": {-5, -1, -2}, "outweighed": {-100, 1, 0.5, -7},
		"close": {1, 1 + 1e-5, 0.2, -1}, "crowded": crowded, "tiny": {1e-100, 3e-100, -2e-100},
	} {
		got, err := Largest(len(spectrum), 1e-9, func(dst, v []float64) error {
			floats.MulTo(dst, v, spectrum)
			return nil
		})
		if want := slices.Max(spectrum); err != nil || !(math.Abs(got-want) <= 1e-8*floats.Norm(spectrum, math.Inf(1))) {
			t.Errorf("%s: got %v and the error %v, want %v", name, got, err, want)
		}
	}
}
