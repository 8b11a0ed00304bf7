package bench

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/blas"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/kernels/gonumblas"
)

// BenchmarkGemv has kernels of its own. The back end takes no options, so BASIN_ISA chooses its path.
func BenchmarkGemv(b *testing.B) {
	b.Run("type=float32", func(b *testing.B) { gemv(b, gonumblas.Implementation{}.Sgemv) })
	b.Run("type=float64", func(b *testing.B) { gemv(b, gonumblas.Implementation{}.Dgemv) })
}

func gemv[T kernels.Float](b *testing.B, routine func(blas.Transpose, int, int, T, []T, int, []T, int, T, []T, int)) {
	const n = 128
	for _, op := range []blas.Transpose{blas.NoTrans, blas.Trans} {
		b.Run(fmt.Sprintf("isa=%v/op=%c/shape=%dx%d", kernels.ActiveISA(), op, n, n), func(b *testing.B) {
			a, x, y := operand.Random[T](n, n, 1).Data, operand.Random[T](1, n, 2).Data, operand.Slice[T](n)
			measureFlops(b, 2*n*n, func() { routine(op, n, n, 1, a, n, x, 1, 0, y, 1) })
		})
	}
}

// BenchmarkLevel3 has one variant of each routine that has a kernel or a driver of its own.
func BenchmarkLevel3(b *testing.B) {
	const n = 128
	impl := gonumblas.Implementation{}
	// The identity lets a routine work in place again and again. Its zeros are not skipped.
	identity, x, y := operand.Slice[float64](n*n), operand.Random[float64](n, n, 1).Data, operand.Slice[float64](n*n)
	for i := range n {
		identity[i*n+i] = 1
	}
	for _, routine := range []struct {
		name string
		call func()
	}{
		{"Syrk", func() { impl.Dsyrk(blas.Upper, blas.NoTrans, n, n, 1, x, n, 0, y, n) }},
		{"Trmm", func() { impl.Dtrmm(blas.Left, blas.Upper, blas.NoTrans, blas.NonUnit, n, n, 1, identity, n, x, n) }},
		{"Trsm", func() { impl.Dtrsm(blas.Right, blas.Upper, blas.NoTrans, blas.NonUnit, n, n, 1, identity, n, x, n) }},
	} {
		b.Run(fmt.Sprintf("type=float64/isa=%v/routine=%s/shape=%dx%d", kernels.ActiveISA(), routine.name, n, n), func(b *testing.B) {
			measureFlops(b, n*n*n, routine.call)
		})
	}
}
