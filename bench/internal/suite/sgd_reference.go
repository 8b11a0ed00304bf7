package suite

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/sgd"
)

// What the SGD cases are checked against: plain loops in float64.

func widenAll(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

// addGradient adds share times one example's gradient to grad.
func addGradient(grad []float64, share float64, network sgd.Network, weights []float64, data sgd.Data[float32], example int) {
	activate, slopeAt := func(z float64) float64 { return max(z, 0) }, func(a float64) float64 { return min(math.Ceil(a), 1) }
	switch network.Activation {
	case sgd.Linear:
		activate, slopeAt = func(z float64) float64 { return z }, func(float64) float64 { return 1 }
	case sgd.Tanh:
		activate, slopeAt = math.Tanh, func(a float64) float64 { return 1 - a*a }
	}
	layers, sums := sgd.Layers(network, weights), sgd.Layers(network, grad)
	var inputs [][]float64
	values := widenAll(data.X.Row(example))
	for depth, layer := range layers {
		if network.Bias {
			values = append(values, 1)
		}
		inputs, values = append(inputs, values), times(layer, values)
		for j := 0; j < len(values) && depth < len(layers)-1; j++ {
			values[j] = activate(values[j])
		}
	}
	slopes := lossSlopes(network.Loss, values, float64(data.Y.At(example, 0)))
	floats.Scale(share, slopes)
	for depth, input := range slices.Backward(inputs) {
		below := make([]float64, len(input))
		for j, slope := range slopes {
			row, sum := layers[depth].Row(j), sums[depth].Row(j)
			for i, a := range input {
				sum[i] += slope * a
				below[i] += slope * row[i]
			}
		}
		for i, a := range input {
			below[i] *= slopeAt(a)
		}
		slopes = below[:network.Widths[depth]]
	}
}

// lossSlopes replaces the outputs by the loss's slopes. y is a class, or the target of the one output.
func lossSlopes(loss sgd.Loss, outputs []float64, y float64) []float64 {
	if loss == sgd.CrossEntropy {
		logSum := floats.LogSumExp(outputs)
		for j, logit := range outputs {
			outputs[j] = math.Exp(logit - logSum)
		}
		outputs[int(y)]--
		return outputs
	}
	if loss == sgd.Hinge {
		if y*outputs[0] > 1 {
			return []float64{0}
		}
		return []float64{-y}
	}
	r := outputs[0] - y
	if loss == sgd.Bounded {
		r *= math.Exp(-r * r / 2)
	}
	return []float64{r}
}

// referenceStep returns the weights after one noiseless step.
func referenceStep(network sgd.Network, start []float32, data sgd.Data[float32], rate float64) []float64 {
	weights, stepped := widenAll(start), widenAll(start)
	for example := range data.X.Rows {
		addGradient(stepped, -rate/float64(data.X.Rows), network, weights, data, example)
	}
	return stepped
}

// gradientVariances returns each weight's variance over the examples' gradients.
func gradientVariances(network sgd.Network, at []float32, data sgd.Data[float32]) []float64 {
	weights, n := widenAll(at), float64(data.X.Rows)
	grad, means, variances := make([]float64, len(at)), make([]float64, len(at)), make([]float64, len(at))
	for example := range data.X.Rows {
		clear(grad)
		addGradient(grad, 1, network, weights, data, example)
		for d, g := range grad {
			means[d] += g / n
			variances[d] += g * g / n
		}
	}
	for d, mean := range means {
		variances[d] -= mean * mean
	}
	return variances
}

// referenceRun returns the weights after a step of plain SGD or of Adam on each batch of rows.
func referenceRun(e sgd.Ensemble[float32], data sgd.Data[float32], batches [][]float32) []float64 {
	weights, dim := widenAll(e.Start), len(e.Start)
	grad, means, squares := make([]float64, dim), make([]float64, dim), make([]float64, dim)
	for step, rows := range batches {
		clear(grad)
		for _, row := range rows {
			addGradient(grad, 1/float64(len(rows)), e.Network, weights, data, int(row))
		}
		if a, ok := e.Optimizer.(sgd.Adam); ok {
			bias1, bias2 := 1-math.Pow(a.Beta1, float64(step+1)), 1-math.Pow(a.Beta2, float64(step+1))
			for d, g := range grad {
				means[d] = a.Beta1*means[d] + (1-a.Beta1)*g
				squares[d] = a.Beta2*squares[d] + (1-a.Beta2)*g*g
				grad[d] = means[d] / bias1 / (math.Sqrt(squares[d]/bias2) + a.Epsilon)
			}
		}
		for d, g := range grad {
			weights[d] = min(max(weights[d]-e.Schedule.Rate*g, -e.Box), e.Box)
		}
	}
	return weights
}
