package train

import (
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// Baselines are the scores of two simple models, which a network should beat.
type Baselines struct {
	// Constant always gives the training rows' mean, or their commonest class.
	Constant Baseline `json:"constant"`
	// Linear is ridge or logistic regression.
	Linear Baseline `json:"linear"`
	// LinearRows is how many of the training rows the linear model was fitted to.
	LinearRows int `json:"linear_rows"`
}

// Baseline is a simple model's score on the test rows.
type Baseline struct {
	TestAccuracy *output.Float `json:"test_accuracy,omitempty"`
	TestRMSE     *output.Float `json:"test_rmse,omitempty"`
}

func (p *Problem) baselines() (*Baselines, error) {
	network := sgd.Network{Widths: []int{p.train.X.Cols, p.outputs()}, Loss: sgd.Squared}
	if p.settings.Task == classes {
		network.Loss = sgd.CrossEntropy
	}
	sample := p.train.spread(p.linearRows())
	linear, err := p.fitLinear(network, sample)
	if err != nil {
		return nil, err
	}
	test := p.test
	test.Y = test.truth
	measure := func(w []float32) Baseline {
		s := p.scoreNetwork(network, w, test)
		if p.settings.Task == classes {
			return Baseline{TestAccuracy: optional(s.accuracy)}
		}
		return Baseline{TestRMSE: optional(s.rmse)}
	}
	return &Baselines{Constant: measure(p.fitConstant(network)), Linear: measure(linear), LinearRows: sample.X.Rows}, nil
}

// linearRows is the most rows that the linear model gets: on large data, as many
// as cost a tenth of the network's arithmetic.
func (p *Problem) linearRows() int {
	const fewestRows, fewestValues, mostValues = 2000, 1 << 22, 1 << 25
	work := float64(*p.settings.Epochs) * float64(p.train.X.Rows) * float64(p.network.Dim())
	values := min(max(work/10/mostEvaluations/float64(p.outputs()), fewestValues), mostValues)
	return max(fewestRows, int(values)/max(p.train.X.Cols, p.outputs()))
}

// fitConstant weighs only the last input, which is 1. A standardised target's mean is 0.
func (p *Problem) fitConstant(network sgd.Network) []float32 {
	w := make([]float32, network.Dim())
	if p.settings.Task == classes {
		counts := make([]int, p.outputs())
		for i := range p.train.truth.Rows {
			counts[int(p.train.truth.At(i, 0))]++
		}
		sgd.Layers(network, w)[0].Set(slices.Index(counts, slices.Max(counts)), p.train.X.Cols-1, 1)
	}
	return w
}

// fitLinear minimises the summed loss plus a penalty on the squared weights, on
// standardised inputs.
func (p *Problem) fitLinear(network sgd.Network, sample examples) ([]float32, error) {
	x, means, scales := standardised(sample.X)
	risk, err := sgd.NewRisk(network, sgd.Data[float32]{X: x, Y: sample.truth}, kernels.Threads(p.threads))
	if err != nil {
		return nil, err
	}
	constant, penalty := x.Cols-1, 1/float32(x.Rows)
	if p.settings.Task == regression { // least squares needs a penalty only as the inputs near the rows in number
		penalty *= float32(constant) / float32(x.Rows)
	}
	w := minimise(network.Dim(), func(w, grad []float32) float64 {
		value := risk.Evaluate(w, grad)
		for i, v := range w {
			if i%x.Cols != constant {
				// The conversions forbid fused multiply-adds, which some platforms would use.
				grad[i] += float32(penalty * v)
				value += float64(float32(penalty*v) * v / 2)
			}
		}
		return value
	})
	for row := range slices.Chunk(w, x.Cols) {
		for j := range constant {
			row[j] *= scales[j]
			row[constant] -= float32(row[j] * means[j])
		}
	}
	return w, nil
}

// standardised gives (x − mean)·scale, with variance 1 in each column that varies, and the last column as it is.
func standardised(x kernels.Matrix[float32]) (z kernels.Matrix[float32], means, scales []float32) {
	sums, squares := make([]float64, x.Cols), make([]float64, x.Cols)
	for i := range x.Rows {
		for j, v := range x.Row(i) {
			sums[j] += float64(v)
			squares[j] += float64(v) * float64(v) // exact, so fusing changes nothing
		}
	}
	means, scales = make([]float32, x.Cols), make([]float32, x.Cols)
	for j := range x.Cols - 1 {
		mean := sums[j] / float64(x.Rows)
		if variance := squares[j]/float64(x.Rows) - float64(mean*mean); variance > 1e-12 {
			means[j], scales[j] = float32(mean), float32(1/math.Sqrt(variance))
		}
	}
	scales[x.Cols-1] = 1
	z = kernels.NewMatrix[float32](x.Rows, x.Cols)
	for i := range x.Rows {
		dst := z.Row(i)
		for j, v := range x.Row(i) {
			dst[j] = (v - means[j]) * scales[j]
		}
	}
	return z, means, scales
}
