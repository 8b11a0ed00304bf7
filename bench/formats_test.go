package bench

import (
	"testing"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
)

func BenchmarkBFloat16LinearReLU(b *testing.B) { inFormat(b, kernels.PackBFloat16) }

func BenchmarkInt8LinearReLU(b *testing.B) { inFormat(b, kernels.PackInt8) }

func inFormat(b *testing.B, pack func(kernels.Matrix[float32], []float32, ...kernels.Option) *kernels.Packed[float32]) {
	shapes := []operand.Shape{operand.Cube(128), {M: 1, N: 1024, K: 1024}}
	eachPath(b, func(b *testing.B, isa kernels.ISA) {
		eachShape(b, isa, shapes, func(l operand.Layer[float32], opts []kernels.Option) func() {
			weights := pack(l.W, l.Bias, opts...)
			return func() { weights.LinearReLU(l.Y, l.X, opts...) }
		})
	})
}
