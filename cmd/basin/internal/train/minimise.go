package train

import "slices"

const mostEvaluations = 100

// minimise runs L-BFGS on a convex function, from zero. gonum's would not give
// the same bits on every machine.
func minimise(dim int, evaluate func(w, grad []float32) float64) []float32 {
	const memory, shortestStep = 8, 1e-6
	w, grad := make([]float32, dim), make([]float32, dim)
	value := evaluate(w, grad)
	var history []curvature
	direction, step := descent(grad, history), 1.0
	for range mostEvaluations {
		next, nextGrad := slices.Clone(w), make([]float32, dim)
		addScaled(next, step, direction)
		if nextValue := evaluate(next, nextGrad); nextValue < value {
			c := curvature{slices.Clone(next), slices.Clone(nextGrad)}
			addScaled(c.move, -1, w)
			addScaled(c.change, -1, grad)
			if dot(c.move, c.change) > 0 {
				history = append(history[max(0, len(history)+1-memory):], c)
			}
			w, grad, value = next, nextGrad, nextValue
			direction, step = descent(grad, history), 1
		} else if step /= 4; step < shortestStep {
			break
		}
	}
	return w
}

// curvature is a step, and the change that it made in the gradient.
type curvature struct{ move, change []float32 }

// descent is minus the gradient, times the inverse Hessian that history implies.
func descent(grad []float32, history []curvature) []float32 {
	d, alphas := make([]float32, len(grad)), make([]float64, len(history))
	addScaled(d, -1, grad)
	for i, c := range slices.Backward(history) {
		alphas[i] = dot(c.move, d) / dot(c.move, c.change)
		addScaled(d, -alphas[i], c.change)
	}
	if len(history) > 0 {
		last := history[len(history)-1]
		scale := float32(dot(last.move, last.change) / dot(last.change, last.change))
		for i := range d {
			d[i] *= scale
		}
	}
	for i, c := range history {
		addScaled(d, alphas[i]-dot(c.change, d)/dot(c.move, c.change), c.move)
	}
	return d
}

// dot's products are exact in float64, so fusing them changes nothing.
func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func addScaled(dst []float32, scale float64, x []float32) {
	for i := range dst {
		dst[i] += float32(float32(scale) * x[i])
	}
}
