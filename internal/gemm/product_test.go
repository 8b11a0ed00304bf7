package gemm_test

import (
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/internal/gemm"
)

// Package kernels tests the rest; only sgd uses a floor of -0 and gates by sign.
func TestSignBitCarriesTheMask(t *testing.T) {
	asmtest.EachKernel(t, testSignBit[float32], testSignBit[float64])
}

func testSignBit[T asm.Float](t *testing.T, p asm.Path) {
	const repeats = 11
	minusZero := T(math.Copysign(0, -1))
	row := func(values []T) gemm.View[T] { return gemm.View[T]{Data: values, RowStride: len(values), ColStride: 1} }
	z := slices.Repeat([]T{-2, 0, 3}, repeats)
	h, dz := make([]T, len(z)), make([]T, len(z))

	forward := gemm.Product[T]{M: 1, N: len(z), K: 1, A: row([]T{1}), B: row(z), C: h, Alpha: 1, Clamp: true, Floor: minusZero}
	forward.Run(p, 1)
	asmtest.SameBits(t, "forward", h, slices.Repeat([]T{minusZero, 0, 3}, repeats))

	backward := gemm.Product[T]{
		M: 1, N: len(z), K: 1, A: row([]T{5}), B: row(slices.Repeat([]T{1}, len(z))), C: dz, Alpha: 1,
		Gate: h, GateBySign: true,
	}
	backward.Run(p, 1)
	asmtest.SameBits(t, "backward", dz, slices.Repeat([]T{0, 5, 5}, repeats))
}
