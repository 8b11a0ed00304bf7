package sgd

import (
	"math"
	"testing"

	"github.com/basin/basin/kernels"
)

func TestExampleLossesFollowTheFormulas(t *testing.T) {
	const rows = 2500 // several blocks, and a part of one
	outputs := kernels.NewMatrix[float32](rows, 3).Slice(0, rows, 0, 2)
	y, classes := kernels.NewMatrix[float32](rows, 2), kernels.NewMatrix[float32](rows, 1)
	kernels.Normal(outputs.Data, kernels.Stream{Seed: 1}, 0)
	kernels.Normal(y.Data, kernels.Stream{Seed: 2}, 0)
	for i := range rows {
		classes.Data[i] = float32(i % 3 % 2)
	}
	squared, bounded := ExampleLosses(Squared, outputs, y), ExampleLosses(Bounded, outputs, y)
	entropies := ExampleLosses(CrossEntropy, outputs, classes)
	for i := range rows {
		f := []float64{float64(outputs.At(i, 0)), float64(outputs.At(i, 1))}
		half := math.Pow(math.Hypot(f[0]-float64(y.At(i, 0)), f[1]-float64(y.At(i, 1))), 2) / 2
		entropy := math.Log(math.Exp(f[0])+math.Exp(f[1])) - f[i%3%2]
		pairs := [][2]float64{{squared[i], half}, {bounded[i], 1 - math.Exp(-half)}, {entropies[i], entropy}}
		for _, pair := range pairs {
			if !(math.Abs(pair[0]-pair[1]) < 1e-12) {
				t.Fatalf("row %d has the loss %v, want %v", i, pair[0], pair[1])
			}
		}
	}
	classes.Data[7] = 2
	for name, wrong := range map[string]func(){
		"a third class":      func() { ExampleLosses(CrossEntropy, outputs, classes) },
		"two columns":        func() { ExampleLosses(CrossEntropy, outputs, y) },
		"a hinge on no sign": func() { ExampleLosses(Hinge, outputs, kernels.NewMatrix[float32](y.Rows, 2)) },
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%s was accepted", name)
				}
			}()
			wrong()
		}()
	}
}
