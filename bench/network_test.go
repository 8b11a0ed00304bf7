package bench

import (
	"fmt"
	"testing"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
)

// rows holds the operands of a kernel between the products: vectorLength elements each.
type rows[T kernels.Float] struct {
	out, a, b  kernels.Matrix[T]
	gain, sums []T
	labels     []int
	opts       []kernels.Option
}

func newRows[T kernels.Float](isa kernels.ISA) rows[T] {
	const height, cols = 16, vectorLength / 16
	return rows[T]{
		operand.Matrix[T](height, cols), operand.Gaussian[T](height, cols, 1), operand.Random[T](height, cols, 2),
		operand.Random[T](1, cols, 3).Data, operand.Slice[T](cols), make([]int, height), serial(isa),
	}
}

// A rowCall is a kernel, and how many of the operands it reads or writes.
type rowCall struct {
	name     string
	operands int
	call     func()
}

func (r rows[T]) calls() []rowCall {
	out, a, b := r.out.Data, r.a.Data, r.b.Data
	positive, m, v := vector[T](4), operand.Slice[T](vectorLength), operand.Slice[T](vectorLength)
	kernels.Exp(positive, positive)
	turned, frequencies := operand.Matrix[T](r.a.Cols, r.a.Rows), operand.Random[float64](1, 32, 5).Data
	adam := kernels.Adam{Rate: 1e-3, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, Decay: 0.01}
	calls := []rowCall{
		{"Exp", 2, func() { kernels.Exp(out, a, r.opts...) }},
		{"Log", 2, func() { kernels.Log(out, positive, r.opts...) }},
		{"Scale", 2, func() { kernels.Scale(out, 0.5, a, r.opts...) }},
		{"AddScaled", 3, func() { kernels.AddScaled(out, 0.5, a, r.opts...) }},
		{"Mul", 3, func() { kernels.Mul(out, a, b, r.opts...) }},
		{"AddMul", 4, func() { kernels.AddMul(out, a, b, r.opts...) }},
		{"Dropout", 2, func() { kernels.Dropout(out, a, 0.1, kernels.Stream{}, 0, r.opts...) }},
		{"Rotary", 2, func() { kernels.Rotary(r.out, r.a, frequencies, 100, r.opts...) }},
		{"Dot", 2, func() { kernels.Dot(a, b, r.opts...) }},
		{"TransposeInto", 2, func() { kernels.TransposeInto(turned, r.a, r.opts...) }},
		{"AdamStep", 7, func() { kernels.AdamStep(out, m, v, a, adam, 1000, r.opts...) }},
		{"Softmax", 2, func() { kernels.Softmax(r.out, r.a, r.opts...) }},
		{"SoftmaxGrad", 3, func() { kernels.SoftmaxGrad(r.out, r.a, r.b, r.opts...) }},
		{"CrossEntropy", 1, func() { kernels.CrossEntropy(r.a, r.labels, r.opts...) }},
		{"CrossEntropyGrad", 2, func() { kernels.CrossEntropyGrad(r.out, r.a, r.labels, r.opts...) }},
		{"LayerNorm", 2, func() { kernels.LayerNorm(r.out, r.a, r.gain, r.sums, 1e-5, r.opts...) }},
		{"RMSNorm", 2, func() { kernels.RMSNorm(r.out, r.a, r.gain, 1e-5, r.opts...) }},
		{"LayerNormGrad", 3, func() { kernels.LayerNormGrad(r.out, r.sums, m[:r.a.Cols], r.b, r.a, r.gain, 1e-5, r.opts...) }},
		{"RMSNormGrad", 3, func() { kernels.RMSNormGrad(r.out, r.sums, r.b, r.a, r.gain, 1e-5, r.opts...) }},
	}
	for f := kernels.ReLU; f <= kernels.Tanh; f++ {
		calls = append(calls,
			rowCall{"Activate-" + f.String(), 2, func() { kernels.Activate(out, a, f, r.opts...) }},
			rowCall{"ActivateGrad-" + f.String(), 3, func() { kernels.ActivateGrad(out, b, a, f, r.opts...) }})
	}
	return calls
}

// BenchmarkRows times each kernel of docs/networks.md in L1.
func BenchmarkRows(b *testing.B) { eachPrecision(b, rowKernels[float32], rowKernels[float64]) }

func rowKernels[T kernels.Float](b *testing.B, isa kernels.ISA) {
	for _, c := range newRows[T](isa).calls() {
		b.Run("kernel="+c.name, func(b *testing.B) { measureVector(b, c.operands*operand.Size[T](), c.call) })
	}
}

func BenchmarkLinearGELU(b *testing.B) { eachPrecision(b, linearGELU[float32], linearGELU[float64]) }

func linearGELU[T kernels.Float](b *testing.B, isa kernels.ISA) {
	l, opts := operand.NewLayer[T](operand.Cube(128)), serial(isa)
	b.Run("shape="+l.String(), func(b *testing.B) {
		measureFlops(b, l.Flops(), func() { kernels.LinearActivate(l.Y, l.X, l.W, l.Bias, kernels.GELU, opts...) })
	})
}

func BenchmarkAttention(b *testing.B) { eachPrecision(b, attention[float32], attention[float64]) }

func attention[T kernels.Float](b *testing.B, isa kernels.ISA) {
	const keys, size = 128, 64
	h, opts := kernels.Heads{Queries: 4, Keys: 2, Causal: true}, serial(isa)
	k, v := operand.Gaussian[T](keys, h.Keys*size, 1), operand.Gaussian[T](keys, h.Keys*size, 2)
	for _, tokens := range []int{1, keys} {
		q, y := operand.Gaussian[T](tokens, h.Queries*size, 3), operand.Matrix[T](tokens, h.Queries*size)
		pairs := tokens * (2*keys - tokens + 1) / 2
		b.Run(fmt.Sprint("tokens=", tokens), func(b *testing.B) {
			measureFlops(b, float64(4*pairs*q.Cols), func() { kernels.Attention(y, q, k, v, h, opts...) })
		})
	}
}
