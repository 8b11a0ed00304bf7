package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/stagnation"
)

// A workload is a call whose instructions are counted.
type workload struct {
	name, unit string
	units      float64 // in a call
	// prepare does all that is not counted, a first call that fills the pools included.
	prepare func() (call func())
	// portable asks for that path's count too, and tileLoop for a model of the main loop.
	portable, tileLoop bool
	// windows is how many samples to model, if a few would not do.
	windows int
}

func workloads() []workload {
	return slices.Concat([]workload{flagship()}, inPrecision[float32](), inPrecision[float64]())
}

// runGuest marks the call for the plugin.
func runGuest(name string) {
	for _, w := range workloads() {
		if w.name == name {
			runtime.LockOSThread()
			call := w.prepare()
			os.Getppid()
			call()
			os.Getppid()
		}
	}
}

var oneThread = kernels.Threads(1)

func warmed(call func()) func() {
	call()
	return call
}

func must[R any](result R, err error) R {
	if err != nil {
		log.Fatal(err)
	}
	return result
}

// flagship is one group of the experiment "stagnation", from start to end.
func flagship() workload {
	const replicas, steps = 4, 12000
	return workload{name: "the flagship, float32", unit: "replica-step", units: replicas * steps, windows: 80, prepare: func() func() {
		teacher := sgd.Pair[float32](2, 0.3)
		study := stagnation.Study[float32]{
			Ensemble: sgd.Ensemble[float32]{
				Network: teacher.Network, Population: teacher, N: 512, Box: 2, Seed: 1, Steps: steps,
				Rule: sgd.Gaussian{M: 256}, Schedule: sgd.Schedule{Rate: 1, Hold: 8000, Tau: 100, Gamma: 1},
			},
			Set:   must(stagnation.NewMinima(teacher.Network, stagnation.Geometry{Rho: stagnation.DefaultRho}, teacher.Weights)),
			Delta: []float64{0.25, 0.5, 0.75, 1, 1.5}, FirstEntry: true,
		}
		for step := 0; step <= steps; step += 100 {
			study.TBar = append(study.TBar, step)
		}
		return func() { must(study.Run(context.Background(), 0, replicas, oneThread)) }
	}}
}

func inPrecision[T kernels.Float]() []workload {
	named := func(name string) string { return fmt.Sprintf("%s, %T", name, T(0)) }
	product := func(name string, shape operand.Shape, prepare func(l operand.Layer[T]) func()) workload {
		return workload{
			name: named(name + " " + shape.String()), unit: "FMA", units: shape.Flops() / 2,
			prepare: func() func() { return warmed(prepare(operand.NewLayer[T](shape))) },
		}
	}
	unpacked := func(l operand.Layer[T]) func() {
		return func() { kernels.LinearReLU(l.Y, l.X, l.W, l.Bias, oneThread) }
	}
	packed := func(l operand.Layer[T]) func() {
		weights := kernels.Pack(l.W, l.Bias)
		return func() { weights.LinearReLU(l.Y, l.X, oneThread) }
	}
	cube, row := operand.Cube(128), operand.Shape{M: 1, N: 512, K: 512}
	layer := product("LinearReLU", cube, unpacked)
	layer.portable, layer.tileLoop = true, true

	const values, side, steps = 1 << 14, 256, 10
	return []workload{
		layer,
		product("Packed.LinearReLU", cube, packed),
		product("LinearReLU", row, unpacked),
		product("Packed.LinearReLU", row, packed),
		product("InputGradReLU", cube, func(l operand.Layer[T]) func() {
			return func() { kernels.InputGradReLU(l.Y, l.X, l.W, l.X, oneThread) }
		}),
		product("WeightGrad", cube, func(l operand.Layer[T]) func() {
			return func() { kernels.WeightGrad(l.W, l.Bias, l.Y, l.X, oneThread) }
		}),
		{name: named("Normal"), unit: "value", units: values, portable: true, prepare: func() func() {
			dst := make([]T, values)
			return func() { kernels.Normal(dst, kernels.Stream{Seed: 1}, 0, oneThread) }
		}},
		{name: named("the spectral step 256x256"), unit: "entry", units: side * side * steps, portable: true, prepare: func() func() {
			var solver norms.Solver[T]
			a := operand.Random[T](side, side, 1)
			return warmed(func() { must(solver.Power(a, steps, norms.Threads(1))) })
		}},
	}
}
