package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// score is how well weights do on some examples. What does not apply is NaN.
type score struct {
	loss, lossError float64 // the mean and its standard error
	accuracy        float64
	rmse            float64 // in the target's own units
}

// spread is a view of at most the given number of rows, evenly spaced.
func (e examples) spread(most int) examples {
	step := 1 + (e.X.Rows-1)/most
	view := func(m kernels.Matrix[float32]) kernels.Matrix[float32] {
		return kernels.Matrix[float32]{Rows: 1 + (m.Rows-1)/step, Cols: m.Cols, Data: m.Data, Stride: step * m.Stride}
	}
	e.X, e.Y, e.truth = view(e.X), view(e.Y), view(e.truth)
	return e
}

// score measures w on e, all from one forward pass.
func (p *Problem) score(w []float32, e examples) score {
	const blockRows = 1024 // so that memory does not grow with rows × classes
	losses := make([]float64, 0, e.X.Rows)
	var right, squares float64
	for first := 0; first < e.X.Rows; first += blockRows {
		block := e.X.Slice(first, min(first+blockRows, e.X.Rows), 0, e.X.Cols)
		predicted := sgd.Predict(p.network, w, block, kernels.Threads(p.threads))
		for i := range predicted.Rows {
			outputs, truth := predicted.Row(i), e.truth.Row(first+i)
			losses = append(losses, exampleLoss(p.network.Loss, outputs, e.Y.Row(first+i)))
			if p.settings.Task == regression {
				squares += squaredDistance(outputs, truth)
			} else if slices.Index(outputs, slices.Max(outputs)) == int(truth[0]) {
				right++
			}
		}
	}
	rows := float64(e.X.Rows)
	mean, deviation := stat.MeanStdDev(losses, nil)
	s := score{loss: mean, lossError: deviation / math.Sqrt(rows), accuracy: right / rows, rmse: math.NaN()}
	if p.settings.Task == regression {
		s.accuracy, s.rmse = math.NaN(), *p.encoding.Target.Deviation*math.Sqrt(squares/rows)
	}
	return s
}

// exampleLoss is one term of an sgd.Risk, which gives only their mean and so no
// standard error. It feeds no trajectory, so package math will do.
func exampleLoss(loss sgd.Loss, outputs, y []float32) float64 {
	switch loss {
	case sgd.Squared:
		return squaredDistance(outputs, y) / 2
	case sgd.Bounded:
		return -math.Expm1(-squaredDistance(outputs, y) / 2)
	}
	top, sum := float64(slices.Max(outputs)), 0.0
	for _, logit := range outputs {
		sum += math.Exp(float64(logit) - top)
	}
	return math.Log(sum) + (top - float64(outputs[int(y[0])]))
}

func squaredDistance(a, b []float32) (sum float64) {
	for j := range a {
		difference := float64(a[j]) - float64(b[j])
		sum += difference * difference
	}
	return sum
}
