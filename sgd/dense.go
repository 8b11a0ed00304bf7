package sgd

import (
	"context"
	"math"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/kernels"
)

// blockSize is how many examples are summed before they are folded into a
// gradient. Trajectories depend on it.
const blockSize = gemm.Chain

// A dense takes a block of examples through one network by matrix products.
//
// Its matrices have a row for each unit and a column for each example. That way
// the vectors run along the examples, so narrow layers fill them, and what the
// products repack is activations, which are fewer than a wide layer's weights.
type dense[T kernels.Float] struct {
	machine
	net  Network
	loss loss

	x kernels.Matrix[T] // the block's inputs, as the caller has them
	n int               // x.Rows
	// values and deltas have a matrix for each layer. The last layer's is shared:
	// its outputs are replaced by the loss's slopes.
	values, deltas []kernels.Matrix[T]
	spare          kernels.Matrix[T] // three rows
	sloped         kernels.Matrix[T] // a row for each input, if the network is factored
	// negativeZeros is a bias that changes no sum, not even the sign of a zero.
	negativeZeros []T
}

// newDense has room for blocks of the given number of examples, or blockSize.
func newDense[T kernels.Float](net Network, l loss, examples int, m machine) *dense[T] {
	width := min(examples, blockSize)
	// An odd number of cache lines in a row spreads a column over the cache's sets.
	line := asm.LineWidth[T]()
	stride := ((width+line-1)/line | 1) * line
	matrix := func(rows int) kernels.Matrix[T] {
		return kernels.Matrix[T]{Rows: rows, Cols: width, Stride: stride, Data: asm.Aligned[T](rows * stride)}
	}
	d := &dense[T]{
		machine: m, net: net, loss: l, spare: matrix(3),
		negativeZeros: slices.Repeat([]T{T(math.Copysign(0, -1))}, width),
	}
	for _, units := range net.Widths[1:] {
		d.values = append(d.values, matrix(units))
	}
	for _, units := range net.Widths[1:net.depth()] {
		d.deltas = append(d.deltas, matrix(units))
	}
	d.deltas = append(d.deltas, d.values[net.depth()-1])
	if net.factored() {
		d.sloped = matrix(net.inputs())
	}
	return d
}

// top is the last layer's outputs or slopes.
func (d *dense[T]) top() kernels.Matrix[T] {
	top := d.values[len(d.values)-1]
	top.Cols = d.n
	return top
}

// input is a layer's input, with a row for each unit below it.
func (d *dense[T]) input(layer int) gemm.View[T] {
	if layer == 0 {
		return transposed(view(d.x))
	}
	return view(d.values[layer-1])
}

func (d *dense[T]) weights(w []T, layer int) gemm.View[T] {
	return gemm.View[T]{Data: w[d.net.offset(layer):], RowStride: d.net.Widths[layer], ColStride: 1}
}

func view[T kernels.Float](m kernels.Matrix[T]) gemm.View[T] {
	return gemm.View[T]{Data: m.Data, RowStride: m.Stride, ColStride: 1}
}

func transposed[T kernels.Float](v gemm.View[T]) gemm.View[T] {
	return gemm.View[T]{Data: v.Data, RowStride: v.ColStride, ColStride: v.RowStride}
}

// rowsPerCheck is how many rows of a product take some hundredths of a second.
func (d *dense[T]) rowsPerCheck(p *gemm.Product[T]) int {
	terms := 1 << 30
	if d.path == asm.Generic {
		terms = 1 << 24
	}
	return max(1, terms/p.N/p.K)
}

// multiply runs a product by bands of rows, and gives up once ctx has ended.
func (d *dense[T]) multiply(ctx context.Context, p *gemm.Product[T]) {
	for left, rows := p.M, d.rowsPerCheck(p); ctx.Err() == nil; left -= rows {
		p.M = min(rows, left)
		if p.Run(d.path, d.threads); left <= rows {
			return
		}
		p.A.Data, p.C = p.A.Data[rows*p.A.RowStride:], p.C[rows*p.CStride:]
		if p.Gate != nil {
			p.Gate = p.Gate[rows*p.GateStride:]
		}
	}
}

// forward computes every layer's values for at most a block of examples. A ReLU
// unit that is off holds -0, so its sign bit tells it from one that is at 0.
func (d *dense[T]) forward(ctx context.Context, w []T, x kernels.Matrix[T]) {
	d.x, d.n = x, x.Rows
	for l, out := range d.values {
		p := gemm.Product[T]{
			M: out.Rows, N: d.n, K: d.net.Widths[l], A: d.weights(w, l), B: d.input(l),
			C: out.Data, CStride: out.Stride, Epilogue: gemm.Epilogue[T]{Alpha: 1, Bias: d.negativeZeros},
		}
		if l < len(d.values)-1 {
			p.Activation = [...]gemm.Activation{ReLU: gemm.SignedReLU, Tanh: gemm.Tanh}[d.net.Activation]
		}
		d.multiply(ctx, &p)
	}
}

// backward carries the slopes at the top down to every hidden unit.
func (d *dense[T]) backward(ctx context.Context, w []T) {
	for l := len(d.deltas) - 2; l >= 0; l-- {
		delta, above, values := d.deltas[l], d.deltas[l+1], d.values[l]
		p := gemm.Product[T]{
			M: delta.Rows, N: d.n, K: above.Rows, A: transposed(d.weights(w, l+1)), B: view(above),
			C: delta.Data, CStride: delta.Stride, Epilogue: gemm.Epilogue[T]{Alpha: 1},
		}
		if d.net.Activation == ReLU {
			p.Gate, p.GateStride, p.GateBySign = values.Data, values.Stride, true
		}
		d.multiply(ctx, &p)
		if d.net.Activation == Tanh {
			for j := range delta.Rows {
				row := delta.Row(j)[:d.n]
				vecmath.Map(d.path, vecmath.TanhSlope, row, row, values.Row(j), nil)
			}
		}
	}
}

// accumulate adds share times the block's summed gradient to grad, which the
// first block overwrites. The gradient is whole once the last has been added.
func (d *dense[T]) accumulate(ctx context.Context, grad, w []T, share T, first, last bool) {
	if d.net.factored() {
		p := d.sumOverExamples(grad, d.gates(ctx), d.slopedInputs(), d.net.inputs(), share, first)
		d.multiply(ctx, &p)
		if last {
			lanenet.Unfactor(d.path, grad, w, d.net.inputs(), 1)
		}
		return
	}
	d.backward(ctx, w)
	for l, delta := range d.deltas {
		p := d.sumOverExamples(grad[d.net.offset(l):], delta, transposed(d.input(l)), d.net.Widths[l], share, first)
		// Behind a ReLU most deltas are zero, and the data is known to be finite.
		p.SkipZeros = l == 0 && d.net.Activation == ReLU
		d.multiply(ctx, &p)
	}
}

// sumOverExamples is the product that adds share·a·b to a matrix of cols columns.
func (d *dense[T]) sumOverExamples(dst []T, a kernels.Matrix[T], b gemm.View[T], cols int, share T, overwrite bool) gemm.Product[T] {
	p := gemm.Product[T]{M: a.Rows, N: cols, K: d.n, A: view(a), B: b, C: dst, CStride: cols, Epilogue: gemm.Epilogue[T]{Alpha: share, Beta: 1}}
	if overwrite {
		p.Beta = 0
	}
	return p
}

// gates has 1 where a unit of the first layer is on, and 0 elsewhere.
func (d *dense[T]) gates(ctx context.Context) kernels.Matrix[T] {
	gates, values, ones := d.deltas[0], d.values[0], d.spare.Row(0)
	vecmath.Map(d.path, vecmath.Copy, ones, []T{1}, nil, nil)
	p := gemm.Product[T]{
		M: gates.Rows, N: d.n, K: 1, A: gemm.Ones[T](), B: view(d.spare), C: gates.Data, CStride: gates.Stride,
		Epilogue: gemm.Epilogue[T]{Alpha: 1, Gate: values.Data, GateStride: values.Stride, GateBySign: true},
	}
	d.multiply(ctx, &p)
	return gates
}

// slopedInputs has each example's inputs times its slope, in a row.
func (d *dense[T]) slopedInputs() gemm.View[T] {
	sloped, lanes := d.sloped, asm.Lanes[T](d.path)
	for i := 0; i < d.n; i += lanes {
		matmul.Transpose(d.path, &sloped.Data[i], sloped.Stride, &d.x.Data[i*d.x.Stride], d.x.Stride, min(lanes, d.n-i), d.x.Cols)
	}
	for k := range sloped.Rows {
		row := sloped.Row(k)[:d.n]
		vecmath.Map(d.path, vecmath.Mul, row, row, d.top().Data, nil)
	}
	return transposed(view(sloped))
}

// outerProducts writes gain times each example's own gradient to a row of dst.
func (d *dense[T]) outerProducts(ctx context.Context, dst kernels.Matrix[T], w []T, gain T) {
	d.backward(ctx, w)
	for i := range d.n {
		row := dst.Row(i)
		for l, delta := range d.deltas {
			in, cols := d.input(l), d.net.Widths[l]
			for j := range delta.Rows {
				slope := gain * delta.Data[j*delta.Stride+i]
				for k := range cols {
					row[k] = slope * in.Data[k*in.RowStride+i*in.ColStride]
				}
				row = row[cols:]
			}
		}
	}
}
