//go:build !race

package sgd

import (
	"fmt"
	"math"
	"runtime/debug"
	"testing"

	"github.com/basin/basin/kernels"
)

// Under the race detector no memory is kept between calls, hence the build tag.
// So does a collection, hence none.
func TestAStepAllocatesNothing(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for _, n := range []Network{network(ReLU, Bounded, 2, 2, 1), network(Tanh, CrossEntropy, 2, 2, 2)} {
		for name, rule := range everyRule(n.Dim()) {
			e := Ensemble[float32]{Objective: newRisk(t, n, randomData[float32](n, 3, 1)), Rule: rule, Schedule: Schedule{Rate: 0.1}}
			checkStepAllocations(t, fmt.Sprint(n, " ", name), e)
		}
	}
	for _, s := range everySetting[float32]() {
		checkStepAllocations(t, s.name, settingEnsemble(s))
	}
}

func checkStepAllocations(t *testing.T, name string, e Ensemble[float32]) {
	allocations := func(steps int) float64 {
		e.Steps = steps
		// The runtime's own rare allocations are counted too, so the least of a few runs is ours.
		least := math.Inf(1)
		for range 3 {
			least = min(least, testing.AllocsPerRun(1, func() {
				run(t, e, 0, 4, func(int, int, []float32) bool { return true }, kernels.Threads(1))
			}))
		}
		return least
	}
	steps := replicas(500)
	if extra := allocations(2+steps) - allocations(2); extra > 0 {
		t.Errorf("%s: %d more steps allocate %v more times", name, steps, extra)
	}
}
