package train

import (
	"fmt"
	"math"
	"strconv"

	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/weights"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
	"github.com/basin/basin/norms/bounds"
	"github.com/basin/basin/sgd"
)

// boundEpsilon is the probability with which a bound may fail.
const boundEpsilon = 0.05

// Report is what was trained and how it does. Its JSON form is the output of basin train.
type Report struct {
	// Rows counts the data file's usable rows, held-out ones included.
	Rows      int `json:"rows"`
	TrainRows int `json:"train_rows"`
	TestRows  int `json:"test_rows"`
	// Features counts inputs after one-hot encoding, without the constant.
	Features int      `json:"features"`
	Target   string   `json:"target"`
	Task     string   `json:"task"`
	Classes  []string `json:"classes,omitempty"`
	Widths   []int    `json:"widths"`
	// Epochs and Steps are those that gave the weights. In a tuned run the settings have only their limit.
	Epochs   int      `json:"epochs"`
	Steps    int      `json:"steps"`
	Settings Settings `json:"settings"`

	TrainLoss output.Float `json:"train_loss"`
	TestLoss  output.Float `json:"test_loss"`
	Gap       output.Float `json:"gap"`
	// GapError is the standard error that the finite test set leaves in Gap and TestLoss.
	GapError      output.Float  `json:"gap_error"`
	TrainAccuracy *output.Float `json:"train_accuracy,omitempty"`
	TestAccuracy  *output.Float `json:"test_accuracy,omitempty"`
	TrainRMSE     *output.Float `json:"train_rmse,omitempty"`
	TestRMSE      *output.Float `json:"test_rmse,omitempty"`
	Baselines     *Baselines    `json:"baselines"`

	Layers          []weights.Norms `json:"layers"`
	SpectralProduct output.Float    `json:"spectral_product"`
	// Bounds is nil unless the loss is the bounded one and there are no biases.
	Bounds *Bounds `json:"bounds,omitempty"`

	last curvePoint
}

// Bounds are generalization bounds on the gap.
type Bounds struct {
	Epsilon        float64      `json:"epsilon"`
	ParameterCount output.Float `json:"parameter_count"`
	// Golowich and Neyshabur hold for ReLU and one output, and are nil otherwise.
	Golowich  *output.Float `json:"golowich,omitempty"`
	Neyshabur *output.Float `json:"neyshabur,omitempty"`
	Bartlett  output.Float  `json:"bartlett"`
	FromStart output.Float  `json:"from_start"`
}

// Measure scores the trained weights on every row, and takes their norms.
func (t *Trained) Measure() (*Report, error) {
	train, test := t.score(t.weights, t.train), t.score(t.weights, t.test)
	// Equal rows were drawn together, so they say no more than one of them does. This is Kish's design effect.
	test.lossError *= math.Sqrt(1 + float64(t.testTwins)/float64(t.test.X.Rows))
	r := &Report{
		Rows: t.train.X.Rows, TrainRows: t.train.X.Rows, TestRows: t.test.X.Rows,
		Features: t.encoding.Inputs() - 1, Target: t.encoding.Target.Column, Task: t.settings.Task,
		Classes: t.encoding.Target.Classes, Widths: t.network.Widths,
		Epochs: t.epochs, Steps: t.Steps(), Settings: t.settings,
		TrainLoss: statistic(train.loss), TestLoss: statistic(test.loss),
		Gap: statistic(test.loss - train.loss), GapError: statistic(test.lossError),
	}
	if t.settings.TestShare != nil {
		r.Rows += r.TestRows
	}
	if r.Task == classes {
		r.TrainAccuracy, r.TestAccuracy = optional(train.accuracy), optional(test.accuracy)
	} else {
		r.TrainRMSE, r.TestRMSE = optional(train.rmse), optional(test.rmse)
	}
	var err error
	if r.Baselines, err = t.baselines(); err != nil {
		return nil, err
	}
	if r.Layers, err = t.layerNorms(t.weights); err != nil {
		return nil, err
	}
	r.SpectralProduct = weights.Chain(r.Layers).SpectralProduct
	r.last = curvePoint{t.Steps(), train, test, t.sizesOf(t.weights, r.Layers)}
	if t.hasBounds() {
		r.Bounds, err = t.bounds()
	}
	return r, err
}

// statistic rounds away the last bits, in which platforms' exponentials and logarithms differ.
func statistic(value float64) output.Float {
	rounded, err := strconv.ParseFloat(output.Number(value), 64)
	if err != nil { // NaN
		return output.Float(value)
	}
	return output.Float(rounded)
}

func optional(value float64) *output.Float { return new(statistic(value)) }

// layerName is the name of a layer's weights in a torch.nn.Sequential that has
// an activation after each hidden layer.
func layerName(layer int) string { return fmt.Sprintf("%d.weight", 2*layer) }

func biasName(layer int) string { return fmt.Sprintf("%d.bias", 2*layer) }

// splitLayer returns views of a layer's matrix and of its biases, a column or none.
func splitLayer(layer kernels.Matrix[float32], inputs int) (matrix, bias kernels.Matrix[float32]) {
	return layer.Slice(0, layer.Rows, 0, inputs), layer.Slice(0, layer.Rows, inputs, layer.Cols)
}

func (t *Trained) layerNorms(w []float32) ([]weights.Norms, error) {
	var layers []weights.Norms
	for i, layer := range sgd.Layers(t.network, w) {
		matrix, _ := splitLayer(layer, t.network.Widths[i])
		n, err := weights.Measure(matrix, weights.Options{Threads: t.threads})
		if err != nil {
			return nil, err
		}
		n.Name, n.Type = layerName(i), "F32"
		layers = append(layers, n)
	}
	return layers, nil
}

func (p *Problem) hasBounds() bool { return p.network.Loss == sgd.Bounded && !p.network.Bias }

func (t *Trained) bounds() (*Bounds, error) {
	layers, threads := sgd.Layers(t.network, t.weights), norms.Threads(t.threads)
	network, err := bounds.Measure(layers, threads)
	if err != nil {
		return nil, err
	}
	sample := bounds.Sample{N: t.train.X.Rows, InputNorm: t.inputNorm, Lipschitz: 1 / math.SqrtE, Epsilon: boundEpsilon}
	distances := bounds.Distances(layers, sgd.Layers(t.network, t.start), threads)
	b := &Bounds{
		Epsilon:        boundEpsilon,
		ParameterCount: statistic(bounds.ParameterCount(network, sample)),
		Bartlett:       statistic(bounds.Bartlett(network, sample)),
		FromStart:      statistic(bounds.FromStart(network, distances, sample)),
	}
	if t.from != nil || *t.settings.Tune {
		b.FromStart = output.Float(math.NaN()) // it needs a start that was chosen without the data
	}
	if t.network.Activation == sgd.ReLU && t.outputs() == 1 {
		b.Golowich, b.Neyshabur = optional(bounds.Golowich(network, sample)), optional(bounds.Neyshabur(network, sample))
	}
	return b, nil
}
