// Package asmtest is what the tests of kernels share: every path, guarded
// memory, seeded inputs and comparison of bits.
package asmtest

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/basin/basin/asm"
)

// EachPath runs body as a subtest on every path that this process can take.
func EachPath(t *testing.T, body func(t *testing.T, p asm.Path)) {
	t.Helper()
	for _, p := range asm.Usable() {
		t.Run(p.String(), func(t *testing.T) { body(t, p) })
	}
}

// EachKernel runs the two instances of a generic test on every path.
func EachKernel(t *testing.T, single, double func(t *testing.T, p asm.Path)) {
	t.Helper()
	t.Run("float32", func(t *testing.T) { EachPath(t, single) })
	t.Run("float64", func(t *testing.T) { EachPath(t, double) })
}

// Random returns n values in [-1, 1) that depend on the seed alone, on every
// platform.
func Random[T asm.Float](seed uint64, n int) []T {
	source := rand.NewPCG(seed, 0)
	values := make([]T, n)
	for i := range values {
		values[i] = T(float64(int64(source.Uint64())>>11) / (1 << 52))
	}
	return values
}

// Eps is the distance from 1 to the next T.
func Eps[T asm.Float]() float64 {
	if asm.SizeOf[T]() == 4 {
		return 0x1p-23
	}
	return 0x1p-52
}

// bits gives every NaN one pattern, since payloads differ between machines.
func bits[T asm.Float](x T) uint64 {
	if math.IsNaN(float64(x)) {
		return math.MaxUint64
	}
	return math.Float64bits(float64(x))
}

// SameBits stops the test at the first element that differs, in the sign of
// zero too. Any two NaNs are the same.
func SameBits[T asm.Float](t testing.TB, what string, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	for i := range got {
		if bits(got[i]) != bits(want[i]) {
			t.Fatalf("%s: element %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

// Hash is a short digest of the values' bits, for golden tests.
func Hash[T asm.Float](slices ...[]T) string {
	var data []byte
	for _, values := range slices {
		for _, x := range values {
			data = binary.LittleEndian.AppendUint64(data, bits(x))
		}
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// ByElement picks the float32 or the float64 expectation.
func ByElement[T asm.Float, V string | float64](single, double V) V {
	if asm.SizeOf[T]() == 4 {
		return single
	}
	return double
}
