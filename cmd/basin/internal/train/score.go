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
	return examples{view(e.X), view(e.truth)}
}

// scoredTogether is a number of rows, so that memory does not grow with rows × classes.
const scoredTogether = 1024

// score measures w on e, all from one forward pass.
func (p *Problem) score(w []float32, e examples) score { return p.scoreNetwork(p.network, w, e) }

func (p *Problem) scoreNetwork(network sgd.Network, w []float32, e examples) score {
	var t totals
	p.eachLoss(network, w, e, func(row int, loss float64, outputs []float32) {
		t.add(loss, outputs, e.truth.At(row, 0), p.settings.Task)
	})
	return t.score(p.encoding)
}

func (p *Problem) eachLoss(network sgd.Network, w []float32, e examples, visit func(int, float64, []float32)) {
	for first := 0; first < e.X.Rows; first += scoredTogether {
		end := min(first+scoredTogether, e.X.Rows)
		predicted := sgd.Predict(network, w, e.X.Slice(first, end, 0, e.X.Cols), kernels.Threads(p.threads))
		y := p.settings.targets(network, e.truth.Slice(first, end, 0, 1))
		for i, loss := range sgd.ExampleLosses(network.Loss, predicted, y) {
			visit(first+i, loss, predicted.Row(i))
		}
	}
}

// tally is the mean of some values, and their summed squares about it.
type tally struct {
	rows          int
	mean, squares float64
}

func (t *tally) add(value float64) {
	t.rows++
	change := value - t.mean
	t.mean += change / float64(t.rows)
	t.squares += float64(change * (value - t.mean)) // the conversion forbids a fused multiply-add
}

func (t tally) standardError() float64 {
	return math.Sqrt(t.squares / float64(t.rows-1) / float64(t.rows))
}

// totals gathers a score one row at a time.
type totals struct {
	loss   tally
	errors float64 // the sum of rowError
}

func (t *totals) add(loss float64, outputs []float32, truth float32, task string) {
	t.loss.add(loss)
	t.errors += rowError(outputs, truth, task)
}

// rowError is the squared distance from a standardised target, or for a class number 1 if the outputs miss it.
func rowError(outputs []float32, truth float32, task string) float64 {
	switch {
	case task == regression:
		return squaredDistance(outputs, []float32{truth})
	case likeliest(outputs) == int(truth):
		return 0
	}
	return 1
}

func (t *totals) score(e *dataset.Encoding) score {
	if nan := math.NaN(); t.loss.rows == 0 {
		return score{nan, nan, nan, nan}
	}
	rows := float64(t.loss.rows)
	s := score{
		loss: t.loss.mean, lossError: t.loss.standardError(),
		accuracy: (rows - t.errors) / rows, rmse: math.NaN(),
	}
	if deviation := e.Target.Deviation; deviation != nil {
		s.accuracy, s.rmse = math.NaN(), *deviation*math.Sqrt(t.errors/rows)
	}
	return s
}

func likeliest(outputs []float32) int { return slices.Index(outputs, slices.Max(outputs)) }
