package gate

import (
	"math/rand/v2"
	"testing"
)

// timings returns long-tailed samples of which the second cost slowdown times the first.
func timings(random *rand.Rand, n int, slowdown, drift float64) (before, after []float64) {
	for range n {
		speed := 100 * (1 + drift*random.Float64())
		before = append(before, speed*(1+0.03*random.ExpFloat64()))
		after = append(after, speed*(1+0.03*random.ExpFloat64())*slowdown)
	}
	return before, after
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	const trials = 1000
	for name, weigh := range map[string]func(before, after []float64) Evidence{"paired": Paired, "independent": Independent} {
		random, covered := rand.New(rand.NewPCG(1, 2)), 0
		for range trials {
			if e := weigh(timings(random, 12, 1.1, 0)); e.Low <= 0.1 && 0.1 <= e.High {
				covered++
			}
		}
		if covered < 925 || covered > 980 {
			t.Errorf("%s: %d of %d intervals hold the truth, want about 950", name, covered, trials)
		}
	}
}

func TestPairingCancelsDrift(t *testing.T) {
	before, after := timings(rand.New(rand.NewPCG(1, 2)), 20, 1.1, 2)
	if paired, independent := Paired(before, after), Independent(before, after); paired.P > 1e-4 || independent.P < 0.05 {
		t.Errorf("p is %v in pairs and %v without", paired.P, independent.P)
	}
}
