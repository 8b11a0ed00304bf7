package norms_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

var matrixCount = flag.Int("matrices", 180, "how many seeded matrices TestAgainstSVD compares")

// A family draws a matrix, given the tolerance that it will be judged by.
type family struct {
	name string
	draw func(rng *rand.Rand, tolerance float64) kernels.Matrix[float64]
}

var families = []family{
	{"Gaussian", func(rng *rand.Rand, _ float64) kernels.Matrix[float64] { return gaussian(rng, side(rng), side(rng)) }},
	{"low rank", func(rng *rand.Rand, _ float64) kernels.Matrix[float64] {
		rank := 1 + rng.IntN(5)
		return withSpectrum(rng, func(i int) float64 { return rng.Float64() * float64(max(rank-i, 0)) })
	}},
	{"clustered top", func(rng *rand.Rand, tolerance float64) kernels.Matrix[float64] {
		return topAbove(rng, logUniform(rng, tolerance/10, min(1e4*tolerance, 0.1)))
	}},
	{"top just beyond the tolerance", func(rng *rand.Rand, tolerance float64) kernels.Matrix[float64] {
		return topAbove(rng, logUniform(rng, 1.02*tolerance, 10*tolerance))
	}},
	{"equal top", func(rng *rand.Rand, _ float64) kernels.Matrix[float64] { return topAbove(rng, 0) }},
	{"graded values", func(rng *rand.Rand, _ float64) kernels.Matrix[float64] {
		rate := logUniform(rng, 1e-4, 10)
		return withSpectrum(rng, func(i int) float64 { return math.Exp(-rate * float64(i)) })
	}},
	{"graded entries", func(rng *rand.Rand, _ float64) kernels.Matrix[float64] {
		down, across := rng.NormFloat64()/8, rng.NormFloat64()/8
		return tabulate[float64](side(rng), side(rng), func(i, j int) float64 {
			return rng.NormFloat64() * math.Exp2(down*float64(i)+across*float64(j)-max(down, 0)*maxSide-max(across, 0)*maxSide)
		})
	}},
	{"tall", func(rng *rand.Rand, _ float64) kernels.Matrix[float64] {
		return gaussian(rng, 1000+rng.IntN(9000), 1+rng.IntN(6))
	}},
	{"wide", func(rng *rand.Rand, _ float64) kernels.Matrix[float64] {
		return gaussian(rng, 1+rng.IntN(6), 1000+rng.IntN(9000))
	}},
}

const maxSide = 200

func side(rng *rand.Rand) int { return 1 + rng.IntN(maxSide) }

func logUniform(rng *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, rng.Float64())
}

// topAbove has one singular value a relative gap above several equal ones,
// which are followed by a spread of smaller ones, or by none.
func topAbove(rng *rand.Rand, gap float64) kernels.Matrix[float64] {
	equal, rest := int(logUniform(rng, 1, 2*maxSide)), rng.Float64()
	return withSpectrum(rng, func(i int) float64 {
		switch {
		case i == 0:
			return 1 + gap
		case i <= equal:
			return 1
		}
		return rest * rng.Float64()
	})
}

// withSpectrum has the given singular values and random singular vectors.
func withSpectrum(rng *rand.Rand, value func(i int) float64) kernels.Matrix[float64] {
	rows, cols := side(rng), side(rng)
	left, right := orthonormalRows(rng, min(rows, cols), rows), orthonormalRows(rng, min(rows, cols), cols)
	for i := range min(rows, cols) {
		floats.Scale(value(i), right.RawRowView(i))
	}
	a := kernels.NewMatrix[float64](rows, cols)
	mat.NewDense(rows, cols, a.Data).Mul(left.T(), right)
	return a
}

func orthonormalRows(rng *rand.Rand, rows, cols int) *mat.Dense {
	q := dense(gaussian(rng, rows, cols))
	for i := range rows {
		row := q.RawRowView(i)
		for k := range 2 * i { // twice, for full accuracy
			floats.AddScaled(row, -floats.Dot(row, q.RawRowView(k%i)), q.RawRowView(k%i))
		}
		floats.Scale(1/floats.Norm(row, 2), row)
	}
	return q
}

// A tally is the worst that a comparison saw.
type tally struct {
	miss       float64 // in tolerances
	direct     float64 // the error of the direct method, relative
	slack      float64 // of the upper bound, relative
	iterations int
}

func TestAgainstSVD(t *testing.T) {
	skipIfShort(t)
	count := *matrixCount
	var worst tally
	for seed := range count {
		if seed/len(families)%2 == 0 {
			compareWithSVD[float64](t, seed, &worst)
		} else {
			compareWithSVD[float32](t, seed, &worst)
		}
	}
	t.Logf("%d matrices: worst miss %.2g tolerances, or %.2g if direct; loosest upper bound %.2g, most iterations %d",
		count, worst.miss, worst.direct, worst.slack, worst.iterations)
}

func compareWithSVD[T kernels.Float](t *testing.T, seed int, worst *tally) {
	rng, f, tolerance := rand.New(rand.NewPCG(uint64(seed), 7)), families[seed%len(families)], defaultTolerance[T]()
	drawn := f.draw(rng, tolerance)
	// Half of the matrices have their norm moved to an end of T's range.
	end := int(asmtest.ByElement[T](127.0, 1023.0))
	_, size := math.Frexp(mat.Norm(dense(drawn), 2))
	exponent := []int{0, 0, end - size, 8 - end - size}[rng.IntN(4)]
	a := timesPowerOfTwo[T](drawn, exponent)
	truth := singularValues(t, timesPowerOfTwo[float64](a, -exponent))[0]

	e, err := norms.Spectral(a)
	if err != nil {
		t.Errorf("seed %d, %s, %d×%d: %v", seed, f.name, a.Rows, a.Cols, err)
		return
	}
	const oracleError = 1e-14
	miss := 1 - math.Ldexp(e.Value, -exponent)/truth
	if !(miss >= -oracleError && miss <= tolerance && e.Residual <= tolerance) {
		t.Errorf("seed %d, %s, %d×%d: %+v misses by %g", seed, f.name, a.Rows, a.Cols, e, miss)
	}
	slack := math.Ldexp(must(norms.SpectralUpper(a))(t), -exponent)/truth - 1
	if !(slack >= 0 && slack <= 1e-3) {
		t.Errorf("seed %d, %s, %d×%d: the upper bound is off by %g", seed, f.name, a.Rows, a.Cols, slack)
	}
	if min(a.Rows, a.Cols) <= 64 {
		worst.direct = max(worst.direct, math.Abs(miss))
		wantClose(t, fmt.Sprint("seed ", seed, ", direct"), math.Ldexp(e.Value, -exponent), truth, oracleError)
	}
	worst.miss = max(worst.miss, miss/tolerance)
	worst.slack, worst.iterations = max(worst.slack, slack), max(worst.iterations, e.Iterations)
}
