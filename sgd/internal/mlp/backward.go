package mlp

import (
	"context"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/kernels"
)

// backward carries the slopes at the top down to every hidden unit.
func (p *Pass[T]) backward(ctx context.Context, w []T) {
	for l := len(p.deltas) - 2; l >= 0; l-- {
		delta, above, values := p.deltas[l], p.deltas[l+1], p.values[l]
		product := gemm.Product[T]{
			M: delta.Rows, N: p.n, K: above.Rows, A: transposed(p.weights(w, l+1)), B: view(above),
			C: delta.Data, CStride: delta.Stride, Epilogue: gemm.Epilogue[T]{Alpha: 1},
		}
		if p.net.isReLU() {
			product.Gate, product.GateStride, product.GateBySign = values.Data, values.Stride, true
		}
		p.multiply(ctx, &product)
		if !p.net.isReLU() {
			p.through(p.sigma.Slope, delta, l)
		}
	}
}

// Accumulate adds share times the block's summed gradient to grad, which the
// first block overwrites. The gradient is whole once the last has been added.
func (p *Pass[T]) Accumulate(ctx context.Context, grad, w []T, share T, first, last bool) {
	if last {
		defer ClearFrozen(p.net, grad)
	}
	if p.net.Factored() {
		product := p.sumOverExamples(grad, 0, p.gates(ctx), p.slopedInputs(), share, first)
		p.multiply(ctx, &product)
		if last {
			lanenet.Unfactor(p.Path, grad, w, p.net.Inputs(), 1)
		}
		return
	}
	p.backward(ctx, w)
	for l, delta := range p.deltas {
		if slices.Contains(p.net.Frozen, p.net.Layers[l]) {
			continue
		}
		product := p.sumOverExamples(grad, l, delta, transposed(p.input(l)), share, first)
		// Behind a ReLU most deltas are zero, and the data is known to be finite.
		product.SkipZeros = l == 0 && p.net.isReLU()
		p.multiply(ctx, &product)
	}
}

// sumOverExamples is the product that adds share·a·b to a layer of grad.
func (p *Pass[T]) sumOverExamples(grad []T, layer int, a kernels.Matrix[T], b gemm.View[T], share T, overwrite bool) gemm.Product[T] {
	dst := Matrix(p.net.Layers[layer], grad)
	product := gemm.Product[T]{M: dst.Rows, N: dst.Cols, K: p.n, A: view(a), B: b, C: dst.Data, CStride: dst.Stride}
	if product.Alpha = share; !overwrite {
		product.Beta = 1
	}
	return product
}

// gates has 1 where a unit of the first layer is on, and 0 elsewhere.
func (p *Pass[T]) gates(ctx context.Context) kernels.Matrix[T] {
	gates, values, ones := p.deltas[0], p.values[0], p.Top.Spare(0)
	vecmath.Map(p.Path, vecmath.Copy, ones, []T{1}, nil, nil)
	p.multiply(ctx, &gemm.Product[T]{
		M: gates.Rows, N: p.n, K: 1, A: gemm.Ones[T](), B: view(p.Top.spare), C: gates.Data, CStride: gates.Stride,
		Epilogue: gemm.Epilogue[T]{Alpha: 1, Gate: values.Data, GateStride: values.Stride, GateBySign: true},
	})
	return gates
}

// slopedInputs has each example's inputs times its slope, in a row.
func (p *Pass[T]) slopedInputs() gemm.View[T] {
	sloped, lanes := p.sloped, asm.Lanes[T](p.Path)
	for i := 0; i < p.n; i += lanes {
		matmul.Transpose(p.Path, &sloped.Data[i], sloped.Stride, &p.x.Data[i*p.x.Stride], p.x.Stride, min(lanes, p.n-i), p.x.Cols)
	}
	for k := range sloped.Rows {
		row := sloped.Row(k)[:p.n]
		vecmath.Map(p.Path, vecmath.Mul, row, row, p.Top.Out.Data, nil)
	}
	return transposed(view(sloped))
}

// ExampleGradients writes gain times each example's own gradient to a row of dst.
func (p *Pass[T]) ExampleGradients(ctx context.Context, dst kernels.Matrix[T], w []T, gain T) {
	p.backward(ctx, w)
	for i := range p.n {
		for l, delta := range p.deltas {
			in, grad := p.input(l), Matrix(p.net.Layers[l], dst.Row(i))
			for j := range grad.Rows {
				slope, row := gain*delta.Data[j*delta.Stride+i], grad.Row(j)
				for k := range row {
					row[k] = slope * in.Data[k*in.RowStride+i*in.ColStride]
				}
			}
		}
		ClearFrozen(p.net, dst.Row(i))
	}
}
