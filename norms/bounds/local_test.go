package bounds_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms/bounds"
)

func TestLocalAtTheTeacher(t *testing.T) {
	o, scale := measureOrbit(t, teacher(), math.Ln2), sample.Lipschitz*sample.InputNorm/512
	wantNear(t, "Rad at δ = 0", bounds.LocalRademacher(o, 0, sample), 0, 0)
	wantNear(t, "Rad at δ = 0.5", bounds.LocalRademacher(o, 0.5, sample), scale*2*(math.Sqrt2+1.0/16), 1e-12)
	// At δ = 1 an output weight can cross zero, and at δ = 4 the path norm, 4 + 4δ + δ²/4, gives less.
	past := 1 - math.Sqrt2/2
	wantNear(t, "Rad at δ = 1", bounds.LocalRademacher(o, 1, sample), scale*2*(2*math.Sqrt2*(1+past)+(1+past*past)/4), 1e-12)
	wantNear(t, "Rad at δ = 4", bounds.LocalRademacher(o, 4, sample), scale*2*(4+16+4), 1e-12)
	for delta, want := range map[float64]float64{0: 0.18, 0.25: 0.27, 0.5: 0.36, 1: 0.67, 1.5: 1.07} {
		wantNear(t, "the gap in docs/bounds.md", bounds.Local(o, delta, sample), want, 0.005)
	}
}

// With one example and a loss of slope 1, Rad is half the range of f(x) over B. Here the bound is nearly attained.
func TestLocalIsTightForOneUnitAndOneExample(t *testing.T) {
	const delta = 0.01
	o := measureOrbit(t, weights{matrix(1, 3), matrix(1, 2)}, math.Ln2)
	highest, lowest := (1+delta)*6, (1-delta)*6
	wantNear(t, "Rad", bounds.LocalRademacher(o, delta, bounds.Sample{N: 1, InputNorm: 1, Lipschitz: 1, Epsilon: 0.5}), (highest-lowest)/2, delta*delta)
}

// The expectation over the signs is exact, and the supremum is over many points at the edge of B.
func TestLocalIsAboveTheComplexityOfPointsInTheBall(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	random := func(rows, cols int, size float64) kernels.Matrix[float64] {
		m := kernels.NewMatrix[float64](rows, cols)
		for i := range m.Data {
			m.Data[i] = size * rng.NormFloat64()
		}
		return m
	}
	closest := 0.0
	for trial := range 48 {
		n, inputs, units := 1+trial%4, 1+rng.IntN(2), 1+rng.IntN(3)
		x, rho, delta := random(n, inputs, 1), rng.Float64(), math.Exp(1.5*rng.NormFloat64())
		centre := weights{random(units, inputs, math.Exp(rng.NormFloat64())), random(1, units, math.Exp(rng.NormFloat64()))}
		suprema := slices.Repeat([]float64{math.Inf(-1)}, 1<<n)
		for range 300 {
			point, share := randomPoint(rng, centre, rho), min(max(2*rng.Float64()-0.5, 0), 1)
			for l, size := range []float64{share * delta, (1 - share) * delta} {
				move := random(point[l].Rows, point[l].Cols, 1).Data
				floats.AddScaled(point[l].Data, size/floats.Norm(move, 2), move)
			}
			for signs := range suprema {
				suprema[signs] = max(suprema[signs], signedSum(point, x, signs))
			}
		}
		found := floats.Sum(suprema) / float64(len(suprema)*n)
		s := bounds.Sample{N: n, InputNorm: floats.Norm(x.Data, 2), Lipschitz: 1, Epsilon: 0.5}
		closest = max(closest, found/bounds.LocalRademacher(measureOrbit(t, centre, rho), delta, s))
	}
	if closest > 1 || closest < 0.7 {
		t.Errorf("the complexity found is at most %g of the bound; it should come near 1 and not pass it", closest)
	}
}

// signedSum adds f(x) for the rows of x whose bit is set in signs, and subtracts it for the others.
func signedSum(layers weights, x kernels.Matrix[float64], signs int) (sum float64) {
	for i := range x.Rows {
		for j, out := range layers[1].Data {
			sum += float64(signs>>i&1*2-1) * out * max(floats.Dot(layers[0].Row(j), x.Row(i)), 0)
		}
	}
	return sum
}
