package sgd

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
)

var usualAdam = Adam{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}

// plainUpdate follows the documentation of PyTorch's optimizers, with the standard
// library's functions.
func plainUpdate(o Optimizer, decay float64, dim int) Update[float64] {
	first, second := make([]float64, dim), make([]float64, dim)
	return func(step int, rate float64, w, grad []float64) {
		for d, g := range grad {
			switch o := o.(type) {
			case Adam:
				first[d] = o.Beta1*first[d] + (1-o.Beta1)*g
				second[d] = o.Beta2*second[d] + (1-o.Beta2)*g*g
				mean := first[d] / (1 - math.Pow(o.Beta1, float64(step+1)))
				square := second[d] / (1 - math.Pow(o.Beta2, float64(step+1)))
				w[d] -= rate * (decay*w[d] + mean/(math.Sqrt(square)+o.Epsilon))
			case Momentum:
				g += decay * w[d]
				if first[d] = o.Beta*first[d] + g; o.Nesterov {
					w[d] -= rate * (g + o.Beta*first[d])
				} else {
					w[d] -= rate * first[d]
				}
			default:
				w[d] -= rate * (g + decay*w[d])
			}
		}
	}
}

func TestOptimizersAgreeWithPlainScalarOnes(t *testing.T) {
	const replica = 2
	n := network(Tanh, Bounded, 3, 4, 1)
	risk := newRisk(t, n, randomData[float64](n, 9, 1))
	for _, o := range []Optimizer{nil, Momentum{Beta: 0.9}, Momentum{Beta: 0.8, Nesterov: true}, usualAdam} {
		for _, c := range []struct{ m, decay, box float64 }{{math.Inf(1), 0, 9}, {math.Inf(1), 0.05, 9}, {16, 0.05, 0.5}} {
			e := Ensemble[float64]{
				Objective: risk, Start: randomWeights[float64](n, 2), Box: c.box, Steps: max(replicas(100), 5),
				Rule: Gaussian{M: c.m}, Schedule: Schedule{Rate: 0.05, Tau: 50, Gamma: 1}, Optimizer: o, WeightDecay: c.decay,
			}
			w, grad, update := slices.Clone(e.Start), make([]float64, n.Dim()), plainUpdate(o, c.decay, n.Dim())
			clamp := func() {
				for d, x := range w {
					w[d] = max(-c.box, min(x, c.box))
				}
			}
			clamp()
			for step := range e.Steps {
				risk.Evaluate(w, grad)
				kernels.AddNormal(grad, -1/math.Sqrt(c.m), Stream(0, replica, ForNoise), uint64(step*len(w)))
				update(step, e.Schedule.At(step), w, grad)
				clamp()
			}
			for d, got := range run(t, e, 0, 8, nil)[replica].Weights {
				near(t, fmt.Sprintf("%#v, %+v: a weight", o, c), got, w[d], 1e-12)
			}
		}
	}
}

// ownMomentum does the arithmetic of Momentum, and counts each replica's steps.
func ownMomentum(t *testing.T, beta float32, steps []int) OptimizerFunc[float32] {
	return func(replica int) Update[float32] {
		velocity := make([]float32, 10)
		return func(step int, rate float64, w, grad []float32) {
			if step != steps[replica] {
				t.Errorf("replica %d is given step %d out of turn", replica, step)
			}
			steps[replica]++
			for d, g := range grad {
				velocity[d] = scalar.FMA(beta, velocity[d], g)
				w[d], grad[d] = scalar.FMA(-float32(rate), velocity[d], w[d]), float32(math.NaN())
			}
		}
	}
}

func TestAnOwnUpdateHasStateForEachReplica(t *testing.T) {
	for _, count := range []int{1, 37} {
		const first = 3
		e, steps := flagship[float32](8), make([]int, first+count)
		e.N, e.WeightDecay, e.Box, e.Optimizer = 64, 0.01, 0.9, Momentum{Beta: 0.5}
		stop := func(replica, step int, _ []float32) bool { return step < 2+replica%9 }
		want := run(t, e, first, count, stop)
		e.Optimizer = ownMomentum(t, 0.5, steps)
		sameOutcomes(t, "an own update", run(t, e, first, count, stop), want)
		for i, outcome := range want {
			if steps[first+i] != outcome.Steps {
				t.Errorf("replica %d was updated %d times in %d steps", first+i, steps[first+i], outcome.Steps)
			}
		}
		if got, plain := planOf(t, e, count), planOf(t, flagship[float32](8), count); count > 1 && got != plain {
			t.Errorf("an own update takes the plan %+v, and not %+v", got, plain)
		}
	}
}

func TestAPointerToAnOptimizerStandsForIt(t *testing.T) {
	momentum := Momentum{Beta: 0.5}
	for _, pair := range [][2]Optimizer{{&momentum, momentum}, {&usualAdam, usualAdam}} {
		pointed, plain := flagship[float32](4), flagship[float32](4)
		pointed.Optimizer, plain.Optimizer = pair[0], pair[1]
		sameOutcomes(t, "a pointer", run(t, pointed, 0, 2, nil), run(t, plain, 0, 2, nil))
	}
}

func TestAdamHasTheBitsOfTheKernel(t *testing.T) {
	e := flagship[float32](6)
	e.WeightDecay, e.Optimizer = 0.1, usualAdam
	want := run(t, e, 0, 3, nil)
	e.WeightDecay, e.Optimizer = 0, OptimizerFunc[float32](func(int) Update[float32] {
		m, v := make([]float32, e.Dim()), make([]float32, e.Dim())
		return func(step int, rate float64, w, grad []float32) {
			kernels.AdamStep(w, m, v, grad, kernels.Adam{Rate: rate, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, Decay: 0.1}, step+1)
		}
	})
	sameOutcomes(t, "kernels.AdamStep", run(t, e, 0, 3, nil), want)
}

// Replica 0 stays at 0, beside lanes whose state overflows.
func TestADivergedLaneLeavesItsNeighboursAlone(t *testing.T) {
	e := doubling(t)
	e.Schedule.Rate, e.Steps = 1e10, 9
	for _, o := range []Optimizer{Momentum{Beta: 0.9}, usualAdam} {
		e.Optimizer, e.WeightDecay = o, 1
		got := runOn(t, e, 0, 3, asm.Best(), engine.ReplicaLanes)
		sameOutcomes(t, "lanes", got, runOn(t, e, 0, 3, asm.Best(), engine.Products))
		if got[0].Diverged || !got[1].Diverged {
			t.Errorf("%#v: the outcomes are %+v", o, got)
		}
	}
}
