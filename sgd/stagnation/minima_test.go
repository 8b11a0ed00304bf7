package stagnation

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

func TestDistanceOfFixedWeights(t *testing.T) {
	t.Run("float32", testDistanceOfFixedWeights[float32])
	t.Run("float64", testDistanceOfFixedWeights[float64])
}

func testDistanceOfFixedWeights[T kernels.Float](t *testing.T) {
	teacher := sgd.Pair[T](2, 0.3)
	w, swapped := []T{.9, -1.1, .1, 0, .2, 0, 1.2, -.8, 1.5, -1.2}, []T{.2, 0, 1.2, -.8, .9, -1.1, .1, 0, -1.2, 1.5}
	for columns, want := range map[bool]float64{false: .619799, true: .842515} {
		m := newMinima(t, teacher.Network, Geometry{DefaultRho, columns}, teacher.Weights)
		near(t, fmt.Sprint("the distance, by columns ", columns), m.Distance(w), want, 1e-6)
		near(t, "the distance with the units swapped", m.Distance(swapped), want, 1e-6)
		near(t, "the teacher's distance", m.Distance(teacher.Weights), 0, 0)
	}
}

// plainNorm is the L,2,1 norm of a - b.
func plainNorm(n sgd.Network, columns bool, a, b []float64) (sum float64) {
	for _, layer := range sgd.Layers(n, floats.SubTo(make([]float64, len(a)), a, b)) {
		squares := make([]float64, max(layer.Rows, layer.Cols))
		for i, x := range layer.Data {
			squares[map[bool]int{false: i / layer.Cols, true: i % layer.Cols}[columns]] += x * x
		}
		for _, square := range squares {
			sum += math.Sqrt(square)
		}
	}
	return sum
}

// disguise returns other weights of the same function: permuted, and rescaled
// by up to e^rho or negated.
func disguise[T kernels.Float](n sgd.Network, w []T, rho float64, random *rand.Rand) []T {
	w = slices.Clone(w)
	layers := sgd.Layers(n, w)
	for l, in := range layers[:len(layers)-1] {
		out := layers[l+1]
		for j := range in.Rows {
			other, factor := j+random.IntN(in.Rows-j), T(math.Exp(rho*(2*random.Float64()-1)))
			if n.Activation == sgd.Tanh {
				factor = T(1 - 2*random.IntN(2))
			}
			for k := range in.Cols {
				in.Row(other)[k], in.Row(j)[k] = in.At(j, k), in.At(other, k)*factor
			}
			for i := range out.Rows {
				out.Row(i)[other], out.Row(i)[j] = out.At(i, j), out.At(i, other)/factor
			}
		}
	}
	return w
}

func jitter[T kernels.Float](w []T, size T, seed uint64) []T {
	w = slices.Clone(w)
	kernels.AddNormal(w, size, kernels.Stream{Seed: seed, ID: 1}, 0)
	return w
}

// shapes has networks whose symmetries are enumerated, and others that are matched.
var shapes = []sgd.Network{
	network(sgd.ReLU, 3, 1), network(sgd.ReLU, 4, 2, 1), network(sgd.ReLU, 5, 4, 2), network(sgd.ReLU, 6, 7, 1),
	network(sgd.ReLU, 4, 3, 2, 1), network(sgd.ReLU, 5, 6, 5, 1), network(sgd.ReLU, 3, 2, 2, 2, 1),
	network(sgd.Tanh, 3, 3, 1), network(sgd.Tanh, 4, 2, 2, 1), network(sgd.Tanh, 5, 6, 5, 2),
	biased(sgd.ReLU, 4, 2, 1), biased(sgd.ReLU, 3, 1, 1), biased(sgd.ReLU, 4, 3, 2, 3), biased(sgd.ReLU, 5, 6, 5, 1),
	biased(sgd.Tanh, 3, 3, 1), biased(sgd.Tanh, 5, 6, 5, 2),
}

func TestEverySymmetryOfACentreIsAMinimum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range shapes {
		centre := randomWeights[float64](n, 1)
		m := newMinima(t, n, Geometry{Rho: DefaultRho}, randomWeights[float64](n, 2), centre)
		for range replicas(100) / 10 {
			near(t, fmt.Sprint("the distance in ", n), m.Distance(disguise(n, centre, DefaultRho, random)), 0, 1e-13)
		}
	}
}

func TestProjectionIsOnTheOrbitAndAtTheDistance(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for i, n := range shapes {
		centre, columns := randomWeights[float64](n, 1), i%2 == 1
		m := newMinima(t, n, Geometry{DefaultRho, columns}, centre)
		x := kernels.Matrix[float64]{Rows: 3, Cols: n.Widths[0], Stride: n.Widths[0], Data: asmtest.Random[float64](1, 3*n.Widths[0])}
		for _, size := range []float64{0.05, 1} {
			w := jitter(disguise(n, centre, 1, random), size, 3)
			nearest := slices.Clone(w)
			distance := m.Project(nearest, nearest)
			near(t, fmt.Sprint("the distance in ", n), m.Distance(w), distance, 0)
			near(t, fmt.Sprint("the length of the projection in ", n), plainNorm(n, columns, w, nearest), distance, 1e-12)
			if got, want := sgd.Predict(n, nearest, x).Data, sgd.Predict(n, centre, x).Data; !floats.EqualApprox(got, want, 1e-12) {
				t.Errorf("%v: the projection predicts %v, and the centre %v", n, got, want)
			}
		}
	}
}

func hiddenUnits(n sgd.Network) (units int) {
	for _, width := range n.Widths[1 : len(n.Widths)-1] {
		units += width
	}
	return units
}

// slowDistance minimises over the rescalings of one centre by random search with
// shrinking steps.
func slowDistance(n sgd.Network, columns bool, w, centre []float64) float64 {
	random := rand.New(rand.NewPCG(5, 5))
	best, least := make([]float64, hiddenUnits(n)), math.Inf(1)
	for step := 0.5; step > 1e-6; step *= 0.995 {
		u, scaled := slices.Clone(best), slices.Clone(centre)
		for i := range u {
			u[i] = max(-DefaultRho, min(u[i]+step*random.NormFloat64()*float64(random.IntN(2)), DefaultRho))
		}
		rescale(n, scaled, u)
		if distance := plainNorm(n, columns, w, scaled); distance < least {
			best, least = u, distance
		}
	}
	return least
}

func TestDistanceIsCloseToTheTrueMinimum(t *testing.T) {
	if testing.Short() {
		t.Skip("the other minimiser is slow")
	}
	for _, c := range []struct {
		n         sgd.Network
		columns   bool
		tolerance float64
	}{
		{network(sgd.ReLU, 4, 2, 1), false, 1e-4}, {network(sgd.ReLU, 6, 5, 1), false, 1e-4},
		{network(sgd.ReLU, 4, 3, 2), true, 1e-3}, {network(sgd.ReLU, 4, 3, 2, 1), false, 1e-2},
		{biased(sgd.ReLU, 4, 2, 1), false, 1e-4}, {biased(sgd.ReLU, 4, 3, 2), true, 1e-3}, {biased(sgd.ReLU, 4, 3, 2, 1), false, 1e-2},
	} {
		worst := 0.0
		for seed := range uint64(replicas(10)) {
			centre := randomWeights[float64](c.n, seed)
			w := slices.Clone(centre)
			rescale(c.n, w, asmtest.Random[float64](seed, hiddenUnits(c.n)))
			w = jitter(w, 0.1, seed)
			got := newMinima(t, c.n, Geometry{DefaultRho, c.columns}, centre).Distance(w)
			worst = max(worst, got/slowDistance(c.n, c.columns, w, centre)-1)
		}
		t.Logf("%v, by columns %v: too large by %.2g at worst", c.n.Widths, c.columns, worst)
		near(t, fmt.Sprint("the excess in ", c.n), worst, 0, c.tolerance)
	}
}

func TestRhoLimitsTheOrbit(t *testing.T) {
	n := network(sgd.ReLU, 1, 1, 1)
	for rho, want := range map[float64]float64{0: 3.75, DefaultRho: 2.25, 2 * DefaultRho: 0} {
		m := newMinima(t, n, Geometry{Rho: rho}, []float64{1, 1})
		near(t, fmt.Sprint("the distance with rho ", rho), m.Distance([]float64{4, 0.25}), want, 1e-12)
	}
}

func TestWeightsThatAreNotFiniteAreInfinitelyFar(t *testing.T) {
	for _, n := range shapes {
		m := newMinima(t, n, Geometry{Rho: DefaultRho}, randomWeights[float32](n, 1))
		for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
			w := randomWeights[float32](n, 2)
			w[1] = float32(bad)
			if got := m.Distance(w); !math.IsInf(got, 1) {
				t.Errorf("%v with %v: the distance is %v", n, bad, got)
			}
		}
	}
}

func TestLogCount(t *testing.T) {
	for count, n := range map[float64]sgd.Network{
		2: network(sgd.ReLU, 3, 1), 2 * 720 * 2: network(sgd.ReLU, 3, 6, 2, 1), 2 * 6 * 8: network(sgd.Tanh, 2, 3, 1),
		2 * 2 * 4: biased(sgd.Tanh, 2, 2, 1),
	} {
		m := newMinima(t, n, Geometry{}, randomWeights[float64](n, 1), randomWeights[float64](n, 2))
		near(t, fmt.Sprint("the count of ", n), math.Exp(m.LogCount()), count, 1e-9)
	}
}

func TestAssignmentIsOptimal(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	a := newAssignment(6, notCancelled)
	for trial := range 120 {
		n := 1 + trial%6
		cost := kernels.NewMatrix[float64](n, n)
		for i := range n * n {
			cost.Data[i] = float64(random.IntN(2 + trial)) // many ties at first
		}
		total := func(columns []int) (sum float64) {
			for i, j := range columns {
				sum += cost.At(i, j)
			}
			return sum
		}
		got := make([]int, n)
		a.solve(got, storedCosts(cost))
		all := combin.Permutations(n, n)
		valid := slices.ContainsFunc(all, func(p []int) bool { return slices.Equal(p, got) })
		if !valid || slices.ContainsFunc(all, func(p []int) bool { return total(p) < total(got) }) {
			t.Fatalf("%v is not the best assignment for %v", got, cost.Data)
		}
	}
}

type storedCosts kernels.Matrix[float64]

func (c storedCosts) costRow(i int) []float64 { return kernels.Matrix[float64](c).Row(i) }

// The shortcuts are sound only if the bounds hold for what the solver returns,
// rounding and all, and if skipping candidates changes nothing.
func TestBoundsBracketTheDistance(t *testing.T) {
	asmtest.EachKernel(t, testBoundsBracketTheDistance[float32], testBoundsBracketTheDistance[float64])
}

func testBoundsBracketTheDistance[T kernels.Float](t *testing.T, path asm.Path) {
	count, networks := 19, shapes
	if testing.Short() {
		count, networks = 3, shapes[1:4]
	}
	random := rand.New(rand.NewPCG(4, 4))
	for i, n := range networks {
		centre := randomWeights[T](n, 1)
		m := newMinima(t, n, Geometry{DefaultRho, i%3 == 2}, centre)
		points, all := newBatch[T](n.Dim(), count), make([][]T, count)
		for p := range all {
			all[p] = jitter(disguise(n, centre, float64(p%3)/2, random), []T{0, 1e-7, 1e-3, 0.1, 10}[p%5], uint64(p))
			points.setColumn(p, column(all[p]), 0, n.Dim())
		}
		r, _ := newMetric(Set[T](m), n.Dim(), path, notCancelled)
		lower, upper, distance := make([]float64, count), make([]float64, count), make([]float64, count)
		r.expect(points.columns(0, 2))
		r.bracket(lower, upper, points, true)
		r.measure(distance, points)
		for p, w := range all {
			if want := everyCandidate(m, w); distance[p] != want || !(lower[p] <= want && want <= upper[p]) {
				t.Errorf("%v, point %d: %v, between %v and %v; want %v", n, p, distance[p], lower[p], upper[p], want)
			}
		}
	}
}

func everyCandidate[T kernels.Float](m *Minima[T], w []T) float64 {
	s := newSearcher(m, asm.Best(), 1, notCancelled)
	s.reset(1)
	for c := range m.candidates {
		s.points.setColumn(0, column(w), 0, len(w))
		s.centres.setColumn(0, s.candidate(c, column(w)), 0, len(w))
		s.queue = append(s.queue, pair{0, c})
		s.flush(false)
	}
	if s.review != nil {
		s.reconsider(column(w), 0)
	}
	return float64(s.best[0])
}

// rescale moves w along its ReLU orbit: hidden unit j's incoming row is multiplied
// by e^u[j], and its outgoing column by e^-u[j].
func rescale(n sgd.Network, w, u []float64) {
	layers := sgd.Layers(n, w)
	for l, in := range layers[:len(layers)-1] {
		for j := range in.Rows {
			floats.Scale(math.Exp(u[j]), in.Row(j))
			for i := range layers[l+1].Rows {
				layers[l+1].Row(i)[j] *= math.Exp(-u[j])
			}
		}
		u = u[in.Rows:]
	}
}
