package stats

import (
	"math"
	"testing"

	"github.com/basin/basin/kernels"
)

func TestIntervalsCoverTheTruth(t *testing.T) {
	const trials = 400
	covered := map[string]int{}
	for trial := range uint64(trials) {
		z, u := make([]float64, 120), make([]float64, 200)
		kernels.Normal(z, kernels.Stream{Seed: trial}, 0)
		kernels.Uniform(u, kernels.Stream{Seed: trial}, 0)
		mean := func(part int, centre float64) Estimate {
			return MeanOf(z[40*part:40*part+40], func(z float64) float64 { return centre * (1 + 0.3*z) })
		}
		steps := Histogram{}
		for _, v := range u {
			steps[int(1e6*v)]++
		}
		for name, c := range map[string]struct {
			Estimate
			truth float64
		}{
			"mean":       {mean(0, 2), 2},
			"difference": {mean(0, 2).Minus(mean(1, 3)), -1},
			"exponent":   {Exponent([]float64{1, 4, 16}, []Estimate{mean(0, 1), mean(1, 2), mean(2, 4)}), 0.5},
			"quantile":   {steps.Quantile(0.8, 1e6), 8e5},
		} {
			if c.Low <= c.truth && c.truth <= c.High {
				covered[name]++
			}
		}
	}
	if len(covered) != 4 {
		t.Errorf("only these ever cover it: %v", covered)
	}
	for name, count := range covered {
		if coverage := float64(count) / trials; math.Abs(coverage-0.955) > 0.035 {
			t.Errorf("the coverage of a %s is %v", name, coverage)
		}
	}
}
