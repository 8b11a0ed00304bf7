package bench

import (
	"fmt"
	"testing"
	"unsafe"

	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
)

const vectorLength = 4096

var stream = kernels.Stream{Seed: 1}

func vector[T kernels.Float](seed uint64) []T { return operand.Random[T](1, vectorLength, seed).Data }

// measureVector times a call that reads or writes the given bytes for each element.
func measureVector(b *testing.B, bytes int, call func()) {
	b.Run(fmt.Sprint("n=", vectorLength), func(b *testing.B) {
		b.SetBytes(int64(bytes * vectorLength))
		measure(b, call)
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/vectorLength, "ns/sample")
	})
}

// BenchmarkCopy is the machine's limit for a pass over a vector.
func BenchmarkCopy(b *testing.B) {
	b.Run("type=float32", copyVector[float32])
	b.Run("type=float64", copyVector[float64])
}

func copyVector[T kernels.Float](b *testing.B) {
	dst, src := vector[T](1), vector[T](2)
	measureVector(b, 2*operand.Size[T](), func() { copy(dst, src) })
}

func BenchmarkNormal(b *testing.B) { eachPrecision(b, normal[float32], normal[float64]) }

func normal[T kernels.Float](b *testing.B, isa kernels.ISA) {
	dst, opts := vector[T](1), serial(isa)
	measureVector(b, operand.Size[T](), func() { kernels.Normal(dst, stream, 0, opts...) })
}

func BenchmarkAddNormal(b *testing.B) { eachPrecision(b, addNormal[float32], addNormal[float64]) }

func addNormal[T kernels.Float](b *testing.B, isa kernels.ISA) {
	dst, opts := vector[T](1), serial(isa)
	measureVector(b, 2*operand.Size[T](), func() { kernels.AddNormal(dst, 0.01, stream, 0, opts...) })
}

func BenchmarkUniform(b *testing.B) { eachPrecision(b, uniform[float32], uniform[float64]) }

func uniform[T kernels.Float](b *testing.B, isa kernels.ISA) {
	dst, opts := vector[T](1), serial(isa)
	measureVector(b, operand.Size[T](), func() { kernels.Uniform(dst, stream, 0, opts...) })
}

func BenchmarkIntegers(b *testing.B) {
	eachPath(b, func(b *testing.B, isa kernels.ISA) {
		dst, opts := make([]int, vectorLength), serial(isa)
		measureVector(b, int(unsafe.Sizeof(dst[0])), func() { kernels.Integers(dst, 60000, stream, 0, opts...) })
	})
}

func BenchmarkExp(b *testing.B) { eachPrecision(b, exp[float32], exp[float64]) }

func exp[T kernels.Float](b *testing.B, isa kernels.ISA) {
	dst, src := vector[T](1), vector[T](2)
	path := pathOf(isa)
	measureVector(b, 2*operand.Size[T](), func() { vecmath.Exp(path, dst, src) })
}

func BenchmarkUpdate(b *testing.B) { eachPrecision(b, update[float32], update[float64]) }

func update[T kernels.Float](b *testing.B, isa kernels.ISA) {
	w, grad, noise := vector[T](1), vector[T](2), vector[T](3)
	path := pathOf(isa)
	measureVector(b, 4*operand.Size[T](), func() { vecmath.Update(path, w, grad, noise, 0.01, 0.001, -2, 2) })
}
