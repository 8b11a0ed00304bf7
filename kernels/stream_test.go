package kernels_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/rng"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

var _ rand.Source = (*kernels.Source)(nil)

var stream = kernels.Stream{Seed: 0x0123456789abcdef, ID: 0xfedcba9876543210}

// offsets start fills inside a block, just before the low counter word carries
// in either precision, and near the stream's end.
var offsets = []uint64{0, 1, 2, 3, 77, 1<<33 - 45, 1<<34 - 45, 1<<34 - 256, 1<<60 - 700}

// The next three follow docs/noise.md, with exact arithmetic for the transform.

func specifiedBlock(kind, number uint64) rng.Counter {
	return rng.Counter{Seed: stream.Seed, ID: stream.ID, Block: kind<<60 + number}
}

func specifiedWord(kind, index uint64) uint64 {
	x0, x1, x2, x3 := specifiedBlock(kind, index/2).Philox()
	return [2]uint64{uint64(x0)<<32 + uint64(x1), uint64(x2)<<32 + uint64(x3)}[index%2]
}

func specifiedNormal[T kernels.Float](index uint64) float64 {
	if asm.SizeOf[T]() == 8 {
		first := index &^ 1
		cos, sin := asmtest.ExactNormals[T](specifiedWord(1, first), specifiedWord(1, first+1))
		return [2]float64{cos, sin}[index%2]
	}
	word := specifiedWord(0, index/4*2+index%2)
	cos, sin := asmtest.ExactNormals[T](word>>32, word&math.MaxUint32)
	return [2]float64{cos, sin}[index/2%2]
}

func TestStreamsFollowTheSpecification(t *testing.T) {
	asmtest.EachKernel(t, testSpecification[float32], testSpecification[float64])
}

func testSpecification[T kernels.Float](t *testing.T, p asm.Path) {
	for _, offset := range offsets {
		normal, portable, uniform := make([]T, 700), make([]T, 700), make([]T, 700)
		kernels.Normal(normal, stream, offset, on(p))
		kernels.Normal(portable, stream, offset, on(asm.Generic))
		asmtest.SameBits(t, fmt.Sprint("offset ", offset), normal, portable)
		kernels.Uniform(uniform, stream, offset, on(p))
		for i := range normal {
			index := offset + uint64(i)
			if want := specifiedNormal[T](index); !(math.Abs(float64(normal[i])-want) <= asmtest.ByElement[T](1e-5, 1e-13)) {
				t.Fatalf("normal %d is %v, want %v", index, normal[i], want)
			}
			want := asmtest.ByElement[T](float64(specifiedWord(2, index)>>40)/(1<<24), float64(specifiedWord(3, index)>>11)/(1<<53))
			if float64(uniform[i]) != want {
				t.Fatalf("uniform %d is %v, want %v", index, uniform[i], want)
			}
		}
	}
}

func specifiedInteger(index uint64, n int) (value, retries int) {
	bound, wordRange := big.NewInt(int64(n)), new(big.Int).Lsh(big.NewInt(1), 64)
	word, retry := specifiedWord(4, index), specifiedBlock(5, index)
	for ; ; retries++ {
		high, low := new(big.Int).DivMod(new(big.Int).Mul(new(big.Int).SetUint64(word), bound), wordRange, new(big.Int))
		if low.Cmp(new(big.Int).Mod(wordRange, bound)) >= 0 {
			return int(high.Int64()), retries
		}
		retry.Block, retry.ID = retry.Words()
		word = retry.Block
	}
}

func TestIntegersFollowTheSpecification(t *testing.T) {
	asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
		mostRetries := 0
		for _, n := range []int{1, 6, 1 << 20, math.MaxInt/3*2 + 7, math.MaxInt} {
			for _, offset := range offsets {
				got := make([]int, 201)
				kernels.Integers(got, n, stream, offset, on(p))
				for i := range got {
					want, retries := specifiedInteger(offset+uint64(i), n)
					if mostRetries = max(mostRetries, retries); got[i] != want {
						t.Fatalf("integer %d+%d below %d is %d, want %d", offset, i, n, got[i], want)
					}
				}
			}
		}
		if mostRetries < 3 && math.MaxInt > math.MaxInt32 {
			t.Errorf("no draw needed more than %d retries", mostRetries)
		}
	})
}

func TestSourceFollowsTheSpecification(t *testing.T) {
	source := kernels.NewSource(stream)
	for i := range uint64(500) {
		if got, want := source.Uint64(), specifiedWord(6, i); got != want {
			t.Fatalf("word %d is %#x, want %#x", i, got, want)
		}
	}
}

func TestSourceSeeksAndIsRestored(t *testing.T) {
	source := kernels.NewSource(stream)
	for _, offset := range offsets {
		source.Seek(offset)
		for i := offset; i < offset+500; i++ {
			state, err := source.MarshalBinary()
			var restored kernels.Source
			if err := errors.Join(err, restored.UnmarshalBinary(state)); err != nil {
				t.Fatal(err)
			}
			if want := specifiedWord(6, i); source.Uint64() != want || restored.Uint64() != want {
				t.Fatalf("word %d is wrong after a seek to %d", i, offset)
			}
		}
	}
}

func TestTheStateOfASourceKeepsItsFormat(t *testing.T) {
	const want = "philox:\x01\x23\x45\x67\x89\xab\xcd\xef\xfe\xdc\xba\x98\x76\x54\x32\x10" +
		"\x00\x00\x00\x00\x00\x00\x01\x02"
	source := kernels.NewSource(stream)
	source.Seek(0x102)
	for _, bad := range []string{"", want[1:], want[7:], want[:30], want + "\x00", want[:23] + "\x20" + want[24:]} {
		if source.UnmarshalBinary([]byte(bad)) == nil {
			t.Errorf("%q was taken for a state", bad)
		}
	}
	if got, _ := source.MarshalBinary(); string(got) != want {
		t.Errorf("the state is %q, want %q", got, want)
	}
}

func TestFewValuesHaveThePortableBits(t *testing.T) {
	asmtest.EachKernel(t, testFewValues[float32], testFewValues[float64])
}

func testFewValues[T kernels.Float](t *testing.T, p asm.Path) {
	for name, fill := range fills[T]() {
		for n := range 36 {
			got := asmtest.Guarded(t, asmtest.Edges[n%len(asmtest.Edges)], asmtest.Random[T](1, n))
			for _, offset := range append(offsets, 1<<33-5, 1<<34-5) {
				want := slices.Clone(got)
				fill(want, stream, offset, on(asm.Generic))
				fill(got, stream, offset, on(p))
				asmtest.SameBits(t, fmt.Sprint(name, " of ", n, " from ", offset), got, want)
			}
		}
	}
}

// fills are the calls that write floats, each from a slice of ones.
func fills[T kernels.Float]() map[string]func([]T, kernels.Stream, uint64, ...kernels.Option) {
	return map[string]func([]T, kernels.Stream, uint64, ...kernels.Option){
		"Normal": kernels.Normal[T], "Uniform": kernels.Uniform[T],
		"AddNormal": func(dst []T, s kernels.Stream, offset uint64, opts ...kernels.Option) {
			kernels.AddNormal(dst, 0.3, s, offset, opts...)
		},
	}
}

func TestPiecesMakeTheWhole(t *testing.T) {
	asmtest.EachKernel(t, testPieces[float32], testPieces[float64])
}

func testPieces[T kernels.Float](t *testing.T, p asm.Path) {
	for name, fill := range fills[T]() {
		whole := filled[T](1, 400, 1).Data
		fill(whole, stream, 0, on(p))
		for _, start := range []int{0, 1, 7, 16} {
			for _, n := range []int{0, 1, 7, 9, 15, 16, 31, 32, 33, 64, 97, 192, 383} {
				for _, edge := range asmtest.Edges {
					piece := asmtest.Guarded(t, edge, filled[T](1, n, 1).Data)
					fill(piece, stream, uint64(start), on(p))
					asmtest.SameBits(t, fmt.Sprint(name, " ", start, "+", n), piece, whole[start:start+n])
				}
			}
		}
	}
}

func TestAddNormalRoundsOnce(t *testing.T) {
	asmtest.EachKernel(t, testAddNormal[float32], testAddNormal[float64])
}

func testAddNormal[T kernels.Float](t *testing.T, p asm.Path) {
	got, want := asmtest.Random[T](1, 333), make([]T, 333)
	kernels.Normal(want, stream, 5, on(p))
	for i, z := range want {
		want[i] = scalar.FMA(-0.7, z, got[i])
	}
	kernels.AddNormal(got, -0.7, stream, 5, on(p))
	asmtest.SameBits(t, "AddNormal", got, want)
}

func TestThreadsChangeNoDraw(t *testing.T) {
	if testing.Short() {
		t.Skip("only large fills use threads")
	}
	asmtest.EachKernel(t, testFillThreads[float32], testFillThreads[float64])
}

func testFillThreads[T kernels.Float](t *testing.T, p asm.Path) {
	const n = 400_003
	for name, fill := range fills[T]() {
		got, want := filled[T](1, n, 1).Data, filled[T](1, n, 1).Data
		fill(got, stream, 3, on(p), kernels.Threads(3))
		fill(want, stream, 3, kernels.Threads(1))
		asmtest.SameBits(t, name, got, want)
	}
	got, want := make([]int, n), make([]int, n)
	kernels.Integers(got, 1000, stream, 3, on(p), kernels.Threads(3))
	kernels.Integers(want, 1000, stream, 3, kernels.Threads(1))
	if !slices.Equal(got, want) {
		t.Error("threads changed the integers")
	}
}

func TestNormalsKeepTheirBits(t *testing.T) {
	asmtest.EachKernel(t, testGoldenNormals[float32], testGoldenNormals[float64])
}

func testGoldenNormals[T kernels.Float](t *testing.T, p asm.Path) {
	z := make([]T, 10_000)
	kernels.Normal(z, stream, 1<<34-5000, on(p))
	if got, want := asmtest.Hash(z), asmtest.ByElement[T]("ae47fec72261bdd0", "3cd03d0e48f3f7ab"); got != want {
		t.Errorf("hash is %s, want %s: users' streams would change", got, want)
	}
}
