package sgd_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// One network is trained on fixed data, and watched as it goes.
func Example() {
	data := sgd.Pair[float32](2, 0.1).Sample(64, kernels.Stream{Seed: 1})
	risk, err := sgd.NewRisk(sgd.Network{Widths: []int{4, 8, 1}, Loss: sgd.Squared}, data)
	if err != nil {
		log.Fatal(err)
	}
	training := sgd.Ensemble[float32]{
		Objective: risk, Rule: sgd.Minibatch{Size: 8}, Schedule: sgd.Schedule{Rate: 0.3}, Steps: 300,
	}
	_, err = training.Run(context.Background(), 0, 1, func(_, step int, w []float32) bool {
		if step%150 == 0 {
			fmt.Printf("step %3d: loss %.4f\n", step, risk.Evaluate(w, nil))
		}
		return true
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// step   0: loss 0.2096
	// step 150: loss 0.0329
	// step 300: loss 0.0286
}

// parabola is (w - 3)²/2.
type parabola struct{}

func (parabola) Dim() int { return 1 }

func (parabola) Evaluate(w, grad []float64) float64 {
	if grad != nil {
		grad[0] = w[0] - 3
	}
	return (w[0] - 3) * (w[0] - 3) / 2
}

// Replicas of Gaussian SGD on a function of the caller's own.
func ExampleObjective() {
	e := sgd.Ensemble[float64]{
		Objective: parabola{}, Start: []float64{0},
		Rule: sgd.Gaussian{M: 1}, Schedule: sgd.Schedule{Rate: 1, Tau: 1, Gamma: 1}, Steps: 100,
	}
	outcomes, err := e.Run(context.Background(), 0, 3, nil)
	if err != nil {
		log.Fatal(err)
	}
	for replica, outcome := range outcomes {
		fmt.Printf("replica %d ends at %.3f\n", replica, outcome.Weights[0])
	}
	// Output:
	// replica 0 ends at 3.022
	// replica 1 ends at 2.843
	// replica 2 ends at 2.979
}

// Adam with a warm-up and a cosine decay, and how sharp a minimum it finds.
func ExampleRisk_Sharpness() {
	ctx := context.Background()
	data := sgd.Pair[float32](2, 0.1).Sample(64, kernels.Stream{Seed: 1})
	risk, err := sgd.NewRisk(sgd.Network{Widths: []int{4, 8, 1}, Loss: sgd.Squared, Bias: true}, data)
	if err != nil {
		log.Fatal(err)
	}
	training := sgd.Ensemble[float32]{
		Objective: risk, Steps: 200, Rule: sgd.Minibatch{Size: 8, Reshuffle: true},
		Schedule:  sgd.Schedule{Rate: 0.05, Warmup: 20, Hold: 20, Tau: 180, Cosine: true},
		Optimizer: sgd.Adam{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}, WeightDecay: 0.01,
	}
	outcomes, err := training.Run(ctx, 0, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	sharpness, err := risk.Sharpness(ctx, outcomes[0].Weights)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("loss %.4f, sharpness %.2f\n", risk.Evaluate(outcomes[0].Weights, nil), sharpness)
	// Output:
	// loss 0.0189, sharpness 3.43
}

// AdaGrad as an update of the caller's own, with a schedule that is a function.
func ExampleOptimizerFunc() {
	e := sgd.Ensemble[float64]{Objective: parabola{}, Start: []float64{0}, Rule: sgd.Gaussian{M: 1}, Steps: 100}
	e.RateAt = func(step int) float64 { return 2 / float64(1+step/25) }
	e.Optimizer = sgd.OptimizerFunc[float64](func(int) sgd.Update[float64] {
		squares := make([]float64, e.Dim()) // this replica's state
		return func(_ int, rate float64, w, grad []float64) {
			for d, g := range grad {
				squares[d] += float64(g * g)
				w[d] -= rate * g / math.Sqrt(squares[d]+1e-10)
			}
		}
	})
	outcomes, err := e.Run(context.Background(), 0, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f %.3f\n", outcomes[0].Weights[0], outcomes[1].Weights[0])
	// Output:
	// 3.016 2.932
}

// A group observer finds how far each replica overshoots the minimum at 3.
func ExampleEnsemble_RunGroups() {
	e := sgd.Ensemble[float64]{
		Objective: parabola{}, Start: []float64{0},
		Rule: sgd.Gaussian{M: 1}, Schedule: sgd.Schedule{Rate: 0.1}, Optimizer: sgd.Momentum{Beta: 0.9}, Steps: 20,
	}
	highest := make([]float64, 3) // groups run concurrently, but each writes to its own replicas
	_, err := e.RunGroups(context.Background(), 0, len(highest), func(first, _ int) sgd.GroupObserver[float64] {
		return func(_ int, w kernels.Matrix[float64], running []bool) {
			for column, weight := range w.Row(0) {
				if running[column] {
					highest[first+column] = max(highest[first+column], weight)
				}
			}
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", highest)
	// Output: [5.14 3.66 5.03]
}
