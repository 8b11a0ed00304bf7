package train

import (
	"slices"

	"github.com/basin/basin/cmd/basin/internal/output"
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

func (p *Problem) linearNetwork() sgd.Network {
	network := sgd.Network{Widths: []int{p.train.X.Cols, p.outputs()}, Loss: sgd.Squared}
	if p.settings.Task == classes {
		network.Loss = sgd.CrossEntropy
	}
	return network
}

func (p *Problem) baselines() (*Baselines, error) {
	network := p.linearNetwork()
	linear, err := p.fitLinear(p.train)
	if err != nil {
		return nil, err
	}
	measure := func(w []float32) Baseline {
		s := p.scoreNetwork(network, w, p.test)
		if p.settings.Task == classes {
			return Baseline{TestAccuracy: optional(s.accuracy)}
		}
		return Baseline{TestRMSE: optional(s.rmse)}
	}
	rows := p.train.spread(p.linearRows()).X.Rows
	return &Baselines{Constant: measure(p.fitConstant(network)), Linear: measure(linear), LinearRows: rows}, nil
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
func (p *Problem) fitLinear(e examples) ([]float32, error) {
	network, sample := p.linearNetwork(), e.spread(p.linearRows())
	standard := standardScaling(sample.X, 1)
	risk, err := p.risk(network, standard.apply(sample, nil))
	if err != nil {
		return nil, err
	}
	x := sample.X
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
	standard.fold(sgd.Layers(network, w)[0])
	return w, nil
}
