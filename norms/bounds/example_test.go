package bounds_test

import (
	"fmt"
	"log"
	"math"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms/bounds"
)

func Example() {
	layers := []kernels.Matrix[float32]{
		{Rows: 2, Cols: 3, Stride: 3, Data: []float32{1, -1, 0, 0, 1, 1}},
		{Rows: 1, Cols: 2, Stride: 2, Data: []float32{0.5, -0.5}},
	}
	net, err := bounds.Measure(layers) // with certified spectral norms
	if err != nil {
		log.Fatal(err)
	}
	sample := bounds.Sample{N: 10000, InputNorm: 100, Lipschitz: math.Exp(-0.5), Epsilon: 0.05}
	fmt.Printf("Golowich %.3f, Bartlett %.3f\n", bounds.Golowich(net, sample), bounds.Bartlett(net, sample))
	// Output: Golowich 0.086, Bartlett 10.335
}

func ExampleLocal() {
	layers := []kernels.Matrix[float64]{
		{Rows: 2, Cols: 4, Stride: 4, Data: []float64{1, -1, 0, 0, 0, 0, 1, -1}},
		{Rows: 1, Cols: 2, Stride: 2, Data: []float64{math.Sqrt2, -math.Sqrt2}},
	}
	orbit, err := bounds.MeasureOrbit(layers, math.Ln2)
	if err != nil {
		log.Fatal(err)
	}
	sample := bounds.Sample{N: 512, InputNorm: math.Sqrt(512 * 4.0 / 3), Lipschitz: math.Exp(-0.5), Epsilon: 0.05}
	for _, delta := range []float64{0, 0.25, 0.5, 1, 1.5} {
		fmt.Printf("δ = %.2f: Rad %.3f, gap %.2f\n", delta, bounds.LocalRademacher(orbit, delta, sample), bounds.Local(orbit, delta, sample))
	}
	// Output:
	// δ = 0.00: Rad 0.000, gap 0.18
	// δ = 0.25: Rad 0.045, gap 0.27
	// δ = 0.50: Rad 0.091, gap 0.36
	// δ = 1.00: Rad 0.243, gap 0.67
	// δ = 1.50: Rad 0.446, gap 1.07
}
