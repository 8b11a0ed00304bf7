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

// normalize sets unit to w/σ, where σ is w's spectral norm after some steps of power iteration.
func normalize(unit, w kernels.Matrix[float64], solver *norms.Solver[float64], steps int) (sigma float64, err error) {
	estimate, err := solver.Power(w, steps)
	kernels.Scale(unit.Data, 1/estimate.Value, w.Data)
	return estimate.Value, err
}

// normalizeGrad turns G, the gradient at unit, into that at w: (G − ⟨G, unit⟩·u·vᵀ)/σ.
func normalizeGrad(grad, unit kernels.Matrix[float64], solver *norms.Solver[float64], sigma float64) {
	u, v := solver.Vectors()
	along := kernels.Dot(grad.Data, unit.Data)
	column, row := kernels.MatrixOf(len(u), 1, u), kernels.MatrixOf(1, len(v), v)
	kernels.Gemm(kernels.NoTrans, kernels.NoTrans, -along/sigma, column, row, 1/sigma, grad)
}

// fitLoss is half the mean squared distance of x·wᵀ from the targets. It sets grad to its gradient at w.
func fitLoss(grad, w, x, targets kernels.Matrix[float64]) float64 {
	errors := kernels.NewMatrix[float64](x.Rows, w.Rows)
	kernels.Linear(errors, x, w, nil)
	kernels.AddScaled(errors.Data, -1, targets.Data)
	kernels.Gemm(kernels.Trans, kernels.NoTrans, 1/float64(x.Rows), errors, x, 0, grad)
	return kernels.Dot(errors.Data, errors.Data) / float64(2*x.Rows)
}

func randomMatrix(rows, cols int, seed uint64) kernels.Matrix[float64] {
	a := kernels.NewMatrix[float64](rows, cols)
	kernels.Normal(a.Data, kernels.Stream{Seed: seed}, 0)
	return a
}

// A layer learns under spectral normalization: it applies w/σ, and so stretches no input.
// Its teacher has the norm 1 too.
func Example_spectralNormalization() {
	const examples, inputs, outputs, rate = 200, 12, 5, 2
	x := randomMatrix(examples, inputs, 1)
	teacher, w := randomMatrix(outputs, inputs, 2), randomMatrix(outputs, inputs, 3)
	if _, err := norms.Rescale(teacher, 1); err != nil {
		log.Fatal(err)
	}
	targets := kernels.NewMatrix[float64](examples, outputs)
	kernels.Linear(targets, x, teacher, nil)

	unit, grad := kernels.NewMatrix[float64](outputs, inputs), kernels.NewMatrix[float64](outputs, inputs)
	var solver norms.Solver[float64]
	for step := range 201 {
		sigma, err := normalize(unit, w, &solver, 1)
		if err != nil {
			log.Fatal(err)
		}
		loss := fitLoss(grad, unit, x, targets)
		normalizeGrad(grad, unit, &solver, sigma)
		kernels.AddScaled(w.Data, -rate, grad.Data)
		if step%100 == 0 {
			exact, _ := norms.Spectral(unit)
			fmt.Printf("step %d: loss %.4f, norm %.4f\n", step, loss, exact.Value)
		}
	}
	// Output:
	// step 0: loss 2.9892, norm 1.2039
	// step 100: loss 0.0003, norm 1.0000
	// step 200: loss 0.0000, norm 1.0000
}

func ExampleSpectralBatch() {
	weights := kernels.MatrixOf(4, 2, []float32{3, 0, 4, 5, 1, 0, 0, 2})
	heads := []kernels.Matrix[float32]{weights.Slice(0, 2, 0, 2), weights.Slice(2, 4, 0, 2)}
	values := make([]float64, len(heads))
	if err := norms.SpectralBatch(values, heads); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f\n", values)
	// Output: [6.7082 2.0000]
}
