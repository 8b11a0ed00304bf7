package suite

import (
	"path/filepath"
	"slices"

	k "github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
	"github.com/basin/basin/tensorfile"
)

// The calls take the default number of threads, which a session sets to one.

func sweptFamilies[T k.Float]() []family[T] {
	return slices.Concat(elementCalls[T](), rowCalls[T](), productCalls[T](), normCalls[T](), fileCalls[T]())
}

func elementCalls[T k.Float]() []family[T] {
	type o = *operands[T]
	calls := []call[T]{
		{"Exp", func(o o) { k.Exp(o.y.Data, o.x.Data) }},
		{"Log", func(o o) { k.Log(o.y.Data, o.dy.Data) }},
		{"Scale", func(o o) { k.Scale(o.y.Data, 0.5, o.x.Data) }},
		{"AddScaled", func(o o) { k.AddScaled(o.y.Data, 0.5, o.x.Data) }},
		{"Mul", func(o o) { k.Mul(o.y.Data, o.x.Data, o.dy.Data) }},
		{"AddMul", func(o o) { k.AddMul(o.y.Data, o.x.Data, o.dy.Data) }},
		{"Dot", func(o o) { o.out[0] = k.Dot(o.x.Data, o.dy.Data) }},
		{"AdamStep", func(o o) { k.AdamStep(o.y.Data, o.m, o.v, o.x.Data, adamSettings, 1) }},
	}
	for _, a := range append([]k.Activation{k.ReLU}, costlyActivations...) {
		calls = append(calls,
			call[T]{"Activate." + a.String(), func(o o) { k.Activate(o.y.Data, o.x.Data, a) }},
			call[T]{"ActivateGrad." + a.String(), func(o o) { k.ActivateGrad(o.y.Data, o.dy.Data, o.x.Data, a) }})
	}
	stream := k.Stream{Seed: 1}
	return []family[T]{
		{title: "kernels", shapes: vectors, calls: calls},
		{title: "kernels", shapes: vectors, random: true, calls: []call[T]{
			{"Normal", func(o o) { k.Normal(o.y.Data, stream, 0) }},
			{"AddNormal", func(o o) { k.AddNormal(o.y.Data, 0.5, stream, 0) }},
			{"Uniform", func(o o) { k.Uniform(o.y.Data, stream, 0) }},
			{"Dropout", func(o o) { k.Dropout(o.y.Data, o.x.Data, 0.25, stream, 0) }},
		}},
		{title: "kernels", shapes: vectors, random: true, calls: []call[T]{
			{"Integers", func(o o) { k.Integers(o.integers, 1000, stream, 0) }},
		}, collect: func(o o) {
			for i, n := range o.integers {
				o.out[i] = T(n)
			}
		}},
	}
}

func rowCalls[T k.Float]() []family[T] {
	type o = *operands[T]
	const eps = 1e-5
	return []family[T]{{title: "kernels", shapes: matrices, calls: []call[T]{
		{"Softmax", func(o o) { k.Softmax(o.y, o.x) }},
		{"SoftmaxGrad", func(o o) { k.SoftmaxGrad(o.y, o.x, o.dy) }},
		{"CrossEntropy", func(o o) { o.out[0] = k.CrossEntropy(o.x, o.labels) }},
		{"CrossEntropyGrad", func(o o) { o.after(o.y, 0)[0] = k.CrossEntropyGrad(o.y, o.x, o.labels) }},
		{"LayerNorm", func(o o) { k.LayerNorm(o.y, o.x, o.gain, o.bias, eps) }},
		{"LayerNormGrad", func(o o) { k.LayerNormGrad(o.y, o.after(o.y, 0), o.after(o.y, 1), o.dy, o.x, o.gain, eps) }},
		{"RMSNorm", func(o o) { k.RMSNorm(o.y, o.x, o.gain, eps) }},
		{"RMSNormGrad", func(o o) { k.RMSNormGrad(o.y, o.after(o.y, 0), o.dy, o.x, o.gain, eps) }},
		{"Rotary", func(o o) { k.Rotary(o.heads(o.y), o.heads(o.x), o.frequencies, 0) }},
		{"TransposeInto", func(o o) { k.TransposeInto(o.xT, o.x) }},
	}}}
}

func productCalls[T k.Float]() []family[T] {
	type o = *operands[T]
	pack := func(o o) { o.packed = k.Pack(o.w, o.bias) }
	return []family[T]{
		{title: "kernels", shapes: products, calls: []call[T]{
			{"Linear", func(o o) { k.Linear(o.y, o.x, o.w, o.bias) }},
			{"LinearReLU", func(o o) { k.LinearReLU(o.y, o.x, o.w, o.bias) }},
			{"LinearActivate", func(o o) { k.LinearActivate(o.y, o.x, o.w, o.bias, k.SiLU) }},
			{"InputGrad", func(o o) { k.InputGrad(o.dx, o.dy, o.w) }},
			{"InputGradReLU", func(o o) { k.InputGradReLU(o.dx, o.dy, o.w, o.x) }},
			{"WeightGrad", func(o o) { k.WeightGrad(o.dw, o.after(o.dw, 0), o.dy, o.x) }},
			{"Gemm", func(o o) { k.Gemm(k.Trans, k.NoTrans, 0.5, o.dy, o.x, 1, o.dw) }},
			{"Attention", func(o o) { k.Attention(o.dx, o.x, o.w, o.w, k.Heads{Queries: 1, Keys: 1}) }},
		}},
		{title: "kernels", shapes: products, before: pack, calls: []call[T]{
			{"Packed.Linear", func(o o) { o.packed.Linear(o.y, o.x) }},
			{"Packed.LinearReLU", func(o o) { o.packed.LinearReLU(o.y, o.x) }},
			{"Packed.LinearActivate", func(o o) { o.packed.LinearActivate(o.y, o.x, k.SiLU) }},
		}},
		{title: "kernels", shapes: products, collect: applyPacked[T], calls: []call[T]{{"Pack", pack}}},
	}
}

func applyPacked[T k.Float](o *operands[T]) { o.packed.Linear(o.y, o.x) }

// formatCalls have only float32.
func formatCalls() []family[float32] {
	type o = *operands[float32]
	return []family[float32]{{
		title: "kernels", shapes: products, collect: applyPacked[float32], tolerance: 0.05, calls: []call[float32]{
			{"PackBFloat16", func(o o) { o.packed = k.PackBFloat16(o.w, o.bias) }},
			{"PackInt8", func(o o) { o.packed = k.PackInt8(o.w, o.bias) }},
		},
	}}
}

func normCalls[T k.Float]() []family[T] {
	type o = *operands[T]
	return []family[T]{{title: "norms", shapes: matrices, calls: []call[T]{
		{"Spectral", func(o o) { o.estimate(norms.Spectral(o.x)) }},
		{"SpectralUpper", func(o o) { o.value(norms.SpectralUpper(o.x)) }},
		{"Solver.Spectral", func(o o) { o.estimate(o.solver.Spectral(o.x)) }},
		{"Solver.Power", func(o o) { o.estimate(o.solver.Power(o.x, 1)) }},
		{"StableRank", func(o o) { o.value(norms.StableRank(o.x)) }},
		{"Rescale", func(o o) { _, o.err = norms.Rescale(o.y, 1) }},
		{"SpectralProduct", func(o o) { o.value(norms.SpectralProduct(o.layers())) }},
		{"Frobenius", func(o o) { o.value(norms.Frobenius(o.x), nil) }},
		{"L21", func(o o) { o.value(norms.L21(o.x), nil) }},
		{"NetworkL21.columns", func(o o) { o.value(norms.NetworkL21(o.layers(), norms.ByColumns()), nil) }},
		{"PQ.3-2", func(o o) { o.value(norms.PQ(o.x, 3, 2), nil) }},
		{"PQ.1.5-3-columns", func(o o) { o.value(norms.PQ(o.x, 1.5, 3, norms.ByColumns()), nil) }},
	}}}
}

func fileCalls[T k.Float]() []family[T] {
	type o = *operands[T]
	matrix := func(o o) tensorfile.Array { return tensorfile.FromMatrix("x", o.x) }
	slice := func(o o) tensorfile.Array { return tensorfile.FromSlice("x", []int{o.x.Rows, o.x.Cols}, o.x.Data) }
	families := []family[T]{{title: "tensorfile", shapes: vectors, calls: []call[T]{
		{"WriteNPY+FromMatrix+FromFunc", func(o o) { o.save("ours.npy", matrix(o)) }},
		{"WriteNPZ+FromSlice", func(o o) { o.save("ours.npz", slice(o)) }},
		{"WriteSafetensors", func(o o) { o.save("ours.safetensors", matrix(o)) }},
	}, collect: func(o o) {
		o.load(o.written)
		copy(o.out, o.loaded.Data)
	}}}
	for _, file := range []string{"x.npy", "x.npz", "x.safetensors"} {
		families = append(families, family[T]{
			title: "tensorfile", shapes: vectors,
			before:  func(o o) { o.save(file, slice(o)) },
			calls:   []call[T]{{"Open+Read" + filepath.Ext(file), func(o o) { o.load(o.written) }}},
			collect: func(o o) { copy(o.out, o.loaded.Data) },
		})
	}
	return families
}
