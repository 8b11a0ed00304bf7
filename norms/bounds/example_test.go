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
