package kernels_test

import (
	"fmt"
	"math"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

type attentionShape struct {
	tokens, keys, size, valueSize int
	kernels.Heads
}

// attentionShapes have one block of queries and several, in groups and not, on one chain of keys and more.
func attentionShapes() []attentionShape {
	shapes := []attentionShape{
		{1, 1, 1, 1, kernels.Heads{1, 1, true}},
		{5, 3, 7, 2, kernels.Heads{2, 2, false}},
		{1, 261, 16, 16, kernels.Heads{6, 2, true}},
		{19, 19, 3, 5, kernels.Heads{6, 2, true}},
		{53, 53, 4, 4, kernels.Heads{1, 1, true}},
		{2, 9, 2, 17, kernels.Heads{50, 1, true}},
	}
	if !testing.Short() {
		shapes = append(shapes,
			attentionShape{101, 77, 32, 70, kernels.Heads{3, 3, false}},
			attentionShape{67, 530, 9, 16, kernels.Heads{4, 2, true}},
			attentionShape{55, 60, 260, 3, kernels.Heads{1, 1, true}},
			attentionShape{60, 4120, 2, 2, kernels.Heads{1, 1, true}})
	}
	return shapes
}

func attentionInputs[T kernels.Float](s attentionShape) (q, k, v kernels.Matrix[T]) {
	q = random[T](1, s.tokens, s.Queries*s.size)
	kernels.Scale(q.Data, 6, q.Data)
	return q, random[T](2, s.keys, s.Keys*s.size), random[T](3, s.keys, s.Keys*s.valueSize)
}

func attend[T kernels.Float](q, k, v kernels.Matrix[T], h kernels.Heads, opts ...kernels.Option) kernels.Matrix[T] {
	y := filled(q.Rows, v.Cols/h.Keys*h.Queries, nan[T]())
	kernels.Attention(y, q, k, v, h, opts...)
	return y
}

// eachQuery has one call set one head of one token, from the keys and values that it sees.
func eachQuery[T kernels.Float](
	s attentionShape, q, k, v kernels.Matrix[T], set func(y, q, k, v kernels.Matrix[T]),
) kernels.Matrix[T] {
	y := kernels.NewMatrix[T](s.tokens, s.Queries*s.valueSize)
	for i := range s.tokens {
		seen := s.keys
		if s.Causal {
			seen -= s.tokens - 1 - i
		}
		for h := range s.Queries {
			g := h * s.Keys / s.Queries
			set(y.Slice(i, i+1, h*s.valueSize, (h+1)*s.valueSize), q.Slice(i, i+1, h*s.size, (h+1)*s.size),
				k.Slice(0, seen, g*s.size, (g+1)*s.size), v.Slice(0, seen, g*s.valueSize, (g+1)*s.valueSize))
		}
	}
	return y
}

func TestAttentionIsThatOfPlainLoops(t *testing.T) {
	for _, s := range attentionShapes() {
		q, k, v := attentionInputs[float64](s)
		want := eachQuery(s, q, k, v, func(y, q, k, v kernels.Matrix[float64]) {
			total := 0.0
			for j := range k.Rows {
				weight := math.Exp(floats.Dot(q.Row(0), k.Row(j)) / math.Sqrt(float64(k.Cols)))
				floats.AddScaled(y.Row(0), weight, v.Row(j))
				total += weight
			}
			floats.Scale(1/total, y.Row(0))
		})
		if got := attend(q, k, v, s.Heads); !floats.EqualApprox(got.Data, want.Data, 1e-13) {
			t.Errorf("%v is off by %g", s, floats.Distance(got.Data, want.Data, math.Inf(1)))
		}
	}
}

func TestAttentionHasTheBitsOfGemmAndSoftmax(t *testing.T) {
	t.Run("float32", testAttentionBits[float32])
	t.Run("float64", testAttentionBits[float64])
}

func testAttentionBits[T kernels.Float](t *testing.T) {
	for n, s := range attentionShapes() {
		q, k, v := attentionInputs[T](s)
		want := eachQuery(s, q, k, v, func(y, q, k, v kernels.Matrix[T]) {
			scores := kernels.NewMatrix[T](1, k.Rows)
			kernels.Gemm(kernels.NoTrans, kernels.Trans, T(1/math.Sqrt(float64(k.Cols))), q, k, 0, scores)
			kernels.Softmax(scores, scores)
			kernels.Gemm(kernels.NoTrans, kernels.NoTrans, 1, scores, v, 0, y)
		})
		edge := asmtest.Edges[n%2]
		q, k, v = guardedCopy(t, edge, q, 1), guardedCopy(t, edge, k, 2), guardedCopy(t, edge, v, 3)
		for _, p := range asm.Usable() {
			y := guardedCopy(t, edge, filled[T](want.Rows, want.Cols, 7), 4)
			kernels.Attention(y, q, k, v, s.Heads, on(p))
			asmtest.SameBits(t, fmt.Sprint(s, " on ", p), y.Data, restride(want, 4).Data)
		}
	}
}

func TestATokenHasTheSameBitsHoweverItIsFed(t *testing.T) {
	asmtest.EachKernel(t, testFeeding[float32], testFeeding[float64])
}

func testFeeding[T kernels.Float](t *testing.T, p asm.Path) {
	tokens := 530
	if testing.Short() {
		tokens = 40
	}
	inf := T(math.Inf(1))
	rows := func(m kernels.Matrix[T], first, end int) kernels.Matrix[T] { return m.Slice(first, end, 0, m.Cols) }
	for _, h := range []kernels.Heads{{2, 2, true}, {3, 1, true}} {
		q, k, v := attentionInputs[T](attentionShape{tokens, tokens, 3, 2, h})
		clean := attend(q, k, v, h, on(p))
		// The flaws are in the middle of a block of queries, and of a chain of keys.
		flawed := tokens - 11
		v.Set(flawed, 1, inf)
		v.Set(flawed+2, 0, nan[T]())
		k.Set(flawed+4, 0, -inf)
		k.Set(flawed+5, 2, nan[T]())
		q.Set(flawed+1, 0, inf)
		whole := attend(q, k, v, h, on(p))
		sameMatrix(t, "the tokens before the flaws", rows(whole, 0, flawed), rows(clean, 0, flawed))
		if got := whole.At(flawed, 1); got != inf {
			t.Errorf("the token with an infinite value gets %v", got)
		}
		for _, chunk := range []int{1, 7, 257} {
			for first := 0; first < tokens; first += chunk {
				end := min(first+chunk, tokens)
				got := attend(rows(q, first, end), rows(k, 0, end), rows(v, 0, end), h, on(p))
				sameMatrix(t, fmt.Sprint(h, " on tokens ", first, " to ", end), got, rows(whole, first, end))
			}
		}
	}
}

func TestAttentionOnThreads(t *testing.T) {
	if testing.Short() {
		t.Skip("only large calls use threads")
	}
	for _, s := range []attentionShape{
		{301, 333, 64, 64, kernels.Heads{2, 1, true}}, {99, 200, 32, 32, kernels.Heads{13, 13, false}},
		{1, 5000, 64, 64, kernels.Heads{16, 4, true}},
	} {
		q, k, v := attentionInputs[float32](s)
		var got singles
		if asmtest.GoroutinesStarted(func() { got = attend(q, k, v, s.Heads, kernels.Threads(3)) }) == 0 {
			t.Errorf("%v used no threads", s)
		}
		sameMatrix(t, fmt.Sprint(s), got, attend(q, k, v, s.Heads, kernels.Threads(1)))
	}
}

func TestAttentionTakesMemoryLinearInTheTokens(t *testing.T) {
	if testing.Short() {
		t.Skip("needs many tokens")
	}
	const tokens = 3000
	s := attentionShape{tokens, tokens, 8, 8, kernels.Heads{1, 1, true}}
	q, k, v := attentionInputs[float32](s)
	var before, after runtime.MemStats
	runtime.GC() // twice empties the pool of scratch
	runtime.GC()
	runtime.ReadMemStats(&before)
	attend(q, k, v, s.Heads, kernels.Threads(1))
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / tokens; each > 512 {
		t.Errorf("it takes %d bytes a token", each)
	}
}

func TestAttentionWithoutKeysOrQueries(t *testing.T) {
	q, none, h := random[float32](1, 2, 4), kernels.NewMatrix[float32](0, 4), kernels.Heads{Queries: 2, Keys: 2}
	sameMatrix(t, "with no keys", attend(q, none, none, h), kernels.NewMatrix[float32](2, 4))
	sameMatrix(t, "with no queries", attend(none, q, q, h), none)
	sameMatrix(t, "with nothing", attend(singles{}, singles{}, singles{}, h), singles{})
}
