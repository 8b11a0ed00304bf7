package kernels_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/basin/basin/kernels"
)

// These run on the best path alone: other tests show that all give the same bits.

func sampleSize() int {
	if testing.Short() {
		return 1 << 11
	}
	return 1 << 20
}

func widen[T kernels.Float | int](values []T) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

func draw[T kernels.Float](fill func([]T, kernels.Stream, uint64, ...kernels.Option), s kernels.Stream, n int) []float64 {
	values := make([]T, n)
	fill(values, s, 0)
	return widen(values)
}

func within(t *testing.T, what string, got, want, standardError float64) {
	t.Helper()
	if z := (got - want) / standardError; !(math.Abs(z) <= 4.5) {
		t.Errorf("%s is %.6g, want %.6g: %.1f standard errors off", what, got, want, z)
	}
}

// follows is the Kolmogorov–Smirnov test at the level 1e-5.
func follows(t *testing.T, what string, values []float64, cdf func(float64) float64) {
	t.Helper()
	n, distance := float64(len(values)), 0.0
	for i, v := range slices.Sorted(slices.Values(values)) {
		distance = max(distance, cdf(v)-float64(i)/n, float64(i+1)/n-cdf(v))
	}
	if scaled := distance * math.Sqrt(n); !(scaled <= 2.47) {
		t.Errorf("%s: √n times the distance from its distribution is %.2f", what, scaled)
	}
}

// unrelated looks at squares too, since normals that share a radius would show
// only there.
func unrelated(t *testing.T, what string, a, b []float64) {
	t.Helper()
	squares := func(values []float64) []float64 {
		squared := make([]float64, len(values))
		for i, v := range values {
			squared[i] = v * v
		}
		return squared
	}
	standardError := 1 / math.Sqrt(float64(len(a)))
	within(t, "the correlation of "+what, stat.Correlation(a, b, nil), 0, standardError)
	within(t, "the correlation of the squares of "+what, stat.Correlation(squares(a), squares(b), nil), 0, standardError)
}

func checkTail(t *testing.T, limit float64, count, n int) {
	t.Helper()
	want := float64(n) * math.Erfc(limit/math.Sqrt2)
	within(t, fmt.Sprint("the count beyond ±", limit), float64(count), want, math.Sqrt(want+1))
}

func TestNormalsAreNormal(t *testing.T) {
	t.Run("float32", testNormality[float32])
	t.Run("float64", testNormality[float64])
}

func testNormality[T kernels.Float](t *testing.T) {
	z := draw(kernels.Normal[T], stream, sampleSize())
	moments := []float64{1, 0, 1, 0, 3, 0, 15, 0, 105, 0, 945, 0, 10395}
	for k := 1; k <= 6; k++ {
		variance := moments[2*k] - moments[k]*moments[k]
		within(t, fmt.Sprint("moment ", k), stat.MomentAbout(float64(k), z, 0, nil), moments[k], math.Sqrt(variance/float64(len(z))))
	}
	follows(t, "the normals", z, distuv.UnitNormal.CDF)
	for _, limit := range []float64{1, 2, 3, 4} {
		beyond := slices.DeleteFunc(slices.Clone(z), func(v float64) bool { return math.Abs(v) <= limit })
		checkTail(t, limit, len(beyond), len(z))
	}

	// Neighbours, and then the same lane of the next vectors.
	for _, lag := range []int{1, 2, 3, 4, 8, 16, 32, 160} {
		unrelated(t, fmt.Sprint("values ", lag, " apart"), z[lag:], z[:len(z)-lag])
	}
	const lanes = 32
	var byLane [lanes][]float64
	for i, v := range z {
		byLane[i%lanes] = append(byLane[i%lanes], v)
	}
	for i, lane := range byLane {
		follows(t, fmt.Sprint("lane ", i), lane, distuv.UnitNormal.CDF)
		if i > 0 && !testing.Short() {
			unrelated(t, fmt.Sprint("lanes 0 and ", i), byLane[0], lane)
		}
	}
}

func TestStreamsAndKindsAreUnrelated(t *testing.T) {
	n := max(sampleSize()/16, 1<<10)
	var names []string
	var series [][]float64
	add := func(name string, values []float64) {
		for i, other := range series {
			unrelated(t, names[i]+" and "+name, other, values)
		}
		names, series = append(names, name), append(series, values)
	}
	for _, s := range []kernels.Stream{{}, {Seed: 1}, {Seed: 1<<31 - 1}, {Seed: 1 << 32}, {Seed: 1 << 63}, {ID: 1}, {ID: 1 << 32}, {Seed: 1, ID: 1}} {
		add(fmt.Sprint("float32 normals of ", s), draw(kernels.Normal[float32], s, n))
	}
	add("float64 normals", draw(kernels.Normal[float64], kernels.Stream{}, n))
	add("float32 uniforms", draw(kernels.Uniform[float32], kernels.Stream{}, n))
	add("float64 uniforms", draw(kernels.Uniform[float64], kernels.Stream{}, n))
	integers, words, source := make([]int, n), make([]float64, n), kernels.NewSource(kernels.Stream{})
	kernels.Integers(integers, 1000, kernels.Stream{}, 0)
	add("integers", widen(integers))
	for i := range words {
		words[i] = float64(source.Uint64()) / (1 << 64)
	}
	add("the source", words)
}

func TestUniformsAndIntegersAreEven(t *testing.T) {
	n := max(sampleSize()/4, 1<<11)
	follows(t, "float32 uniforms", draw(kernels.Uniform[float32], stream, n), distuv.UnitUniform.CDF)
	follows(t, "float64 uniforms", draw(kernels.Uniform[float64], stream, n), distuv.UnitUniform.CDF)
	viaRand, random := make([]float64, n), rand.New(kernels.NewSource(stream))
	for i := range viaRand {
		viaRand[i] = random.Float64()
	}
	follows(t, "math/rand on the source", viaRand, distuv.UnitUniform.CDF)

	// Without its retries, the second bound would give one residue a quarter of
	// the draws.
	for _, bound := range []int{3, (math.MaxInt>>2 + 1) * 3} {
		integers := make([]int, n)
		kernels.Integers(integers, bound, stream, 0)
		var residues [3]float64
		for _, v := range integers {
			residues[v%3]++
		}
		for r, count := range residues {
			within(t, fmt.Sprint("the count of residue ", r, " below ", bound), count, float64(n)/3, math.Sqrt(float64(n)*2/9))
		}
	}
}
