package gemm

import (
	"testing"

	"github.com/basin/basin/asm"
)

// All routes give the same bits, so only this test sees one go unused.
func TestShapesTakeTheirRoutes(t *testing.T) {
	const (
		layer  = isLayer | termsAdjoin
		packed = layer | bByRows
	)
	whole := route{wholeLayer, 0, 1, 0}
	for _, c := range []struct {
		why              string
		path             asm.Path
		threads, m, n, k int
		form             form
		want             route
	}{
		{"no terms", asm.AVX512, 2, 5, 5, 0, layer, route{}},
		{"a tiny layer", asm.AVX512, 2, 5, 11, 9, layer, whole},
		{"the most terms that the stack takes", asm.AVX2, 2, 32, 32, 64, layer, whole},
		{"one term more", asm.AVX2, 2, 32, 32, 65, layer, route{blocked, 0, 1, 0}},
		{"a packed chain", asm.AVX512, 2, 16, 32, 256, packed, whole},
		{"two packed chains", asm.AVX512, 2, 16, 32, 257, packed, route{blocked, 0, 1, 0}},
		{"two rows on narrow panels", asm.AVX2, 2, 2, 64, 64, packed, route{blocked, 0, 1, 0}},
		{"two rows on wide ones", asm.AVX512, 2, 2, 128, 64, packed, whole},
		{"panels of another path", asm.AVX2, 2, 16, 32, 16, packed &^ isLayer, route{blocked, 0, 1, 0}},
		{"a single row", asm.AVX512, 1, 1, 1000, 1000, layer, route{banded, 0, 1, 1}},
		{"a single row, on weights a page apart", asm.AVX512, 1, 1, 1024, 1024, layer | crowdedB, route{banded, 0, 1, 4}},
		{"half a page apart", asm.AVX2, 1, 1, 512, 512, layer | halfCrowdedB, route{banded, 0, 1, 2}},
		{"a single row for two threads", asm.AVX2, 2, 1, 3000, 3000, termsAdjoin, route{banded, 0, 2, 1}},
		{"a single row that is added to C", asm.AVX512, 1, 1, 1000, 1008, termsAdjoin | readsMore, route{transposing, 0, 1, 0}},
		{"a few outputs with many chains", asm.AVX512, 1, 2, 5, 4000, layer, route{banded, 0, 1, 4}},
		{"fewer sums than a band has", asm.AVX512, 2, 2, 1, 9000, layer | gapless, route{lanewise, 0, 1, 0}},
		{"too few chains for the lanes", asm.AVX512, 1, 2, 1, 700, layer | gapless, route{wholeLayer, 1, 1, 0}},
		{"one chain more than the lanes", asm.AVX2, 1, 1, 7, 2307, layer | gapless, route{fewRowsLayer, 0, 1, 0}},
		{"half of a band", asm.AVX2, 1, 2, 13, 142, layer, route{fewRowsLayer, 0, 1, 0}},
		{"a few outputs", asm.AVX512, 1, 256, 10, 256, layer, route{wholeLayer, 10, 1, 0}},
		{"a few outputs of more rows than L2 holds", asm.AVX512, 1, 4096, 10, 256, layer, route{transposing, 10, 1, 0}},
		{"a few outputs with long sums", asm.AVX512, 1, 7, 5, 543, layer, route{wholeLayer, 5, 1, 0}},
		{"half a vector of outputs", asm.AVX512, 1, 23, 7, 27, packed, whole},
		{"a few rows", asm.AVX512, 2, 9, 31, 301, layer, route{fewRowsLayer, 0, 1, 0}},
		{"a few rows wider than the zeros of a nil bias", asm.AVX512, 1, 9, 1040, 65, layer, route{transposing, 0, 1, 0}},
		{"a few rows a page apart", asm.AVX512, 2, 7, 31, 1024, layer | crowdedA | crowdedB, route{transposing, 0, 1, 0}},
		{"a few outputs a page apart", asm.AVX512, 1, 64, 10, 1024, layer | crowdedB, route{transposing, 10, 1, 0}},
		{"too few rows to repay a copy of them", asm.AVX512, 1, 6, 5, 1024, layer | crowdedB, route{wholeLayer, 5, 1, 0}},
		{"a small layer with one column over", asm.AVX512, 1, 33, 17, 61, layer, route{wholeLayer, 1, 1, 0}},
		{"a few packed outputs", asm.AVX512, 1, 256, 3, 32, packed, route{wholeLayer, 3, 1, 0}},
		{"one column over", asm.AVX2, 1, 257, 129, 67, layer, route{blocked, 1, 1, 0}},
		{"a column that makes a tile two vectors wide", asm.AVX2, 1, 257, 137, 67, layer, route{blocked, 0, 1, 0}},
		{"the most rows that AVX2 transposes for", asm.AVX2, 1, 8, 1024, 1024, layer, route{transposing, 0, 1, 0}},
		{"one row more", asm.AVX2, 1, 9, 1024, 1024, layer, route{blocked, 0, 1, 0}},
		{"a row-major B", asm.AVX512, 1, 257, 129, 67, bByRows, route{blocked, 0, 1, 0}},
		{"too little for a thread", asm.AVX512, 2, 160, 160, 160, layer, route{transposing, 0, 1, 0}},
		{"enough for two", asm.AVX512, 8, 192, 192, 192, layer, route{transposing, 0, 2, 0}},
		{"enough for more than are allowed", asm.AVX2, 3, 1024, 1024, 1024, bByRows, route{blocked, 0, 3, 0}},
		{"deltas behind a ReLU", asm.AVX512, 1, 256, 785, 64, maybeSparse | bByRows, route{sparse, 0, 1, 0}},
		{"more terms than a mask has", asm.AVX512, 1, 256, 785, 65, maybeSparse | bByRows, route{blocked, 0, 1, 0}},
		{"int8 weights", asm.AVX2, 2, 512, 512, 128, inInt8 | bByRows, route{quantizing, 0, 2, 0}},
		{"no layer kernel", asm.Generic, 1, 5, 11, 9, layer, route{blocked, 0, 1, 0}},
		{"no kernel for few outputs", asm.Generic, 1, 256, 10, 256, layer, route{blocked, 0, 1, 0}},
		{"no sparse kernel", asm.Generic, 1, 256, 785, 64, maybeSparse | bByRows, route{blocked, 0, 1, 0}},
	} {
		if got := chooseRoute[float32](c.path, c.threads, c.m, c.n, c.k, c.form); got != c.want {
			t.Errorf("%s on %v: the route is %+v, want %+v", c.why, c.path, got, c.want)
		}
	}
}

func TestProductsKnowTheirForm(t *testing.T) {
	byRows, byColumns := View[float32]{RowStride: 9, ColStride: 1}, View[float32]{RowStride: 1, ColStride: 9}
	biased := Epilogue[float32]{Bias: []float32{1}}
	for i, c := range []struct {
		product Product[float32]
		want    form
	}{
		{Product[float32]{M: 9, N: 9, A: byColumns, B: byRows}, bByRows | gapless},
		{Product[float32]{A: byRows, B: byColumns, Epilogue: Epilogue[float32]{Beta: 1}}, termsAdjoin | readsMore},
		{Product[float32]{A: byColumns, B: byColumns}, 0},
		{Product[float32]{A: byRows, B: byRows}, bByRows},
		{Product[float32]{A: byRows, B: byRows, SkipZeros: true}, bByRows | maybeSparse},
		{Product[float32]{A: byRows, B: byRows, SkipZeros: true, Epilogue: biased}, bByRows},
	} {
		if got := c.product.form(); got != c.want {
			t.Errorf("product %d has the form %b, want %b", i, got, c.want)
		}
	}
}

func TestTinyLayersSkipTheRouter(t *testing.T) {
	for size, want := range map[[3]int]bool{
		{5, 11, 9}: true, {64, 256, 64}: true, {64, 2, 64}: false,
		{65, 16, 1}: false, {1, 257, 1}: false, {1, 16, 65}: false,
		{0, 16, 1}: false, {1, 0, 1}: false, {1, 16, 0}: false,
	} {
		if got := isTiny(size[0], size[1], size[2]); got != want {
			t.Errorf("%v counts as tiny: %v, want %v", size, got, want)
		}
	}
}
