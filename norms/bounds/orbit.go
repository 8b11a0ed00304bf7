package bounds

import (
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

// An Orbit is the set of networks that a ReLU network becomes when each hidden
// unit's incoming row is multiplied by e^u and its outgoing column by e^(−u),
// with |u| ≤ ρ. They all compute the same function. [MeasureOrbit] makes one.
type Orbit struct {
	centre Network
	rho    float64
	units  []unit
	// corners lists sets of the layers' spectral norms. Every quantity here is
	// log-convex in u and grows with each norm, so its largest value on the
	// orbit is no more than its largest on these.
	corners [][]float64
}

// maxExactUnits is the most hidden units for which every corner is visited.
const maxExactUnits = 10

// MeasureOrbit returns the orbit of minimum for |u| ≤ rho. With rho = 0 it is the
// one network, as a minimum of a tanh network is. Its errors are those of
// [Measure].
//
// Up to 10 hidden units in all, the orbit's largest values are exact. Above
// that, each layer is given its own largest spectral norm, which is an upper
// bound.
func MeasureOrbit[T kernels.Float](minimum []kernels.Matrix[T], rho float64, opts ...norms.Option) (Orbit, error) {
	require(rho >= 0 && rho <= math.MaxFloat64, "rho is %g, not finite and 0 or more", rho)
	centre, err := Measure(minimum, opts...)
	if err != nil {
		return Orbit{}, err
	}
	o := Orbit{centre: centre, rho: rho, units: unitsOf(minimum)}
	units := o.hiddenUnits()
	if rho == 0 || units > maxExactUnits {
		spectral := centre.each(spectralOf)
		for l := range spectral {
			spectral[l] *= math.Exp(o.hiddenSides(l) * rho)
		}
		o.corners = [][]float64{spectral}
		return o, nil
	}
	for signs := range 1 << units {
		corner, err := Measure(rescaled(minimum, rho, signs), opts...)
		if err != nil {
			return Orbit{}, fmt.Errorf("rescaled by e^%g: %w", rho, err)
		}
		o.corners = append(o.corners, corner.each(spectralOf))
	}
	return o, nil
}

// rescaled is the corner where hidden unit k has u = ρ if bit k of signs is set,
// else −ρ.
func rescaled[T kernels.Float](layers []kernels.Matrix[T], rho float64, signs int) []kernels.Matrix[float64] {
	corner := make([]kernels.Matrix[float64], len(layers))
	in := make([]float64, layers[0].Cols)
	for l, a := range layers {
		out := make([]float64, a.Rows)
		for i := 0; i < len(out) && l < len(layers)-1; i++ {
			out[i] = rho * float64(signs&1*2-1)
			signs >>= 1
		}
		corner[l] = tabulate(a.Rows, a.Cols, func(i, j int) float64 { return float64(a.At(i, j)) * math.Exp(out[i]-in[j]) })
		in = out
	}
	return corner
}

func (o Orbit) hiddenUnits() int {
	units := 0
	for _, layer := range o.centre[1:] {
		units += layer.Cols
	}
	return units
}

// hiddenSides counts the sides of layer l that are rescaled.
func (o Orbit) hiddenSides(l int) float64 {
	return float64(min(l, 1) + min(len(o.centre)-1-l, 1))
}

// largest is the maximum over the orbit of a function of the spectral norms.
func (o Orbit) largest(f func(spectral []float64) float64) float64 {
	require(len(o.corners) > 0, "the Orbit is not from MeasureOrbit")
	largest := 0.0
	for _, spectral := range o.corners {
		largest = max(largest, f(spectral))
	}
	return largest
}

// SpectralProduct returns the largest ∏(sₗ + δ) on the orbit, which bounds S for
// every network within delta of it.
func (o Orbit) SpectralProduct(delta float64) float64 {
	requireNonNegative("delta", delta)
	return o.largest(func(spectral []float64) float64 { return product(widened(spectral, delta)) })
}

// coverRadius is the furthest, in the L,2,1 norm, that a point of the orbit lies
// from the nearest of a grid with the given points along each unit's u.
func (o Orbit) coverRadius(points float64) float64 {
	radius := 0.0
	for l, layer := range o.centre {
		// The grid point's entries are at most e^(reach−step) times the
		// centre's, and the orbit point's within a factor e^step of those.
		reach := o.hiddenSides(l) * o.rho
		step := reach / points
		radius += layer.L21 * math.Exp(reach-step) * math.Expm1(step)
	}
	return radius
}

// finestGrid is the most points per unit that a cover is tried with.
const finestGrid = 1 << 30

// Neighbourhood bounds the gap of every network within delta, in the L,2,1 norm
// by rows, of one of K orbits like o, where logMinima is ln K. For orbits that are
// not permutations of each other, take the largest result, with K counting them
// all. For the norm by columns, multiply it by [ColumnFactor].
//
// It covers each orbit with a grid of N points, none further than r from the
// orbit's, and gives the worst [Ball] of radius δ + r with ε/(K·N) for ε. Of the
// grids with a power of two points per unit it takes the best.
//
// That choice may depend on the data, because every cover bounds the complexity of the same
// set with certainty: by the maximal inequality over the signs, it is at most the worst
// ball's plus √(ln(K·N)/(2n)). One example moves the largest gap, less twice that complexity,
// by at most 2/n, so McDiarmid's inequality adds 2·√(ln(1/ε)/(2n)), once. Since
// 2√x + 2√y ≤ 3·√(x + y), the result covers both terms.
func Neighbourhood(o Orbit, delta, logMinima float64, s Sample) float64 {
	check(o.centre, s)
	requireNonNegative("delta", delta)
	requireNonNegative("logMinima", logMinima)
	best, width := math.Inf(1), o.centre.width()
	for points := 1.0; points <= finestGrid; points *= 2 {
		radius := delta + o.coverRadius(points)
		worst := o.largest(func(spectral []float64) float64 { return s.ballBound(width, spectral, radius) })
		best = min(best, s.gap(worst, logMinima+float64(o.hiddenUnits())*math.Log(points)))
	}
	return best
}

// ColumnFactor returns what [Neighbourhood] and [Ball] must be multiplied by when
// delta is in the norm that sums the columns' lengths. widths are the network's,
// from the inputs to the outputs, as in sgd.Network. The factor is √h for the largest
// number h of rows in a layer, because a change of δ in one column of h entries can
// change the sum of the rows' lengths by δ·√h. It still moves a spectral norm by at most δ.
// So each bₗ of [Bartlett] grows by at most the factor, as does C, and the other terms are positive.
func ColumnFactor(widths []int) float64 {
	require(len(widths) >= 2 && slices.Min(widths) >= 1, "widths is %v, not two or more positive numbers", widths)
	return math.Sqrt(float64(slices.Max(widths[1:])))
}

// NeighbourhoodScale returns S·L·δ/√n with S from [Orbit.SpectralProduct]: how
// [Neighbourhood] scales, without its constants and logarithms. It is not a bound.
func NeighbourhoodScale(o Orbit, delta float64, s Sample) float64 {
	check(o.centre, s)
	return o.SpectralProduct(delta) * float64(len(o.centre)) * delta / math.Sqrt(float64(s.N))
}
