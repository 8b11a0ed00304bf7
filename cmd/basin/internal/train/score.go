package train

import (
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/dataset"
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

// scoredTogether is a number of rows, so that memory does not grow with rows × classes.
const scoredTogether = 1024

// score measures w on e, all from one forward pass.
func (p *Problem) score(w []float32, e examples) score { return p.scoreNetwork(p.network, w, e) }

func (p *Problem) scoreNetwork(network sgd.Network, w []float32, e examples) score {
	var t totals
	for first := 0; first < e.X.Rows; first += scoredTogether {
		block := e.X.Slice(first, min(first+scoredTogether, e.X.Rows), 0, e.X.Cols)
		predicted := sgd.Predict(network, w, block, kernels.Threads(p.threads))
		for i := range predicted.Rows {
			outputs := predicted.Row(i)
			t.add(exampleLoss(network.Loss, outputs, e.Y.Row(first+i)), outputs, e.truth.At(first+i, 0), p.settings.Task)
		}
	}
	return t.score(p.encoding)
}

// totals gathers a score one row at a time.
type totals struct {
	rows, right int
	// loss is the mean so far, and lossSquares the summed squares about it.
	loss, lossSquares, squares float64
}

// add takes a row whose truth is its class number or its standardised target.
func (t *totals) add(loss float64, outputs []float32, truth float32, task string) {
	t.rows++
	change := loss - t.loss
	t.loss += change / float64(t.rows)
	t.lossSquares += change * (loss - t.loss)
	if task == regression {
		t.squares += squaredDistance(outputs, []float32{truth})
	} else if likeliest(outputs) == int(truth) {
		t.right++
	}
}

func (t *totals) score(e *dataset.Encoding) score {
	if nan := math.NaN(); t.rows == 0 {
		return score{nan, nan, nan, nan}
	}
	rows := float64(t.rows)
	s := score{loss: t.loss, lossError: math.Sqrt(t.lossSquares / (rows - 1) / rows), accuracy: float64(t.right) / rows, rmse: math.NaN()}
	if deviation := e.Target.Deviation; deviation != nil {
		s.accuracy, s.rmse = math.NaN(), *deviation*math.Sqrt(t.squares/rows)
	}
	return s
}

func likeliest(outputs []float32) int { return slices.Index(outputs, slices.Max(outputs)) }

// exampleLoss is one term of an sgd.Risk, which gives only their mean and so no
// standard error. It feeds no trajectory, so package math will do.
func exampleLoss(loss sgd.Loss, outputs, y []float32) float64 {
	switch loss {
	case sgd.Squared:
		return squaredDistance(outputs, y) / 2
	case sgd.Bounded:
		return -math.Expm1(-squaredDistance(outputs, y) / 2)
	case sgd.CrossEntropy:
		top, sum := float64(slices.Max(outputs)), 0.0
		for _, logit := range outputs {
			sum += math.Exp(float64(logit) - top)
		}
		return math.Log(sum) + (top - float64(outputs[int(y[0])]))
	}
	panic("train: there is no score for the loss " + loss.String())
}

func squaredDistance(a, b []float32) (sum float64) {
	for j := range a {
		difference := float64(a[j]) - float64(b[j])
		sum += difference * difference
	}
	return sum
}
