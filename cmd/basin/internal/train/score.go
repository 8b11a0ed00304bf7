package train

import (
	"fmt"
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
	loss := newLossMeter(network.Loss, p.outputs(), e.Y.Cols)
	for first := 0; first < e.X.Rows; first += scoredTogether {
		block := e.X.Slice(first, min(first+scoredTogether, e.X.Rows), 0, e.X.Cols)
		predicted := sgd.Predict(network, w, block, kernels.Threads(p.threads))
		for i := range predicted.Rows {
			outputs := predicted.Row(i)
			t.add(loss.of(outputs, e.Y.Row(first+i)), outputs, e.truth.At(first+i, 0), p.settings.Task)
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
	s := score{
		loss: t.loss, lossError: math.Sqrt(t.lossSquares / (rows - 1) / rows),
		accuracy: float64(t.right) / rows, rmse: math.NaN(),
	}
	if deviation := e.Target.Deviation; deviation != nil {
		s.accuracy, s.rmse = math.NaN(), *deviation*math.Sqrt(t.squares/rows)
	}
	return s
}

func likeliest(outputs []float32) int { return slices.Index(outputs, slices.Max(outputs)) }

// lossMeter gives the loss of one example, where an sgd.Risk gives only a mean and so no standard error. It is the
// risk of a network whose weights are its outputs, since it has one layer and the one input 1.
type lossMeter struct {
	risk             *sgd.Risk[float64]
	outputs, targets []float64
}

func newLossMeter(loss sgd.Loss, outputs, targets int) lossMeter {
	one, y := kernels.MatrixOf(1, 1, []float64{1}), kernels.NewMatrix[float64](1, targets)
	network := sgd.Network{Widths: []int{1, outputs}, Loss: loss}
	risk, err := sgd.NewRisk(network, sgd.Data[float64]{X: one, Y: y}, kernels.Threads(1))
	if err != nil {
		panic(fmt.Sprintf("train: scoring a checked network: %v", err))
	}
	return lossMeter{risk, make([]float64, outputs), y.Data}
}

func (m lossMeter) of(outputs, targets []float32) float64 {
	for j, f := range outputs {
		m.outputs[j] = float64(f)
	}
	for j, y := range targets {
		m.targets[j] = float64(y)
	}
	return m.risk.Evaluate(m.outputs, nil)
}
