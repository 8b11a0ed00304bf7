package gemm_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/internal/gemm"
)

// Package kernels tests the rest; only sgd uses SignedReLU and gates by sign.
func TestSignBitCarriesTheMask(t *testing.T) {
	asmtest.EachKernel(t, testSignBit[float32], testSignBit[float64])
}

func testSignBit[T asm.Float](t *testing.T, p asm.Path) {
	const repeats = 11
	minusZero := T(math.Copysign(0, -1))
	row := func(values []T) gemm.View[T] { return gemm.View[T]{Data: values, RowStride: len(values), ColStride: 1} }
	z := slices.Repeat([]T{-2, 0, 3}, repeats)
	h, dz := make([]T, len(z)), make([]T, len(z))

	forward := gemm.Product[T]{M: 1, N: len(z), K: 1, A: row([]T{1}), B: row(z), C: h, Epilogue: gemm.Epilogue[T]{Alpha: 1, Activation: gemm.SignedReLU}}
	forward.Run(p, 1)
	asmtest.SameBits(t, "forward", h, slices.Repeat([]T{minusZero, 0, 3}, repeats))

	backward := gemm.Product[T]{
		M: 1, N: len(z), K: 1, A: row([]T{5}), B: row(slices.Repeat([]T{1}, len(z))), C: dz,
		Epilogue: gemm.Epilogue[T]{Alpha: 1, Gate: h, GateBySign: true},
	}
	backward.Run(p, 1)
	asmtest.SameBits(t, "backward", dz, slices.Repeat([]T{0, 5, 5}, repeats))
}

func TestCostlyActivationsMeetEachSumOnce(t *testing.T) {
	asmtest.EachKernel(t, testCostlyActivation[float32], testCostlyActivation[float64])
}

func testCostlyActivation[T asm.Float](t *testing.T, p asm.Path) {
	matrix := func(seed uint64, rows, cols int) *asm.Matrix[T] {
		return &asm.Matrix[T]{Rows: rows, Cols: cols, Data: asmtest.Random[T](seed, rows*(cols+1)), Stride: cols + 1}
	}
	for _, shape := range [][3]int{{3, 5, 0}, {3, 5, 7}, {50, 33, 257}, {40, 3, 300}} {
		m, n, k := shape[0], shape[1], shape[2]
		x, w, bias, want := matrix(1, m, k), matrix(2, n, k), asmtest.Random[T](3, n), matrix(4, m, n)
		gemm.Layer(p, 1, want, x, w, bias, gemm.Identity)
		for i := range m {
			for j, sum := range want.Data[i*want.Stride:][:n] {
				want.Data[i*want.Stride+j] = scalar.Tanh(sum)
			}
		}
		got, packed := matrix(4, m, n), matrix(4, m, n)
		gemm.Layer(p, 1, got, x, w, bias, gemm.Tanh)
		weights := gemm.Pack(p, *w)
		weights.Bias = bias
		weights.Layer(p, 1, packed, x, gemm.Tanh)
		asmtest.SameBits(t, fmt.Sprint(shape), got.Data, want.Data)
		asmtest.SameBits(t, fmt.Sprint("packed ", shape), packed.Data, want.Data)
	}
}

// 1153 columns leave the last task a single one, and 40 make the threads share the rows.
func TestThreadsShareBands(t *testing.T) {
	if testing.Short() {
		t.Skip("only large calls use threads")
	}
	asmtest.EachKernel(t, testSharedBands[float32], testSharedBands[float64])
}

func testSharedBands[T asm.Float](t *testing.T, p asm.Path) {
	for _, s := range [][3]int{{3, 1153, 2050}, {4, 40, 40_000}} {
		m, n, k := s[0], s[1], s[2]
		product := gemm.Product[T]{
			M: m, N: n, K: k, C: make([]T, m*n), CStride: n,
			A:        gemm.View[T]{Data: asmtest.Random[T](1, m*k), RowStride: k, ColStride: 1},
			B:        gemm.View[T]{Data: asmtest.Random[T](2, n*k), RowStride: 1, ColStride: k},
			Epilogue: gemm.Epilogue[T]{Alpha: 0.03, Bias: asmtest.Random[T](3, n), Activation: gemm.SiLU},
		}
		product.Run(p, 2)
		got := slices.Clone(product.C)
		product.Gate = slices.Repeat([]T{1}, n) // open, but not for the kernel of bands
		product.Run(p, 1)
		asmtest.SameBits(t, fmt.Sprint(s), got, product.C)
	}
}
