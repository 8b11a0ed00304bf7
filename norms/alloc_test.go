//go:build !race

package norms_test

import (
	"testing"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

// Under the race detector no memory is kept between calls, hence the build tag.
func TestNoAllocationInSteadyState(t *testing.T) {
	tiny, single, double := uniform[float64](1, 2, 4), uniform[float32](1, 140, 30), uniform[float64](1, 140, 30)
	large, batch, values := uniform[float64](1, 70, 150), []kernels.Matrix[float32]{single, single}, make([]float64, 2)
	var s norms.Solver[float32]
	for name, call := range map[string]func(){
		"tiny":      func() { _, _ = norms.Spectral(tiny) },
		"float64":   func() { _, _ = norms.Spectral(double, norms.Threads(1), norms.Tolerance(1e-5)) },
		"large":     func() { _, _ = norms.Spectral(large) },
		"batch":     func() { _ = norms.SpectralBatch(values, batch) },
		"upper":     func() { _, _ = norms.SpectralUpper(large) },
		"PQ":        func() { norms.PQ(single, 1.5, 3) },
		"vectors":   func() { _, _ = s.Spectral(single) },
		"Power":     func() { _, _ = s.Power(single, 2) },
		"Rescale":   func() { _, _ = norms.Rescale(single, 1) },
		"Frobenius": func() { norms.Frobenius(single) },
		"L21":       func() { norms.L21(double, norms.ByColumns()) },
	} {
		if allocations := testing.AllocsPerRun(5, call); allocations != 0 {
			t.Errorf("%s allocates %g times", name, allocations)
		}
	}
}
