package gonumblas_test

import (
	"fmt"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/kernels/gonumblas"
)

func Example() {
	defer blas64.Use(blas64.Implementation()) // a program need not put them back
	defer blas32.Use(blas32.Implementation())
	blas64.Use(gonumblas.Implementation{})
	blas32.Use(gonumblas.Implementation{}) // for float32

	a := mat.NewDense(2, 2, []float64{1, 2, 3, 4})
	var square mat.Dense
	square.Mul(a, a)
	fmt.Println(square.RawMatrix().Data)
	// Output: [7 10 15 22]
}

func ExampleFromDense() {
	x, w := mat.NewDense(1, 2, []float64{1, 2}), mat.NewDense(2, 2, []float64{1, 1, 1, -1})
	y := kernels.NewMatrix[float64](1, 2)
	kernels.LinearReLU(y, gonumblas.FromDense(x), gonumblas.FromDense(w), nil)
	fmt.Println(mat.Formatted(gonumblas.ToDense(y)))
	// Output: [3  0]
}
