package sgd

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/basin/basin/kernels"
)

// hooked calls a function whenever it is used as an Objective or a Population.
type hooked func()

func (hooked) Dim() int { return 10 }

func (h hooked) Evaluate(_, _ []float32) float64 {
	h()
	return 0
}

func (h hooked) Sample(n int, _ kernels.Stream, _ ...kernels.Option) Data[float32] {
	h()
	return newData[float32](n, 4, 1)
}

// One of two threads panics, and the other would run for ever if it were not stopped.
func TestAPanicOnAnyThreadReachesTheCaller(t *testing.T) {
	withProcessors(t, 2)
	type E = Ensemble[float32]
	for name, install := range map[string]func(e *E, observe *Observer[float32], hook hooked){
		"observer": func(_ *E, observe *Observer[float32], hook hooked) {
			*observe = func(int, int, []float32) bool { hook(); return true }
		},
		"objective": func(e *E, _ *Observer[float32], hook hooked) {
			*e = E{Objective: hook, Start: make([]float32, 10), Rule: e.Rule, Steps: e.Steps}
		},
		"population": func(e *E, _ *Observer[float32], hook hooked) { e.Population = hook },
		"start": func(e *E, _ *Observer[float32], hook hooked) {
			e.DrawStart = func([]float32, kernels.Stream) { hook() }
		},
		"update": func(e *E, _ *Observer[float32], hook hooked) {
			e.Optimizer = OptimizerFunc[float32](func(int) Update[float32] {
				return func(int, float64, []float32, []float32) { hook() }
			})
		},
		"rate": func(e *E, _ *Observer[float32], hook hooked) {
			e.Schedule, e.RateAt = Schedule{}, func(int) float64 { hook(); return 1 }
		},
		"temperature": func(e *E, _ *Observer[float32], hook hooked) {
			e.Schedule = Schedule{Rate: 1, Tau: 1, Gamma: 1}
			e.Rule = SGLD{Size: 1, Beta: func(rate float64) float64 {
				if rate == e.Schedule.At(1) {
					hook()
				}
				return 1
			}}
		},
	} {
		for _, firstPanics := range []bool{true, false} {
			var m meeting
			var observe Observer[float32]
			e := flagship[float32](1)
			e.N, e.Steps = 1, math.MaxInt32
			install(&e, &observe, func() {
				if guest := m.attend(t); guest == 1 && firstPanics || guest == 2 && !firstPanics {
					panic("mine")
				}
			})
			if got := panicOf(func() { run(t, e, 0, 64, observe) }); !strings.Contains(got, "mine") {
				t.Errorf("%s: the panic is %q", name, got)
			}
		}
	}
}

func panicOf(call func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	call()
	return ""
}
