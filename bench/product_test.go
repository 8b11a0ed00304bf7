package bench

import (
	"fmt"
	"testing"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
)

var (
	// middling fits the second-level cache, and is quick even on the portable path.
	middling = []operand.Shape{operand.Cube(128)}

	// layerShapes stress, in turn: the call itself, the inner kernel, cache
	// blocking, a single row, a narrow output and the masked tails.
	layerShapes = []operand.Shape{
		operand.Cube(16), operand.Cube(128), operand.Cube(512),
		{M: 1, N: 1024, K: 1024}, {M: 256, N: 10, K: 256}, {M: 257, N: 129, K: 67},
	}
)

// eachShape times the call that prepare returns for a layer of each shape.
func eachShape[T kernels.Float](b *testing.B, isa kernels.ISA, shapes []operand.Shape, prepare func(operand.Layer[T], []kernels.Option) func()) {
	for _, shape := range shapes {
		if isa == kernels.Generic && shape.Flops() > 1e7 {
			continue // a call would take the best part of a second
		}
		b.Run("shape="+shape.String(), func(b *testing.B) {
			measureFlops(b, shape.Flops(), prepare(operand.NewLayer[T](shape), serial(isa)))
		})
	}
}

func BenchmarkLinearReLU(b *testing.B) { eachPrecision(b, linearReLU[float32], linearReLU[float64]) }

func linearReLU[T kernels.Float](b *testing.B, isa kernels.ISA) {
	eachShape(b, isa, layerShapes, func(l operand.Layer[T], opts []kernels.Option) func() {
		return func() { kernels.LinearReLU(l.Y, l.X, l.W, l.Bias, opts...) }
	})
}

func BenchmarkLinear(b *testing.B) { eachPrecision(b, linear[float32], linear[float64]) }

func linear[T kernels.Float](b *testing.B, isa kernels.ISA) {
	eachShape(b, isa, middling, func(l operand.Layer[T], opts []kernels.Option) func() {
		return func() { kernels.Linear(l.Y, l.X, l.W, l.Bias, opts...) }
	})
}

func BenchmarkPackedLinearReLU(b *testing.B) { eachPrecision(b, packed[float32], packed[float64]) }

func packed[T kernels.Float](b *testing.B, isa kernels.ISA) {
	shapes := []operand.Shape{operand.Cube(16), operand.Cube(128), {M: 1, N: 1024, K: 1024}}
	eachShape(b, isa, shapes, func(l operand.Layer[T], opts []kernels.Option) func() {
		weights := kernels.Pack(l.W, l.Bias, opts...)
		return func() { weights.LinearReLU(l.Y, l.X, opts...) }
	})
}

func BenchmarkPack(b *testing.B) { eachPrecision(b, pack[float32], pack[float64]) }

func pack[T kernels.Float](b *testing.B, isa kernels.ISA) {
	b.Run("shape=64x64", func(b *testing.B) {
		w, opts := operand.Random[T](64, 64, 1), serial(isa)
		b.SetBytes(int64(2 * len(operand.Bytes(w.Data))))
		measure(b, func() { kernels.Pack(w, nil, opts...) })
	})
}

func BenchmarkGemm(b *testing.B) { eachPrecision(b, gemm[float32], gemm[float64]) }

func gemm[T kernels.Float](b *testing.B, isa kernels.ISA) {
	ops := map[byte]kernels.Transpose{'N': kernels.NoTrans, 'T': kernels.Trans}
	for _, name := range []string{"NN", "NT", "TN", "TT"} {
		tA, tB := ops[name[0]], ops[name[1]]
		b.Run("op="+name, func(b *testing.B) {
			eachShape(b, isa, middling, func(l operand.Layer[T], opts []kernels.Option) func() {
				return func() { kernels.Gemm(tA, tB, 1, l.X, l.W, 0, l.Y, opts...) }
			})
		})
	}
}

func BenchmarkInputGrad(b *testing.B) { eachPrecision(b, inputGrad[float32], inputGrad[float64]) }

func inputGrad[T kernels.Float](b *testing.B, isa kernels.ISA) {
	eachShape(b, isa, middling, func(l operand.Layer[T], opts []kernels.Option) func() {
		dy := operand.Random[T](l.M, l.N, 4)
		return func() { kernels.InputGrad(l.X, dy, l.W, opts...) }
	})
}

func BenchmarkInputGradReLU(b *testing.B) {
	eachPrecision(b, inputGradReLU[float32], inputGradReLU[float64])
}

func inputGradReLU[T kernels.Float](b *testing.B, isa kernels.ISA) {
	eachShape(b, isa, middling, func(l operand.Layer[T], opts []kernels.Option) func() {
		dx, dy := operand.Matrix[T](l.M, l.K), operand.Random[T](l.M, l.N, 4)
		return func() { kernels.InputGradReLU(dx, dy, l.W, l.X, opts...) }
	})
}

func BenchmarkWeightGrad(b *testing.B) { eachPrecision(b, weightGrad[float32], weightGrad[float64]) }

func weightGrad[T kernels.Float](b *testing.B, isa kernels.ISA) {
	eachShape(b, isa, middling, func(l operand.Layer[T], opts []kernels.Option) func() {
		dy := operand.Random[T](l.M, l.N, 4)
		return func() { kernels.WeightGrad(l.W, l.Bias, dy, l.X, opts...) }
	})
}

// BenchmarkThreads is LinearReLU on two threads.
func BenchmarkThreads(b *testing.B) {
	shape := operand.Cube(512)
	b.Run(fmt.Sprintf("type=float32/isa=%v/threads=2/shape=%v", kernels.ActiveISA(), shape), func(b *testing.B) {
		needTwoThreads(b)
		l := operand.NewLayer[float32](shape)
		measureUnpinned(b, func() { kernels.LinearReLU(l.Y, l.X, l.W, l.Bias, kernels.Threads(2)) })
		reportRate(b, shape.Flops()/1e9, flopsUnit)
	})
}
