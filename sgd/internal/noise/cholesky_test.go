package noise

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

// A covariance estimated from fewer points than dimensions is singular, and its
// scales may be far apart.
func TestSquareRootOfASingularCovariance(t *testing.T) {
	const n = 12
	points := mat.NewDense(5, n, asmtest.Random[float64](1, 5*n))
	points.Apply(func(_, j int, x float64) float64 { return x * math.Pow(10, float64(j-6)) }, points)
	var g, back mat.Dense
	g.Mul(points.T(), points)
	root, err := squareRoot(t.Context(), kernels.Matrix[float64](g.RawMatrix()))
	if err != nil {
		t.Fatal(err)
	}
	r := mat.NewDense(n, n, root.Data)
	back.Mul(r, r.T())
	for i := range n {
		for j := range n {
			if !(math.Abs(back.At(i, j)-g.At(i, j)) <= 1e-12*math.Sqrt(g.At(i, i)*g.At(j, j))) {
				t.Errorf("entry %d, %d is %v, want %v", i, j, back.At(i, j), g.At(i, j))
			}
		}
	}
}
