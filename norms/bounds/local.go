package bounds

import (
	"math"

	"github.com/basin/basin/kernels"
)

// A unit is the sizes of a hidden unit's incoming row and of its one outgoing weight.
type unit struct{ in, out float64 }

// unitsOf returns nil unless the network has one hidden layer and one output.
func unitsOf[T kernels.Float](layers []kernels.Matrix[T]) []unit {
	if len(layers) != 2 || layers[1].Rows != 1 {
		return nil
	}
	units := make([]unit, layers[0].Rows)
	for j := range units {
		units[j].out = math.Abs(float64(layers[1].At(0, j)))
		for _, w := range layers[0].Row(j) {
			units[j].in = math.Hypot(units[j].in, float64(w))
		}
	}
	return units
}

// Local bounds the gap of every network within delta of the orbit o, or of a
// permutation of it, in the L,2,1 norm by rows or by columns. It is for ReLU
// networks with one hidden layer and one output, and panics for another shape.
// It is not proved for tanh.
//
// The orbit and delta must be chosen without the sample. For K orbits that are not
// permutations of each other, even if they compute one function, divide Epsilon by
// K and take the largest result.
func Local(o Orbit, delta float64, s Sample) float64 { return s.gap(LocalRademacher(o, delta, s), 0) }

// LocalRademacher returns the bound on the Rademacher complexity from which
// [Local] follows. It is 0 at delta = 0. docs/bounds.md has the formula and its proof.
func LocalRademacher(o Orbit, delta float64, s Sample) float64 {
	check(o.centre, s)
	requireNonNegative("delta", delta)
	require(o.units != nil, "the local bound needs one hidden layer and one output")
	stretch := math.Exp(o.rho)
	// growth is the most that a product of two factors changes when they move by radius in all.
	growth := func(radius, largerFactor float64) float64 { return radius * (stretch*largerFactor + radius/4) }
	var unitByUnit, pathNorm float64
	for _, u := range o.units {
		pastZero := max(delta-u.out/stretch, 0)
		unitByUnit += growth(delta, max(u.in, u.out)) + growth(pastZero, u.in)
		pathNorm += u.in * u.out
	}
	pathNorm += growth(delta, max(o.centre[0].Frobenius, o.centre[1].Frobenius))
	return s.Lipschitz * s.InputNorm / float64(s.N) * min(unitByUnit, 2*pathNorm)
}
