package sgd

import (
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
	"github.com/basin/basin/sgd/internal/mlp"
)

// withRow adds a row to a table until the test ends, and returns its index.
func withRow[R any](t *testing.T, table *[]*R, row R) int {
	old := *table
	*table = append(slices.Clip(old), &row)
	t.Cleanup(func() { *table = old })
	return len(old)
}

// cosine is not 0 at 0, and its slope does not follow from its value.
var cosine = mlp.Activation{Name: "cosine", Double: mlp.Function[float64]{
	Value: func(_ asm.Path, values, inputs []float64) {
		for i, z := range inputs {
			values[i] = math.Cos(z)
		}
	},
	Slope: func(_ asm.Path, x, inputs, _ []float64) {
		for i, z := range inputs {
			x[i] *= -math.Sin(z)
		}
	},
	Curvature: func(_ asm.Path, x, inputs, _ []float64) {
		for i, z := range inputs {
			x[i] /= math.Tan(z)
		}
	},
}}

// exponential is exp(-y·f), for one output.
var exponential = mlp.LossKind{Name: "exponential", Double: mlp.Scoring[float64]{
	Slope: exponentialSlope,
	Curvature: func(b *mlp.Block[float64], tangents, _ kernels.Matrix[float64]) {
		exponentialSlope(b, nil)
		for i, y := range b.Target(0) {
			tangents.Data[i] *= -y * b.Out.Data[i]
		}
	},
}}

func exponentialSlope(b *mlp.Block[float64], terms []float64) {
	for i, y := range b.Target(0) {
		loss := math.Exp(-y * b.Out.Data[i])
		b.Out.Data[i] = -y * loss
		if terms != nil {
			terms[i] = loss
		}
	}
}

func TestANewActivationOrLossIsOneRow(t *testing.T) {
	a, l := Activation(withRow(t, &mlp.Activations, cosine)), Loss(withRow(t, &mlp.Losses, exponential))
	var named Network
	if named.Activation.UnmarshalText([]byte("cosine")) != nil || named.Loss.UnmarshalText([]byte("exponential")) != nil || named.Activation != a || named.Loss != l {
		t.Errorf("their names give %+v", named)
	}
	for _, n := range []Network{network(a, l, 3, 4, 1), biased(a, Squared, 2, 3, 4, 2), network(ReLU, l, 3, 4, 1)} {
		data, w := randomData[float64](n, 21, 1), anyWeights(n, 2)
		risk, grad := newRisk(t, n, data), make([]float64, len(w))
		near(t, "the risk", risk.Evaluate(w, grad), plainRisk(n, w, data), 1e-13)
		checkGradient(t, func(w []float64) float64 { return plainRisk(n, w, data) }, w, grad)
		checkCurvature(t, risk, w)

		e := Ensemble[float64]{Objective: risk, Rule: Gaussian{M: math.Inf(1)}, Schedule: Schedule{Rate: 1}, Steps: 1, Start: w}
		if got := kinds(t, e, asm.Best()); !slices.Equal(got, []engine.Kind{engine.Products}) {
			t.Errorf("%+v is offered to %q", n, got)
		}
		for d, x := range run(t, e, 0, 40, nil)[39].Weights {
			near(t, "a weight after one step", x, w[d]-grad[d], 1e-15)
		}
	}
}

func TestFusingAnActivationChangesNoBit(t *testing.T) {
	for a, row := range mlp.Activations {
		plain := *row
		plain.Fused, plain.Lanes = gemm.Identity, 0
		e := flagship[float32](3)
		e.N, e.Network = 37, biased(Activation(a), Bounded, 4, 5, 3, 1)
		want := run(t, e, 0, 2, nil)
		e.Network.Activation = Activation(withRow(t, &mlp.Activations, plain))
		sameOutcomes(t, row.Name, run(t, e, 0, 2, nil), want)
	}
}

// The distances to minima rely on a row's symmetry, and the command's bounds on more.
func TestActivationsAreWhatTheirUsersTakeThemFor(t *testing.T) {
	for a, row := range mlp.Activations {
		at := func(z float64) (value, slope float64) {
			inputs, values, slopes := []float64{z}, []float64{0}, []float64{1}
			row.Double.Value(asm.Best(), values, inputs)
			row.Double.Slope(asm.Best(), slopes, inputs, values)
			return values[0], slopes[0]
		}
		factor := map[mlp.Symmetry]float64{mlp.NoSymmetry: 1, mlp.Rescaling: 3, mlp.Negation: -1, mlp.Mixing: -3}[row.Symmetry]
		for z := -8.0; z <= 8; z += 0.125 {
			value, slope := at(z)
			moved, _ := at(factor * z)
			near(t, row.Name+" under its symmetry", moved, factor*value, 1e-15)
			if math.Abs(slope) > 1 || z == 0 && value != 0 {
				t.Fatalf("the bounds need σ(0) = 0 and |σ′| ≤ 1: leave %s out in the command's hasBounds", row.Name)
			}
		}
		if row.Symmetry == mlp.Rescaling && Activation(a) != ReLU {
			t.Errorf("the command applies the key rho to ReLU alone: add %s there", row.Name)
		}
	}
}
