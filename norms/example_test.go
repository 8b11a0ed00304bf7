package norms_test

import (
	"fmt"
	"log"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

func Example() {
	a := kernels.Matrix[float64]{Rows: 2, Cols: 2, Stride: 2, Data: []float64{
		3, 0,
		4, 5,
	}}
	estimate, err := norms.Spectral(a)
	if err != nil {
		log.Fatal(err)
	}
	upper, err := norms.SpectralUpper(a)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("spectral from %.6f to %.6f\n", estimate.Value, upper) // both are 6.708204
	fmt.Printf("Frobenius %.4f, 2,1 by columns %.4f\n", norms.Frobenius(a), norms.L21(a, norms.ByColumns()))
	// Output:
	// spectral from 6.708204 to 6.708204
	// Frobenius 7.0711, 2,1 by columns 10.0000
}

// One warm step after each update follows the norm of a changing matrix.
func ExampleSolver_Power() {
	w := kernels.Matrix[float32]{Rows: 2, Cols: 2, Stride: 2, Data: []float32{2, 0, 0, 1}}
	var solver norms.Solver[float32] // one for each weight matrix
	for step := 1; step <= 100; step++ {
		w.Data[0] += 0.01 // stands for a step of training
		estimate, err := solver.Power(w, 1)
		if err != nil {
			log.Fatal(err)
		}
		if step%50 == 0 {
			fmt.Printf("step %d: %.3f\n", step, estimate.Value)
		}
	}
	// Output:
	// step 50: 2.500
	// step 100: 3.000
}
