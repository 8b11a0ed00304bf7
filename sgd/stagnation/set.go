package stagnation

import (
	"math"

	"github.com/basin/basin/kernels"
)

// A Set is a region of weight space, known by the distance to it. Distance is
// called concurrently, in no particular order, and only for the steps that can
// change a result. NaN counts as infinitely far.
type Set[T kernels.Float] interface {
	Distance(w []T) float64
}

// Points is a finite [Set] under the Euclidean norm.
type Points[T kernels.Float] [][]T

// Distance is the distance from w to the nearest point. It panics if a point is
// not as long as w.
func (p Points[T]) Distance(w []T) float64 {
	nearest := math.Inf(1)
	for _, point := range p {
		checkLength("w", len(w), len(point))
		sum := 0.0
		for i, x := range point {
			gap := float64(w[i]) - float64(x)
			sum += float64(gap * gap)
		}
		nearest = min(nearest, sum)
	}
	return math.Sqrt(nearest)
}
