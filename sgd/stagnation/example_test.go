package stagnation_test

import (
	"context"
	"fmt"
	"log"

	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/stagnation"
)

// How often does SGD stay within δ of the teacher's weights from step t̄ on?
func Example() {
	teacher := sgd.Pair[float32](2, 0.3)
	minima, err := stagnation.NewMinima(teacher.Network, stagnation.Geometry{Rho: stagnation.DefaultRho}, teacher.Weights)
	if err != nil {
		log.Fatal(err)
	}
	study := stagnation.Study[float32]{
		Ensemble: sgd.Ensemble[float32]{
			Network: teacher.Network, Population: teacher, N: 32, Start: teacher.Weights, Box: 2,
			Rule: sgd.Gaussian{M: 256}, Schedule: sgd.Schedule{Rate: 0.5, Hold: 20, Tau: 10, Gamma: 1}, Steps: 100,
		},
		Set: minima, Delta: []float64{0.6}, TBar: []int{10, 90},
	}
	records, err := study.Run(context.Background(), 0, 32)
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range study.Probabilities(records) {
		low, high := p.Stagnation.Interval()
		fmt.Printf("from step %d: %.2f (%.2f to %.2f)\n", p.TBar, p.Stagnation.Value(), low, high)
	}
	// Output:
	// from step 10: 0.25 (0.11 to 0.43)
	// from step 90: 0.47 (0.29 to 0.65)
}

func ExampleMinima_Project() {
	unit := sgd.Network{Widths: []int{2, 1, 1}}
	minima, err := stagnation.NewMinima(unit, stagnation.Geometry{Rho: stagnation.DefaultRho}, []float64{1, 0, 1})
	if err != nil {
		log.Fatal(err)
	}
	nearest := make([]float64, unit.Dim())
	distance := minima.Project(nearest, []float64{1.25, 0.1, 0.8})
	fmt.Printf("%.2f is %.2f away\n", nearest, distance)
	// Output: [1.25 0.00 0.80] is 0.10 away
}

// A student wider than its teacher has a manifold of minima, so each replica is judged by its own.
func ExampleStudy_RunOwn() {
	teacher, student := sgd.Pair[float32](2, 0.3), sgd.Network{Widths: []int{4, 6, 1}}
	risk, err := teacher.Risk(student, 64)
	if err != nil {
		log.Fatal(err)
	}
	study := stagnation.Study[float32]{
		Ensemble: sgd.Ensemble[float32]{
			Network: student, Population: teacher, N: 64,
			Rule: sgd.Gaussian{M: 1024}, Schedule: sgd.Schedule{Rate: 0.5, Hold: 150, Tau: 10, Gamma: 1}, Steps: 200,
		},
		Delta: []float64{0.2}, TBar: []int{180},
	}
	own := stagnation.Own[float32]{
		Risk: risk, Schedule: sgd.Schedule{Rate: 0.5}, Steps: 200, Tolerance: 0.01,
		Geometry: stagnation.Geometry{Rho: stagnation.DefaultRho}, Relative: true, // δ is a share of the minimum's norm
	}
	records, minima, err := study.RunOwn(context.Background(), own, 0, 16)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("stagnation %.2f; the first minimum has R = %.3f\n", study.Probabilities(records)[0].Stagnation.Value(), minima[0].Risk)
	// Output: stagnation 0.50; the first minimum has R = 0.043
}
