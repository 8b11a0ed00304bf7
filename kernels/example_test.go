package kernels_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/basin/basin/kernels"
)

func Example() {
	x := kernels.NewMatrix[float32](64, 784)  // 64 examples
	w := kernels.NewMatrix[float32](256, 784) // 256 units
	y := kernels.NewMatrix[float32](64, 256)
	bias := make([]float32, 256)

	kernels.Uniform(x.Data, kernels.Stream{Seed: 1, ID: 0}, 0)
	kernels.Normal(w.Data, kernels.Stream{Seed: 1, ID: 1}, 0)
	kernels.LinearReLU(y, x, w, bias) // y = relu(x·wᵀ + bias)

	fmt.Println(y.Row(0)[:4]) // the same bits on every machine
	// Output: [19.257576 0 16.57978 0]
}

func ExampleLinearReLU() {
	x := kernels.MatrixOf(2, 3, []float32{1, 2, 3, 4, 5, 6})
	w := kernels.MatrixOf(2, 3, []float32{1, 0, -1, 0, 1, 1})
	y := kernels.NewMatrix[float32](2, 2)
	kernels.LinearReLU(y, x, w, []float32{1, -4})
	fmt.Println(y.Row(0), y.Row(1))
	// Output: [0 1] [0 7]
}

func ExamplePack() {
	w := kernels.MatrixOf(2, 2, []float32{1, 1, 1, -1})
	layer := kernels.Pack(w, nil)

	x, y := kernels.NewMatrix[float32](1, 2), kernels.NewMatrix[float32](1, 2)
	for _, request := range [][]float32{{3, 1}, {1, 3}} {
		copy(x.Row(0), request)
		layer.LinearReLU(y, x)
		fmt.Println(y.Row(0))
	}
	// Output:
	// [4 2]
	// [4 0]
}

func ExamplePackInt8() {
	w := kernels.MatrixOf(2, 2, []float32{1, 1, 1, -1})
	x := kernels.MatrixOf(1, 2, []float32{3, 1})
	y := kernels.NewMatrix[float32](1, 2)

	layer := kernels.PackInt8(w, nil) // or kernels.PackBFloat16, or kernels.Pack
	layer.Linear(y, x)
	fmt.Printf("%.3f\n", y.Row(0)) // the 1 of x has become 42/127 of 3
	// Output: [3.992 2.008]
}

func ExampleGemm() {
	a := kernels.Matrix[float64]{Rows: 3, Cols: 2, Stride: 2, Data: []float64{1, 2, 3, 4, 5, 6}}
	gram := kernels.NewMatrix[float64](2, 2)
	kernels.Gemm(kernels.Trans, kernels.NoTrans, 1, a, a, 0, gram, kernels.Threads(1))
	fmt.Println(gram.Data)
	// Output: [35 44 44 56]
}

// A network with one hidden layer learns |x| by gradient descent. The output is
// the same on every machine.
func Example_training() {
	const batch, hidden, rate = 16, 8, 0.01
	matrix := kernels.NewMatrix[float32]
	x, h, y := matrix(batch, 1), matrix(batch, hidden), matrix(batch, 1)
	w1, w2, dh := matrix(hidden, 1), matrix(1, hidden), matrix(batch, hidden)
	dw1, dw2 := matrix(hidden, 1), matrix(1, hidden)
	kernels.AddNormal(w1.Data, 0.5, kernels.Stream{Seed: 1, ID: 1}, 0)
	kernels.AddNormal(w2.Data, 0.5, kernels.Stream{Seed: 1, ID: 2}, 0)

	for step := range 41 {
		kernels.Normal(x.Data, kernels.Stream{Seed: 1}, uint64(step*batch))
		kernels.LinearReLU(h, x, w1, nil)
		kernels.Linear(y, h, w2, nil)

		var worst float32
		for i, v := range x.Data {
			y.Data[i] -= max(v, -v) // y becomes the gradient of half the squared error
			worst = max(worst, y.Data[i], -y.Data[i])
		}
		kernels.WeightGrad(dw2, nil, y, h)
		kernels.InputGradReLU(dh, y, w2, h)
		kernels.WeightGrad(dw1, nil, dh, x)
		for i := range hidden {
			// The conversions keep the compiler from fusing, which only some do.
			w1.Data[i] -= float32(rate * dw1.Data[i])
			w2.Data[i] -= float32(rate * dw2.Data[i])
		}
		if step%20 == 0 {
			fmt.Printf("step %d: largest error %.4f\n", step, worst)
		}
	}
	// Output:
	// step 0: largest error 1.7963
	// step 20: largest error 0.0089
	// step 40: largest error 0.0001
}

func ExampleNormal() {
	s := kernels.Stream{Seed: 42, ID: 7}
	all, later := make([]float32, 4), make([]float32, 2)
	kernels.Normal(all, s, 0)
	kernels.Normal(later, s, 2)
	fmt.Println(all)
	fmt.Println(later)
	// Output:
	// [-1.0651509 0.65845007 0.81752527 -1.1328651]
	// [0.81752527 -1.1328651]
}

func ExampleIntegers() {
	batch := make([]int, 6)
	kernels.Integers(batch, 1000, kernels.Stream{Seed: 42, ID: 7}, 0)
	fmt.Println(batch)
	// Output:
	// [812 215 895 418 153 798]
}

func ExampleNewSource() {
	random := rand.New(kernels.NewSource(kernels.Stream{Seed: 42, ID: 7}))
	fmt.Println(random.Perm(6))
	// Output:
	// [4 1 0 2 5 3]
}

func ExampleSoftmax() {
	tokens := func(data ...float32) kernels.Matrix[float32] { return kernels.MatrixOf(2, 4, data) }
	q, k, v := tokens(1, 0, 0, 1, 0, 1, 1, 0), tokens(1, 1, 0, 0, 0, 0, 1, 1), tokens(1, 2, 3, 4, 5, 6, 7, 8)
	scores, y := kernels.NewMatrix[float32](2, 2), kernels.NewMatrix[float32](2, 4)

	kernels.Gemm(kernels.NoTrans, kernels.Trans, 0.5, q, k, 0, scores) // q·kᵀ/√4
	scores.Set(0, 1, float32(math.Inf(-1)))                            // token 0 may not see token 1
	kernels.Softmax(scores, scores)
	kernels.Gemm(kernels.NoTrans, kernels.NoTrans, 1, scores, v, 0, y)

	fmt.Println(y.Row(0), y.Row(1))
	// Output: [1 2 3 4] [3 4 5 6]
}

// Token 0 sees only itself. For token 1, the earlier key has turned away, and gets the smaller share.
func ExampleAttention() {
	tokens := func(data ...float32) kernels.Matrix[float32] { return kernels.MatrixOf(2, 2, data) }
	q, k, v := tokens(1, 0, 1, 0), tokens(1, 0, 1, 0), tokens(1, 0, 0, 1)
	y, frequencies := kernels.NewMatrix[float32](2, 2), []float64{math.Pi / 2}

	kernels.Rotary(q, q, frequencies, 0)
	kernels.Rotary(k, k, frequencies, 0)
	kernels.Attention(y, q, k, v, kernels.Heads{Queries: 1, Keys: 1, Causal: true})

	fmt.Printf("%.2f %.2f\n", y.Row(0), y.Row(1))
	// Output: [1.00 0.00] [0.33 0.67]
}

// Adam finds the minimum of |w - (3, -1)|²/2.
func ExampleAdamStep() {
	w, grad := make([]float32, 2), make([]float32, 2)
	gradientAt := func(grad, w []float32) { grad[0], grad[1] = w[0]-3, w[1]+1 }

	adam := kernels.Adam{Rate: 0.1, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}
	m, v := make([]float32, len(w)), make([]float32, len(w)) // they start as zeros
	for step := 1; step <= 200; step++ {                     // steps count from 1
		gradientAt(grad, w)
		kernels.AdamStep(w, m, v, grad, adam, step)
	}
	fmt.Printf("%.3f\n", w)
	// Output: [3.000 -1.000]
}

// An option changes how a call runs, and never its result.
func ExampleMaxISA() {
	x, w := kernels.NewMatrix[float32](8, 300), kernels.NewMatrix[float32](20, 300)
	kernels.Normal(x.Data, kernels.Stream{ID: 0}, 0)
	kernels.Normal(w.Data, kernels.Stream{ID: 1}, 0)
	fast, plain := kernels.NewMatrix[float32](8, 20), kernels.NewMatrix[float32](8, 20)

	kernels.Linear(fast, x, w, nil)
	kernels.Linear(plain, x, w, nil, kernels.MaxISA(kernels.Generic), kernels.Threads(1))
	fmt.Println(slices.Equal(fast.Data, plain.Data))
	// Output: true
}
