// Train fits a small classifier to points in rings with Adam. It prints the same numbers on
// every machine.
//
//	go run ./examples/train
package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/kernels"
)

type matrix = kernels.Matrix[float32]

const batch, hidden, classes, eps = 64, 64, 3, 1e-5

var widths = []int{2, hidden, hidden, classes}

// A parameter is weights with their gradient, and what Adam remembers of them.
type parameter struct{ w, grad, m, v matrix }

func newParameter(rows, cols int) parameter {
	zeros := func() matrix { return kernels.NewMatrix[float32](rows, cols) }
	return parameter{zeros(), zeros(), zeros(), zeros()}
}

func (p *parameter) step(adam kernels.Adam, step int) {
	kernels.AdamStep(p.w.Data, p.m.Data, p.v.Data, p.grad.Data, adam, step)
}

// A layer is y = gelu(layerNorm(x·wᵀ + bias)), or just x·wᵀ + bias if it is the last. It
// keeps each stage's values for the way back.
type layer struct {
	weights, bias   parameter
	x, sums, normed matrix
	dy              matrix // the gradient at its output, and then at each stage before
}

func newNetwork() []layer {
	var network []layer
	for i, outputs := range widths[1:] {
		stage := func(cols int) matrix { return kernels.NewMatrix[float32](batch, cols) }
		l := layer{newParameter(outputs, widths[i]), newParameter(1, outputs), stage(widths[i]), stage(outputs), stage(outputs), stage(outputs)}
		scale := float32(1 / math.Sqrt(float64(widths[i])))
		kernels.AddNormal(l.weights.w.Data, scale, kernels.Stream{Seed: 1, ID: uint64(i)}, 0)
		network = append(network, l)
	}
	return network
}

// gradients sets those of the loss on the first layer's x, and returns the loss.
func gradients(network []layer, labels []int) float32 {
	last := len(network) - 1
	for i, l := range network {
		kernels.Linear(l.sums, l.x, l.weights.w, l.bias.w.Data)
		if i < last {
			kernels.LayerNorm(l.normed, l.sums, nil, nil, eps)
			kernels.Activate(network[i+1].x.Data, l.normed.Data, kernels.GELU)
		}
	}
	loss := kernels.CrossEntropyGrad(network[last].dy, network[last].sums, labels)
	for i, l := range slices.Backward(network) {
		if i < last {
			kernels.InputGrad(l.dy, network[i+1].dy, network[i+1].weights.w)
			kernels.ActivateGrad(l.dy.Data, l.dy.Data, l.normed.Data, kernels.GELU)
			kernels.LayerNormGrad(l.dy, nil, nil, l.dy, l.sums, nil, eps)
		}
		kernels.WeightGrad(l.weights.grad, l.bias.grad.Data, l.dy, l.x)
	}
	return loss
}

// drawRings fills x with a step's own random points. Their classes lie in rings about 0.
func drawRings(x matrix, labels []int, step int) {
	kernels.Normal(x.Data, kernels.Stream{Seed: 2}, uint64(step*len(x.Data)))
	for i := range labels {
		labels[i] = int(2*math.Sqrt(float64(kernels.Dot(x.Row(i), x.Row(i))))) % classes
	}
}

func train(steps int) {
	const report = 100
	network, labels := newNetwork(), make([]int, batch)
	adam := kernels.Adam{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, Decay: 0.01}
	var losses float32
	for step := 1; step <= steps; step++ {
		drawRings(network[0].x, labels, step)
		losses += gradients(network, labels)
		adam.Rate = 0.01 * float64(steps-step+1) / float64(steps)
		for _, l := range network {
			l.weights.step(adam, step)
			l.bias.step(adam, step)
		}
		if step%report == 0 {
			fmt.Printf("step %d: loss %.6f\n", step, losses/report)
			losses = 0
		}
	}
}

func main() { train(2000) }
