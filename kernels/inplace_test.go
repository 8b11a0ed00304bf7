package kernels_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

// A rowCall is the arguments for any kernel that can work in place. All have one shape,
// but for sums, whose two rows take what is summed over rows or columns.
type rowCall[T kernels.Float] struct {
	out, a, b, sums kernels.Matrix[T]
	gain, bias      []T
	labels          []int
	on              kernels.Option
}

type rowKernel[T kernels.Float] struct {
	name string
	call func(c *rowCall[T])
}

func rowKernels[T kernels.Float]() []rowKernel[T] {
	byRows := func(name string, call func(c *rowCall[T], out, a, b []T)) rowKernel[T] {
		return rowKernel[T]{name, func(c *rowCall[T]) {
			for i := range c.a.Rows {
				call(c, c.out.Row(i), c.a.Row(i), c.b.Row(i))
			}
		}}
	}
	all := []rowKernel[T]{
		byRows("Exp", func(c *rowCall[T], out, a, _ []T) { kernels.Exp(out, a, c.on) }),
		byRows("Log", func(c *rowCall[T], out, a, _ []T) { kernels.Log(out, a, c.on) }),
		byRows("Scale", func(c *rowCall[T], out, a, _ []T) { kernels.Scale(out, 0.3, a, c.on) }),
		byRows("AddScaled", func(c *rowCall[T], out, a, _ []T) { copy(out, a); kernels.AddScaled(out, 0.3, c.gain, c.on) }),
		byRows("Dot", func(c *rowCall[T], out, a, b []T) { dot := kernels.Dot(a, b, c.on); clear(out); out[0] = dot }),
		byRows("AdamStep", func(c *rowCall[T], out, a, _ []T) {
			copy(out, a)
			kernels.AdamStep(out, c.sums.Row(0), c.sums.Row(1), c.gain, kernels.Adam{0.1, 0.9, 0.99, 1e-8, 0.2}, 3, c.on)
		}),
		{"Softmax", func(c *rowCall[T]) { kernels.Softmax(c.out, c.a, c.on) }},
		{"SoftmaxGrad", func(c *rowCall[T]) { kernels.SoftmaxGrad(c.out, c.a, c.b, c.on) }},
		{"CrossEntropy", func(c *rowCall[T]) {
			c.sums.Row(0)[0] = kernels.CrossEntropy(c.a, c.labels, c.on)
			c.sums.Row(1)[0] = kernels.CrossEntropyGrad(c.out, c.a, c.labels, c.on)
		}},
		{"LayerNorm", func(c *rowCall[T]) { kernels.LayerNorm(c.out, c.a, c.gain, c.bias, 1e-5, c.on) }},
		{"RMSNorm", func(c *rowCall[T]) { kernels.RMSNorm(c.out, c.a, nil, 1e-5, c.on) }},
		{"LayerNormGrad", func(c *rowCall[T]) {
			kernels.LayerNormGrad(c.out, c.sums.Row(0), c.sums.Row(1), c.a, c.b, c.gain, 1e-5, c.on)
		}},
		{"RMSNormGrad", func(c *rowCall[T]) { kernels.RMSNormGrad(c.out, nil, c.a, c.b, nil, 1e-5, c.on) }},
	}
	for _, f := range allActivations {
		all = append(all,
			byRows(f.String(), func(c *rowCall[T], out, a, _ []T) { kernels.Activate(out, a, f, c.on) }),
			byRows("through "+f.String(), func(c *rowCall[T], out, a, b []T) { kernels.ActivateGrad(out, a, b, f, c.on) }))
	}
	return all
}

// newRowCall passes each matrix through place, with a gap for its rows.
func newRowCall[T kernels.Float](rows, cols int, p asm.Path, place func(m kernels.Matrix[T], gap int) kernels.Matrix[T]) *rowCall[T] {
	c := &rowCall[T]{
		out: place(filled[T](rows, cols, 7), 1), a: place(random[T](1, rows, cols), 2), b: place(random[T](2, rows, cols), 3),
		sums: place(filled[T](2, cols, 7), 0),
		gain: place(random[T](3, 1, cols), 0).Data, bias: place(random[T](4, 1, cols), 0).Data,
		on: on(p),
	}
	for i := range rows {
		c.labels = append(c.labels, 7*i%cols)
		kernels.Scale(c.a.Row(i), 4, c.a.Row(i))
	}
	return c
}

func TestRowKernelsHaveOneResultOnEveryPathAndInPlace(t *testing.T) {
	t.Run("float32", testOneResult[float32])
	t.Run("float64", testOneResult[float64])
}

func testOneResult[T kernels.Float](t *testing.T) {
	shapes := [][2]int{{1, 1}, {17, 3}, {2, 16}, {1, 119}}
	if !testing.Short() {
		shapes = append(shapes, [2]int{35, 10}, [2]int{3, 64}, [2]int{11, 384}, [2]int{1, 4096 + 21})
		for cols := 2; cols < 150; cols += 13 {
			shapes = append(shapes, [2]int{2, cols})
		}
	}
	for n, shape := range shapes {
		rows, cols := shape[0], shape[1]
		t.Run(fmt.Sprint(rows, "×", cols), func(t *testing.T) {
			for i, k := range rowKernels[T]() {
				want := newRowCall(rows, cols, asm.Generic, func(m kernels.Matrix[T], _ int) kernels.Matrix[T] { return m })
				k.call(want)
				guard := func(m kernels.Matrix[T], gap int) kernels.Matrix[T] {
					return guardedCopy(t, asmtest.Edges[(n+i)%2], m, gap)
				}
				for _, p := range asm.Usable() {
					apart, onA, onB := newRowCall(rows, cols, p, guard), newRowCall(rows, cols, p, restride[T]), newRowCall(rows, cols, p, restride[T])
					onA.out, onB.out = onA.a, onB.b
					for _, c := range []*rowCall[T]{apart, onA, onB} {
						k.call(c)
						asmtest.SameBits(t, k.name+" on "+p.String(), c.out.Data, restride(want.out, c.out.Stride-cols).Data)
						asmtest.SameBits(t, "the sums of "+k.name+" on "+p.String(), c.sums.Data, want.sums.Data)
					}
				}
			}
		})
	}
}

func TestRowKernelsKeepTheirBits(t *testing.T) {
	asmtest.EachKernel(t, testRowHashes[float32], testRowHashes[float64])
}

func testRowHashes[T kernels.Float](t *testing.T, p asm.Path) {
	for _, k := range rowKernels[T]() {
		short, long := newRowCall(18, 21, p, restride[T]), newRowCall(1, 4200, p, restride[T])
		k.call(short)
		k.call(long)
		want := asmtest.ByElement[T](rowHashes[k.name][0], rowHashes[k.name][1])
		if got := asmtest.Hash(short.out.Data, short.sums.Data, long.out.Data, long.sums.Data); got != want {
			t.Errorf("%s has the hash %s, want %s", k.name, got, want)
		}
	}
}

// rowHashes is for float32 and float64.
var rowHashes = map[string][2]string{
	"Exp":               {"9fe2f0eda4ac6af8", "3710fef7febe9b83"},
	"Log":               {"537cdfe8ed802b96", "37e230e980d88da6"},
	"Scale":             {"d8028eb6cdbe09a6", "6fa48bba9e9214bf"},
	"AddScaled":         {"a07a639e82e8f036", "9283481a6d1070e3"},
	"Dot":               {"290a61c2698d28e2", "8c166c0067ca66bb"},
	"AdamStep":          {"55f5e513ddd6880b", "9891ec60cb24ae84"},
	"Softmax":           {"bea5f9d2f5965b62", "07eaa1e13c9becfb"},
	"SoftmaxGrad":       {"1e062878acaf02e7", "0481d4294f2834b2"},
	"CrossEntropy":      {"537a0f5c232e1217", "2ad132d292f7f6a5"},
	"LayerNorm":         {"3fa63f902f78bee9", "fbd02b60cdc29171"},
	"RMSNorm":           {"a98f232aed95ff95", "12b48c1cbe2d99cc"},
	"LayerNormGrad":     {"70ce8d1b426337c9", "ed37f7abd44982cb"},
	"RMSNormGrad":       {"fddab3c3372b6830", "db9379593fc283eb"},
	"identity":          {"8b5cce5129f81a82", "61c5942b8082af6b"},
	"through identity":  {"8b5cce5129f81a82", "61c5942b8082af6b"},
	"relu":              {"1ede9c715a689bff", "8c82983720ddb384"},
	"through relu":      {"b62d72515a699800", "7d2636008243b86f"},
	"gelu":              {"ddd2b0fc80674188", "daf5e8b719f59c49"},
	"through gelu":      {"d7b0f4f2436a3250", "56999c078e799669"},
	"gelu-tanh":         {"8007aad6ddd59aab", "58bd93137ee6f626"},
	"through gelu-tanh": {"edd962e1db77c110", "c199ce91f7facd0d"},
	"silu":              {"89692ed4419874cb", "1f95b24031c6bff7"},
	"through silu":      {"d2a9e2eeed1b787f", "e9fa86bcbe2f6cf4"},
	"sigmoid":           {"c5f03b274b382649", "a9253f79272af87c"},
	"through sigmoid":   {"a61b7fafef6c0bf6", "ac7e2efc2c952abc"},
	"tanh":              {"0aa4ca9cb5318a60", "e91169e6e4fccac8"},
	"through tanh":      {"aed6b4cc0ebb4d9f", "b620f47bdf42c4c2"},
}

func TestInPlaceMistakesPanicBeforeWriting(t *testing.T) {
	y, x, narrow := filled[float32](2, 3, 7), filled[float32](2, 3, 7), filled[float32](2, 2, 7)
	u, v, w, labels := y.Row(0), x.Row(0), x.Row(1), []int{0, 1}
	left, right, packed := y.Slice(0, 2, 0, 2), y.Slice(0, 2, 1, 3), kernels.Pack(x, nil)
	adam := func(a kernels.Adam, step int) func() { return func() { kernels.AdamStep(u, v, w, y.Row(1), a, step) } }
	usual := kernels.Adam{Rate: 1, Epsilon: 1}
	for want, call := range map[string]func(){
		"Activate: there is no Activation 7":              func() { kernels.Activate(u, v, 7) },
		"ActivateGrad: there is no Activation 7":          func() { kernels.ActivateGrad(u, v, w, 7) },
		"LinearActivate: there is no Activation 9":        func() { kernels.LinearActivate(narrow, x, x, nil, 9) },
		"Packed.LinearActivate: there is no Activation 9": func() { packed.LinearActivate(narrow, x, 9) },
		"LinearActivate: y is 2×3":                        func() { kernels.LinearActivate(y, x, x, nil, kernels.GELU) },
		"Packed.LinearActivate: y is 2×3":                 func() { packed.LinearActivate(y, x, kernels.ReLU) },
		"Activate: dst has 2":                             func() { kernels.Activate(u[:2], v, kernels.Identity) },
		"ActivateGrad: dx overlaps x":                     func() { kernels.ActivateGrad(u, v, y.Data[1:4], kernels.GELU) },
		"Exp: dst overlaps src without being the same":    func() { kernels.Exp(u[1:], u[:2]) },
		"Log: dst has 3":                                  func() { kernels.Log(u, nil) },
		"Scale: dst overlaps x":                           func() { kernels.Scale(u[:2], 2, u[1:]) },
		"AddScaled: dst has 3":                            func() { kernels.AddScaled(u, 2, x.Data) },
		"Dot: y has 6":                                    func() { kernels.Dot(u, x.Data) },
		"TransposeInto: dst is 2×3":                       func() { kernels.TransposeInto(y, x) },
		"TransposeInto: dst overlaps src":                 func() { kernels.TransposeInto(narrow, narrow) },
		"Softmax: y is 2×3":                               func() { kernels.Softmax(y, narrow) },
		"Softmax: x.Data has 0":                           func() { kernels.Softmax(y, matrix[float32](2, 3)) },
		"Softmax: y overlaps x without being the same":    func() { kernels.Softmax(left, right) },
		"SoftmaxGrad: dx overlaps y":                      func() { kernels.SoftmaxGrad(left, narrow, matrix(2, 2, y.Data...)) },
		"CrossEntropy: labels has 1":                      func() { kernels.CrossEntropy(x, labels[:1]) },
		"CrossEntropy: labels[1] is 3":                    func() { kernels.CrossEntropy(x, []int{0, 3}) },
		"CrossEntropyGrad: labels[1] is 100":              func() { kernels.CrossEntropyGrad(y, x, []int{-1, 100}) },
		"LayerNorm: gain has 2":                           func() { kernels.LayerNorm(y, x, v[:2], nil, 1) },
		"LayerNorm: y overlaps bias":                      func() { kernels.LayerNorm(y, x, nil, u, 1) },
		"RMSNorm: eps is -1":                              func() { kernels.RMSNorm(y, x, nil, -1) },
		"LayerNormGrad: dy is 2×2":                        func() { kernels.LayerNormGrad(y, nil, nil, narrow, x, nil, 1) },
		"LayerNormGrad: dgain overlaps dbias":             func() { kernels.LayerNormGrad(y, v, v, y, y, nil, 1) },
		"RMSNormGrad: dgain overlaps gain":                func() { kernels.RMSNormGrad(y, v, y, y, v, 1) },
		"RMSNormGrad: eps is NaN":                         func() { kernels.RMSNormGrad(y, v, y, y, nil, nan[float32]()) },
		"AdamStep: m has 2":                               func() { kernels.AdamStep(u, v[:2], w, u, usual, 1) },
		"AdamStep: m overlaps v":                          func() { kernels.AdamStep(u, v, v, w, usual, 1) },
		"AdamStep: step is 0":                             adam(usual, 0),
		"AdamStep: Epsilon is 0":                          adam(kernels.Adam{Rate: 1}, 1),
		"AdamStep: Epsilon is 1e-60":                      adam(kernels.Adam{Rate: 1, Epsilon: 1e-60}, 1),
		"AdamStep: Rate is +Inf":                          adam(kernels.Adam{Rate: math.Inf(1), Epsilon: 1}, 1),
		"AdamStep: Decay is -1":                           adam(kernels.Adam{Decay: -1, Epsilon: 1}, 1),
		"AdamStep: Beta1 and Beta2 are 0 and 1":           adam(kernels.Adam{Beta2: 1, Epsilon: 1}, 1),
	} {
		if got := panicOf(call); !strings.HasPrefix(got, "kernels."+want) {
			t.Errorf("got the panic %q, want %q", got, want)
		}
		asmtest.SameBits(t, want, slices.Concat(y.Data, x.Data, narrow.Data), filled[float32](1, 16, 7).Data)
	}
}
