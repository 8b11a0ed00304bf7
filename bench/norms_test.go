package bench

import (
	"fmt"
	"testing"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

const normSide = 128

// measureNorm times a norm of a Gaussian matrix. The norm returns how many
// multiply-adds it made for each entry, which for an iterative one is known only afterwards.
func measureNorm[T kernels.Float](b *testing.B, isa kernels.ISA, norm func(kernels.Matrix[T], []norms.Option) (float64, error)) {
	b.Run(fmt.Sprintf("shape=%dx%d", normSide, normSide), func(b *testing.B) {
		a, opts := operand.Gaussian[T](normSide, normSide, 1), []norms.Option{norms.MaxISA(isa), norms.Threads(1)}
		passes, err := norm(a, opts)
		if err != nil {
			b.Fatal(err)
		}
		measureFlops(b, 2*passes*float64(len(a.Data)), func() { _, _ = norm(a, opts) })
	})
}

func BenchmarkSpectral(b *testing.B) { eachPrecision(b, spectral[float32], spectral[float64]) }

func spectral[T kernels.Float](b *testing.B, isa kernels.ISA) {
	measureNorm(b, isa, func(a kernels.Matrix[T], opts []norms.Option) (float64, error) {
		estimate, err := norms.Spectral(a, opts...)
		return 2 * float64(estimate.Iterations), err
	})
}

func BenchmarkSpectralBatch(b *testing.B) { eachPrecision(b, batch[float32], batch[float64]) }

func batch[T kernels.Float](b *testing.B, isa kernels.ISA) {
	const count, rows, cols = 256, 16, 8
	b.Run(fmt.Sprintf("shape=%dx%dx%d", count, rows, cols), func(b *testing.B) {
		all, values := operand.Gaussian[T](count*rows, cols, 1), make([]float64, count)
		var matrices []kernels.Matrix[T]
		for i := range count {
			matrices = append(matrices, all.Slice(i*rows, (i+1)*rows, 0, cols))
		}
		const flops = count * (rows*cols*cols + 4*cols*cols*cols/3) // half a Gram matrix and its reduction
		opts := []norms.Option{norms.MaxISA(isa), norms.Threads(1)}
		measureFlops(b, flops, func() { _ = norms.SpectralBatch(values, matrices, opts...) })
	})
}

func BenchmarkPower(b *testing.B) { eachPrecision(b, power[float32], power[float64]) }

func power[T kernels.Float](b *testing.B, isa kernels.ISA) {
	const steps = 10
	var solver norms.Solver[T]
	measureNorm(b, isa, func(a kernels.Matrix[T], opts []norms.Option) (float64, error) {
		_, err := solver.Power(a, steps, opts...)
		return 2 * steps, err
	})
}

func BenchmarkSpectralUpper(b *testing.B) { eachPrecision(b, upper[float32], upper[float64]) }

func upper[T kernels.Float](b *testing.B, isa kernels.ISA) {
	measureNorm(b, isa, func(a kernels.Matrix[T], opts []norms.Option) (float64, error) {
		_, err := norms.SpectralUpper(a, opts...)
		return normSide * (1.0/2 + 1.0/6), err // half a Gram matrix and its Cholesky factor
	})
}

func BenchmarkFrobenius(b *testing.B) { eachPrecision(b, frobenius[float32], frobenius[float64]) }

func frobenius[T kernels.Float](b *testing.B, isa kernels.ISA) {
	measureNorm(b, isa, func(a kernels.Matrix[T], opts []norms.Option) (float64, error) {
		norms.Frobenius(a, opts...)
		return 1, nil
	})
}

func BenchmarkL21(b *testing.B) { eachPrecision(b, l21[float32], l21[float64]) }

func l21[T kernels.Float](b *testing.B, isa kernels.ISA) {
	measureNorm(b, isa, func(a kernels.Matrix[T], opts []norms.Option) (float64, error) {
		norms.L21(a, opts...)
		return 1, nil
	})
}
