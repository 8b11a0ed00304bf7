package train

import (
	"math"
	"slices"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// score is how well weights do on some examples. What does not apply is NaN.
type score struct {
	loss, lossError float64 // the mean and its standard error
	accuracy        float64
	rmse            float64 // in the target's own units
}

// every is a view of rows first, first+n, first+2n and so on.
func (e examples) every(first, n int) examples {
	view := func(m kernels.Matrix[float32]) kernels.Matrix[float32] {
		return kernels.Matrix[float32]{Rows: 1 + (m.Rows-1-first)/n, Cols: m.Cols, Data: m.Data[first*m.Stride:], Stride: n * m.Stride}
	}
	e.X, e.Y, e.truth = view(e.X), view(e.Y), view(e.truth)
	return e
}

// score measures w on e. The loss's standard error comes from the spread of its
// means over interleaved groups of rows, which also serves a sorted file.
func (p *Problem) score(w []float32, e examples, groups int) (score, error) {
	groups = min(groups, e.X.Rows)
	rows := float64(e.X.Rows)
	means, shares := make([]float64, groups), make([]float64, groups)
	var s score
	for g := range groups {
		group := e.every(g, groups)
		risk, err := sgd.NewRisk(p.network, group.Data, kernels.Threads(p.threads))
		if err != nil {
			return s, err
		}
		means[g], shares[g] = risk.Evaluate(w, nil), float64(group.X.Rows)/rows
		s.loss += float64(shares[g] * means[g]) // the conversion forbids a fused multiply-add
	}
	var spread float64
	for g, mean := range means {
		spread += float64(shares[g] * (mean - s.loss) * (mean - s.loss))
	}
	s.lossError = math.Sqrt(spread / float64(groups-1))
	s.accuracy, s.rmse = p.judgePredictions(w, e)
	return s, nil
}

func (p *Problem) judgePredictions(w []float32, e examples) (accuracy, rmse float64) {
	const blockRows = 1024 // so that memory does not grow with rows × classes
	var right, squares float64
	for first := 0; first < e.X.Rows; first += blockRows {
		block := e.X.Slice(first, min(first+blockRows, e.X.Rows), 0, e.X.Cols)
		predicted := sgd.Predict(p.network, w, block, kernels.Threads(p.threads))
		for i := range predicted.Rows {
			outputs, truth := predicted.Row(i), e.truth.At(first+i, 0)
			if slices.Index(outputs, slices.Max(outputs)) == int(truth) {
				right++
			}
			miss := float64(outputs[0]) - float64(truth)
			squares += float64(miss * miss)
		}
	}
	rows := float64(e.X.Rows)
	if p.settings.Task == classes {
		return right / rows, math.NaN()
	}
	return math.NaN(), *p.encoding.Target.Deviation * math.Sqrt(squares/rows)
}
