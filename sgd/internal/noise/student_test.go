package noise

import (
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/machine"
)

func TestStudentFollowsItsFormula(t *testing.T) {
	asmtest.EachKernel(t, testStudentFormula[float32], testStudentFormula[float64])
}

func testStudentFormula[T kernels.Float](t *testing.T, path asm.Path) {
	const n, offset = 203, 5
	stream, z, partner := kernels.Stream{Seed: 1}, make([]T, n), make([]T, n)
	kernels.Normal(z, stream, offset)
	kernels.Normal(partner, stream, 1<<59+offset)
	for _, freedom := range []float64{1e-300, 0.5, 1, 3, 30, 1e6, 1e300} {
		got := slices.Clone(z)
		newStudent[T](freedom, n, machine.Machine{Path: path}).widen(got, stream, offset)
		for i, value := range got {
			a, b := float64(z[i]), float64(partner[i])
			x := min((a*a+b*b)/freedom, asmtest.ByElement[T](80.0, 700.0))
			if want := a * math.Sqrt(math.Expm1(x)/x); !(math.Abs(float64(value)/want-1) <= (6+x)*asmtest.Eps[T]()) {
				t.Fatalf("with %v degrees of freedom, value %d is %v, want %v", freedom, i, value, want)
			}
		}
	}
}
