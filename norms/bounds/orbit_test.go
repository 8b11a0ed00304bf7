package bounds_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms/bounds"
)

func measureOrbit(t *testing.T, layers weights, rho float64) bounds.Orbit {
	t.Helper()
	o, err := bounds.MeasureOrbit(layers, rho)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestTeachersOrbit(t *testing.T) {
	// The worst point doubles one unit's row and halves the other's.
	o, s1, s2 := measureOrbit(t, teacher(), math.Ln2), 2*math.Sqrt2, math.Sqrt(8.5)
	wantNear(t, "S", o.SpectralProduct(0), s1*s2, 1e-8)
	wantNear(t, "the scale", bounds.NeighbourhoodScale(o, 0.5, sample), (s1+0.5)*(s2+0.5)/math.Sqrt(512), 1e-8)

	// The rows' norms sum to 2√2 + 2, and a grid of g points per unit leaves
	// each entry within 2·(1 − 2^(−1/g)) times the teacher's.
	worst := bounds.Network{{Rows: 2, Cols: 4, Spectral: s1}, {Rows: 1, Cols: 2, Spectral: s2}}
	want := math.Inf(1)
	for g := 1.0; g < 1e9; g *= 2 {
		shared := sample
		shared.Epsilon /= 2 * g * g
		want = min(want, bounds.Ball(worst, 0.5+(2*math.Sqrt2+2)*2*(1-math.Exp2(-1/g)), shared))
	}
	wantNear(t, "Neighbourhood", bounds.Neighbourhood(o, 0.5, math.Ln2, sample), want, 1e-6)
}

func TestOneIsolatedMinimumIsABall(t *testing.T) {
	wantNear(t, "Neighbourhood", bounds.Neighbourhood(measureOrbit(t, teacher(), 0), 0.5, 0, sample), 27.044222, 6e-7)
}

func TestColumnFactorCoversAChangeInOneColumn(t *testing.T) {
	const units, delta = 64, 0.5
	centre := weights{kernels.NewMatrix[float64](units, 3), kernels.NewMatrix[float64](1, units)}
	centre[1].Data[0] = 9
	moved := weights{kernels.NewMatrix[float64](units, 3), centre[1]}
	for j := range units {
		moved[0].Set(j, 0, delta/math.Sqrt(units))
	}
	needed := bounds.FromStart(measure(t, moved), bounds.Distances(moved, centre), sample)
	byRows := bounds.Neighbourhood(measureOrbit(t, centre, 0), delta, 0, sample)
	if byColumns := byRows * bounds.ColumnFactor([]int{3, units, 1}); !(byRows < needed && needed <= byColumns) {
		t.Errorf("the covering bound of this point is %g: that by rows is %g, and that by columns %g", needed, byRows, byColumns)
	}
}

func TestOrbitBoundsItsPoints(t *testing.T) {
	const rho, delta = 0.7, 0.3
	rng := rand.New(rand.NewPCG(1, 2))
	for _, widths := range [][]int{{3, 1}, {3, 3, 1}, {4, 2, 3, 2}, {3, 8, 6, 1}} {
		layers := make(weights, len(widths)-1)
		for l := range layers {
			layers[l] = kernels.NewMatrix[float64](widths[l+1], widths[l])
			for i := range layers[l].Data {
				layers[l].Data[i] = rng.NormFloat64()
			}
		}
		o := measureOrbit(t, layers, rho)
		product, bound := o.SpectralProduct(0), bounds.Neighbourhood(o, delta, 0, sample)
		for range 100 {
			point := measure(t, randomPoint(rng, layers, rho))
			if point.SpectralProduct() > product*(1+1e-8) || bounds.Ball(point, delta, sample) > bound*(1+1e-8) {
				t.Fatalf("%v: the point %v exceeds the orbit's S = %g or bound %g", widths, point, product, bound)
			}
		}
	}
}

// randomPoint rescales each hidden unit, often as far as the orbit goes.
func randomPoint(rng *rand.Rand, layers weights, rho float64) weights {
	point := make(weights, len(layers))
	for l, a := range layers {
		point[l] = matrix(a.Rows, append([]float64(nil), a.Data...)...)
	}
	for l := range len(point) - 1 {
		in, out := point[l], point[l+1]
		for unit := range in.Rows {
			factor := math.Exp(rho * min(max(2*rng.NormFloat64(), -1), 1))
			for j := range in.Cols {
				in.Row(unit)[j] *= factor
			}
			for i := range out.Rows {
				out.Row(i)[unit] /= factor
			}
		}
	}
	return point
}
