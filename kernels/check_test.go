package kernels_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

// panicOf is the message that f panics with, or "".
func panicOf(f func()) (message string) {
	defer func() {
		if r := recover(); r != nil {
			message = fmt.Sprint(r)
		}
	}()
	f()
	return ""
}

func TestMistakesPanicBeforeWriting(t *testing.T) {
	type m = kernels.Matrix[float32]
	y, x, w := filled[float32](2, 2, 7), filled[float32](2, 3, 1), filled[float32](2, 3, 1)
	square, packed := filled[float32](2, 2, 1), kernels.Pack(w, nil)
	const no, tr = kernels.NoTrans, kernels.Trans
	for want, call := range map[string]func(){
		"Linear: x.Stride is 2":           func() { kernels.Linear(y, m{2, 3, x.Data, 2}, w, nil) },
		"Linear: w has the negative size": func() { kernels.Linear(y, x, m{-2, 3, w.Data, 3}, nil) },
		"Linear: x has the negative size": func() { kernels.Linear(y, m{2, math.MinInt, x.Data, 3}, w, nil) },
		"LinearReLU: y.Data has 3":        func() { kernels.LinearReLU(m{2, 2, y.Data[:3], 2}, x, w, nil) },
		"Linear: x.Data has 6":            func() { kernels.Linear(y, m{5, 3, x.Data, math.MaxInt/2 + 1}, w, nil) },
		"Linear: w is 2×2":                func() { kernels.Linear(y, x, square, nil) },
		"Linear: y is 1×2":                func() { kernels.Linear(y.Slice(0, 1, 0, 2), x, w, nil) },
		"Linear: bias has 0":              func() { kernels.Linear(y, x, w, []float32{}) },
		"Linear: y overlaps x":            func() { kernels.Linear(y, y, square, nil) },
		"Linear: y overlaps w":            func() { kernels.Linear(y, square, y, nil) },
		"Linear: y overlaps bias":         func() { kernels.Linear(y, x, w, y.Row(1)) },
		"Pack: bias has 3":                func() { kernels.Pack(w, x.Row(0)) },
		"PackInt8: bias has 3":            func() { kernels.PackInt8(w, x.Row(0)) },
		"PackBFloat16: w.Data has 0":      func() { kernels.PackBFloat16(m{2, 3, nil, 3}, nil) },
		"Pack: w.Data has 0":              func() { kernels.Pack(m{2, 3, nil, 3}, nil) },
		"Packed.Linear: x is 2×2":         func() { packed.Linear(y, square) },
		"Packed.LinearReLU: y is 2×3":     func() { packed.LinearReLU(w, x) },
		"Packed.Linear: y overlaps x":     func() { kernels.Pack(square, nil).Linear(y, y) },
		"Gemm: b is 2×2":                  func() { kernels.Gemm(no, no, 1, x, square, 0, y) },
		"Gemm: c is 2×2":                  func() { kernels.Gemm(tr, no, 1, x, w, 0, y) },
		"Gemm: c overlaps a":              func() { kernels.Gemm(no, no, 1, y, square, 0, y) },
		"Gemm: c overlaps b":              func() { kernels.Gemm(no, tr, 1, square, y, 0, y) },
		"InputGrad: w is 2×2":             func() { kernels.InputGrad(y, x, square) },
		"InputGrad: dx overlaps dy":       func() { kernels.InputGrad(y, y, square) },
		"InputGradReLU: x is 2×3":         func() { kernels.InputGradReLU(y, square, square, x) },
		"InputGradReLU: dx overlaps x":    func() { kernels.InputGradReLU(y, square, square, y) },
		"WeightGrad: dw is 2×2":           func() { kernels.WeightGrad(y, nil, square, x) },
		"WeightGrad: dbias has 3":         func() { kernels.WeightGrad(y, x.Row(0), square, square) },
		"WeightGrad: dbias overlaps dw":   func() { kernels.WeightGrad(y, y.Row(0), square, square) },
		"Normal: offset":                  func() { kernels.Normal(y.Data, kernels.Stream{}, 1<<60-3) },
		"AddNormal: offset":               func() { kernels.AddNormal(y.Data, 1, kernels.Stream{}, math.MaxUint64) },
		"Uniform: offset":                 func() { kernels.Uniform(y.Data, kernels.Stream{}, 1<<60) },
		"Integers: n is 0":                func() { kernels.Integers(make([]int, 1), 0, kernels.Stream{}, 0) },
		"NewMatrix: rows and cols":        func() { kernels.NewMatrix[float32](-1, -1) },
		"Matrix: row 2":                   func() { y.Row(2) },
		"Matrix: slice":                   func() { y.Slice(0, 1, 1, 3) },
	} {
		if got := panicOf(call); !strings.HasPrefix(got, "kernels."+want) {
			t.Errorf("got the panic %q, want %q", got, want)
		}
		if !slices.Equal(y.Data, []float32{7, 7, 7, 7}) {
			t.Fatalf("%s: the output was written", want)
		}
	}
}

func TestOverlapMeansASharedElement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		memory, uses := make([]float64, 64), make([]int, 64)
		rows := rapid.IntRange(1, 4).Draw(t, "rows")
		place := func() kernels.Matrix[float64] {
			start, cols := rapid.IntRange(0, 12).Draw(t, "start"), rapid.IntRange(1, 3).Draw(t, "cols")
			m := kernels.Matrix[float64]{Rows: rows, Cols: cols, Data: memory[start:], Stride: rapid.IntRange(cols, 9).Draw(t, "stride")}
			for i := range rows * cols {
				uses[start+i/cols*m.Stride+i%cols]++
			}
			return m
		}
		y, x := place(), place()
		message := panicOf(func() { kernels.Linear(y, x, kernels.NewMatrix[float64](y.Cols, x.Cols), nil) })
		if shared := slices.Contains(uses, 2); shared != (message != "") {
			t.Fatalf("an element is shared: %v, but the panic is %q", shared, message)
		}
	})
}

func TestOptionsCapTheISA(t *testing.T) {
	best := kernels.ActiveISA()
	for name, isa := range map[string]kernels.ISA{
		"generic": kernels.Generic, "avx2": kernels.AVX2, "avx512": kernels.AVX512, "neon": kernels.NEON, "unknown": 200,
	} {
		if isa.String() != name {
			t.Errorf("%s is named %v", name, isa)
		}
		want := best
		if isa == kernels.Generic || isa == kernels.AVX2 && best == kernels.AVX512 {
			want = isa
		}
		if got := kernels.ActiveISA(kernels.MaxISA(kernels.Generic), kernels.MaxISA(isa), kernels.Option{}); got != want {
			t.Errorf("capped at %v, the ISA is %v, want %v", isa, got, want)
		}
	}
}

func TestATransposedArgumentIsBlamed(t *testing.T) {
	const m, n, k = 32, 10, 384
	matrix := kernels.NewMatrix[float32]
	y, x, w := matrix(m, n), matrix(m, k), matrix(n, k)
	yT, xT, wT := matrix(n, m), matrix(k, m), matrix(k, n)
	const no, tr = kernels.NoTrans, kernels.Trans
	for culprit, call := range map[string]func(){
		"Linear: w":                   func() { kernels.Linear(y, x, wT, nil) },
		"LinearReLU: w":               func() { kernels.LinearReLU(y, x, wT, make([]float32, n)) },
		"Linear: x":                   func() { kernels.Linear(y, xT, w, nil) },
		"Linear: y":                   func() { kernels.Linear(yT, x, w, nil) },
		"Packed.Linear: the packed w": func() { kernels.Pack(wT, nil).Linear(y, x) },
		"Packed.Linear: x":            func() { kernels.Pack(w, nil).Linear(y, xT) },
		"InputGrad: w":                func() { kernels.InputGrad(x, y, wT) },
		"InputGrad: dy":               func() { kernels.InputGrad(x, yT, w) },
		"WeightGrad: dw":              func() { kernels.WeightGrad(wT, nil, y, x) },
		"WeightGrad: dy":              func() { kernels.WeightGrad(w, nil, yT, x) },
		"WeightGrad: x":               func() { kernels.WeightGrad(w, nil, y, xT) },
		"Gemm: a":                     func() { kernels.Gemm(tr, tr, 1, x, w, 0, y) },
		"Gemm: b":                     func() { kernels.Gemm(no, no, 1, x, w, 0, y) },
	} {
		if got := panicOf(call); !strings.HasPrefix(got, "kernels."+culprit+" is ") || !strings.HasSuffix(got, "looks transposed") {
			t.Errorf("%s is transposed, but the panic is %q", culprit, got)
		}
	}
}

func TestTransformerMistakesPanicBeforeWriting(t *testing.T) {
	y, x, narrow := filled[float64](2, 4, 7), filled[float64](2, 4, 1), filled[float64](2, 2, 1)
	short, two, grouped := x.Slice(0, 1, 0, 4), kernels.Heads{2, 2, true}, kernels.Heads{2, 1, false}
	for want, call := range map[string]func(){
		"Attention: h.Queries and h.Keys": func() { kernels.Attention(y, x, x, x, kernels.Heads{}) },
		"Attention: h.Queries":            func() { kernels.Attention(y, x, x, x, kernels.Heads{4, 3, false}) },
		"Attention: q has 4 columns":      func() { kernels.Attention(y, x, x, x, kernels.Heads{3, 1, false}) },
		"Attention: v has 3 columns":      func() { kernels.Attention(y, x, x, x.Slice(0, 2, 0, 3), two) },
		"Attention: k is 2×4":             func() { kernels.Attention(y, x, x, x, grouped) },
		"Attention: v is 1×4":             func() { kernels.Attention(y, x, x, short, two) },
		"Attention: y is 2×4":             func() { kernels.Attention(y, x, narrow, x, grouped) },
		"Attention: k has 1 rows":         func() { kernels.Attention(y, x, short, short, two) },
		"Attention: k.Data has 0":         func() { kernels.Attention(y, x, matrix[float64](2, 4), x, two) },
		"Attention: y overlaps q":         func() { kernels.Attention(y, y, x, x, two) },
		"Attention: y overlaps v":         func() { kernels.Attention(y, x, x, y, two) },
		"Rotary: y is 2×4":                func() { kernels.Rotary(y, narrow, []float64{1}, 0) },
		"Rotary: x has 4 columns, but 3":  func() { kernels.Rotary(y, x, []float64{1, 1, 1}, 0) },
		"Rotary: frequencies is empty":    func() { kernels.Rotary(y, x, nil, 0) },
		"Rotary: frequencies[1] is NaN":   func() { kernels.Rotary(y, x, []float64{1, math.NaN()}, 0) },
		"Rotary: frequencies[0] is 1e+12": func() { kernels.Rotary(y, x, []float64{1e12}, -2) },
		"Rotary: y overlaps frequencies":  func() { kernels.Rotary(y, x, y.Data[5:7], 0) },
		"Mul: x has 4":                    func() { kernels.Mul(y.Data, narrow.Data, x.Data) },
		"Mul: y has 1":                    func() { kernels.Mul(y.Data, x.Data, x.Data[:1]) },
		"AddMul: dst has 8":               func() { kernels.AddMul(y.Data, narrow.Data, narrow.Data) },
		"AddMul: dst overlaps y":          func() { kernels.AddMul(y.Data[:4], narrow.Data, y.Data[1:5]) },
		"Dropout: dst has 8":              func() { kernels.Dropout(y.Data, narrow.Data, 0.5, kernels.Stream{}, 0) },
		"Dropout: p is 1.5":               func() { kernels.Dropout(y.Data, x.Data, 1.5, kernels.Stream{}, 0) },
		"Dropout: p is NaN":               func() { kernels.Dropout(y.Data, x.Data, math.NaN(), kernels.Stream{}, 0) },
		"Dropout: offset":                 func() { kernels.Dropout(y.Data, x.Data, 0.5, kernels.Stream{}, 1<<60) },
		"MatrixOf: data has 8":            func() { kernels.MatrixOf(2, 3, x.Data) },
		"MatrixOf: data has 4":            func() { kernels.MatrixOf(-2, -2, narrow.Data) },
	} {
		if got := panicOf(call); !strings.HasPrefix(got, "kernels."+want) {
			t.Errorf("got the panic %q, want %q", got, want)
		}
		asmtest.SameBits(t, want, y.Data, filled[float64](2, 4, 7).Data)
	}
}
