package stagnation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// An awkward case is a random network of 1 to 6 hidden layers, with a centre whose units
// are hard to tell apart, and a point on its orbit.
type awkward[T kernels.Float] struct {
	network       sgd.Network
	geometry      Geometry
	centre, point []T
}

func newAwkward[T kernels.Float](seed uint64, mostRho float64) (c awkward[T]) {
	random := rand.New(rand.NewPCG(seed, 7))
	n := sgd.Network{Widths: []int{1 + random.IntN(4)}, Bias: random.IntN(3) == 0}
	if random.IntN(3) == 0 {
		n.Activation = sgd.Tanh
	}
	widest := []int{2, 3, 6, 9}[random.IntN(4)]
	for range 1 + seed%6 {
		n.Widths = append(n.Widths, max(1+random.IntN(widest), 1+random.IntN(widest)))
	}
	n.Widths = append(n.Widths, 1+random.IntN(2))
	c.network, c.centre = n, randomWeights[T](n, seed)
	c.geometry = Geometry{[]float64{0, DefaultRho, DefaultRho, 1, 3, largestRho}[random.IntN(6)], random.IntN(4) == 0}
	c.geometry.Rho = min(c.geometry.Rho, mostRho)
	if random.IntN(5) == 0 {
		for d := range c.centre {
			c.centre[d] = T(random.IntN(5) - 2)
		}
	}
	share := []float64{0, 0.2, 0.5, 1}[random.IntN(4)]
	layers := sgd.Layers(n, c.centre)
	for l, in := range layers[:len(layers)-1] {
		kind := random.IntN(8)
		for j := range in.Rows {
			if random.Float64() < share {
				confuse(in, layers[l+1], j, kind, random)
			}
		}
	}
	c.point = disguise(n, c.centre, c.geometry.Rho, random)
	return c
}

// confuse makes unit j like an earlier one, or cuts it off.
func confuse[T kernels.Float](in, out kernels.Matrix[T], j, kind int, random *rand.Rand) {
	if kind >= 6 {
		kind = random.IntN(6)
	}
	other, multiple := random.IntN(max(j, 1)), T(random.NormFloat64())
	for k, x := range in.Row(other) {
		in.Row(j)[k] = []T{x, 0, x * multiple, x, 2 * x, in.At(j, k)}[kind]
	}
	for i := range out.Rows {
		own, x := out.At(i, j), out.At(i, other)
		out.Row(i)[j] = []T{own, own, own, x, x / 2, 0}[kind]
	}
}

func (c awkward[T]) String() string { return fmt.Sprintf("%+v, %+v", c.network, c.geometry) }

func TestPointsOnAnOrbitAreAtNoDistance(t *testing.T) {
	t.Run("float32", testPointsOnAnOrbit[float32])
	t.Run("float64", testPointsOnAnOrbit[float64])
}

func testPointsOnAnOrbit[T kernels.Float](t *testing.T) {
	seeds := []uint64{3677, 5212, 6179, 8051, 16065} // these have layers of rank 1, and need many guesses
	for seed := range uint64(replicas(600)) {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		c := newAwkward[T](seed, largestRho)
		m := newMinima(t, c.network, c.geometry, randomWeights[T](c.network, seed+1), c.centre)
		rounding := 64 * unitRoundoff[T]() * float64(sumOfSizes(c.point))
		near(t, fmt.Sprint("seed ", seed, ": the distance in ", c), m.Distance(c.point), 0, rounding)
	}
}

func TestAnOwnMinimumKeepsItsOrderAndFindsItsScales(t *testing.T) {
	n := network(sgd.ReLU, 3, 3, 3, 3, 1)
	for seed := range uint64(replicas(100)) {
		random := rand.New(rand.NewPCG(seed, 8))
		centre, u := randomWeights[float64](n, seed), make([]float64, hiddenUnits(n))
		for i := range u {
			u[i] = 6*random.Float64() - 3
		}
		w, m := slices.Clone(centre), newOrbit(n, Geometry{Rho: 3}, centre)
		rescale(n, w, u)
		near(t, "the distance", m.Distance(w), 0, 1e-10)
		layers := sgd.Layers(n, w)
		for k := range 3 {
			layers[0].Row(0)[k], layers[0].Row(1)[k] = layers[0].At(1, k), layers[0].At(0, k)
			layers[1].Row(k)[0], layers[1].Row(k)[1] = layers[1].At(k, 1), layers[1].At(k, 0)
		}
		if got := m.Distance(w); got < 1e-3 {
			t.Errorf("with two units swapped, the distance is %v", got)
		}
	}
}

// A point that was moved off an orbit is no further from it than it was moved. Off the
// orbit the search is not exhaustive, so it may miss now and then.
func TestPointsNearAnOrbitAreNear(t *testing.T) {
	trials, misses := replicas(400), 0
	for seed := range uint64(trials) {
		c := newAwkward[float64](seed, 1)
		n, columns := c.network, c.geometry.Columns
		w := jitter(c.point, []float64{1e-9, 1e-6, 1e-4, 1e-3, 1e-2}[seed%5], seed)
		nearest := make([]float64, len(w))
		distance := newMinima(t, n, c.geometry, c.centre).Project(nearest, w)
		rounding := 1e-14 * floats.Norm(w, 1)
		near(t, fmt.Sprint("the projection's length in ", c), plainNorm(n, columns, w, nearest), distance, rounding)
		if distance > 1.1*plainNorm(n, columns, w, c.point) {
			misses++
		}
	}
	if misses > trials/20 {
		t.Errorf("%d of %d distances are longer than the move", misses, trials)
	}
}

func TestBoundsHoldWhereTheMatcherMispairs(t *testing.T) {
	for seed := range uint64(replicas(200)) {
		c := newAwkward[float32](seed, largestRho)
		m := newMinima(t, c.network, c.geometry, c.centre)
		r, _ := newMetric(Set[float32](m), len(c.point), asm.Best(), notCancelled)
		var lower, upper [1]float64
		r.expect(column(c.point))
		r.bracket(lower[:], upper[:], column(c.point), true)
		if distance := m.Distance(c.point); distance < lower[0] || distance > upper[0] {
			t.Errorf("%v: %v is not between %v and %v", c, distance, lower, upper)
		}
	}
}
