package sgd

import (
	"fmt"
	"math"
	"testing"
)

func TestSchedule(t *testing.T) {
	for _, gamma := range []float64{0, 0.5, 1, 2.3} {
		s := Schedule{Rate: 3, Hold: 10, Tau: 4, Gamma: gamma}
		for _, step := range []int{0, 9, 10, 11, 1000} {
			want := 3 / math.Pow(1+float64(max(step-10, 0))/4, gamma)
			near(t, fmt.Sprintf("the rate of %+v at %d", s, step), s.At(step), want, 1e-14*want)
		}
	}
}

func TestWarmupAndCosine(t *testing.T) {
	s := Schedule{Rate: 3, Warmup: 4, Hold: 10, Tau: 60, Cosine: true}
	for step, want := range map[int]float64{0: 0.75, 2: 2.25, 3: 3, 10: 3, 30: 2.25, 40: 1.5, 50: 0.75, 70: 0, 200: 0} {
		near(t, fmt.Sprint("the rate at ", step), s.At(step), want, 1e-15*want)
	}
	near(t, "a warm-up into the decay", Schedule{Rate: 3, Warmup: 8, Tau: 1, Gamma: 1}.At(3), 3.0/4/2, 0)
}

func TestAScheduleMayBeAFunction(t *testing.T) {
	e := flagship[float32](9)
	e.N, e.Rule = 5, SGLD{Size: 2, Beta: func(rate float64) float64 { return 512 / rate }}
	want := run(t, e, 0, 20, nil)
	var rates []float64 // so that a step outside the run panics
	for step := range e.Steps {
		rates = append(rates, e.Schedule.At(step))
	}
	e.Schedule, e.RateAt = Schedule{}, func(step int) float64 { return rates[step] }
	sameOutcomes(t, "a function", run(t, e, 0, 20, nil), want)
	e.Steps, rates = 0, nil
	run(t, e, 0, 1, nil)
}
