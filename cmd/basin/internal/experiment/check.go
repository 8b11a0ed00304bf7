package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// Limits on products of settings. The limit of each setting alone is in package settings.
const (
	maxWeights      = 10_000_000
	maxCells        = 50_000_000  // of any one array of inputs or per-example gradients
	maxGramWeights  = 2000        // where a D×D matrix is decomposed
	maxTotal        = 100_000_000 // replicas over all points
	maxHeldReplicas = 2_000_000   // the same, for the kinds whose analysis holds all records at once
	maxBatch        = 1_000_000
	maxTableRows    = 2_000_000
)

// newPoint decodes a point and checks what no single key can show.
func newPoint(spec settings.Point, data *result.Data) (*point, error) {
	s, err := spec.Settings(data != nil)
	if err != nil {
		return nil, err
	}
	p := &point{Settings: s, spec: spec, data: data}
	if p.Kind == "wells" {
		if p.Box == 0 {
			return nil, errors.New("box must be above 0: the wells' start is uniform in it")
		}
		return p, p.checkUpdate()
	}
	if err := cmp.Or(p.checkTeacher(), p.checkClasses()); err != nil {
		return nil, err
	}
	p.network.Widths = slices.Concat([]int{p.inputs()}, p.Hidden, []int{p.outputs()})
	p.network.Bias = p.Bias
	return p, cmp.Or(
		p.network.Activation.UnmarshalText([]byte(p.Activation)),
		p.network.Loss.UnmarshalText([]byte(p.Loss)),
		p.checkSizes(), p.checkTraining(), p.checkUpdate(), p.checkKind(),
	)
}

func (p *point) inputs() int {
	switch {
	case p.data != nil:
		return p.data.Inputs
	case len(p.Layers) > 0:
		return len(p.Layers[0][0])
	}
	return 2 * p.Pairs
}

// isTeacherShaped reports whether the teacher's weights are a minimum of the network that is trained.
func (p *point) isTeacherShaped() bool {
	return p.data == nil && slices.Equal(p.Hidden, p.TeacherHidden())
}

func (p *point) checkTeacher() error {
	if p.Copies > 1 && p.Activation != "relu" {
		return errors.New("copies needs activation = \"relu\": splitting a tanh unit changes its function")
	}
	if len(p.Layers) == 1 {
		return errors.New("teacher needs at least two layers")
	}
	for i, layer := range p.Layers {
		if len(layer) == 0 || len(layer[0]) == 0 {
			return fmt.Errorf("teacher: layer %d is empty", i+1)
		}
		columns := len(layer[0])
		if i > 0 {
			columns = len(p.Layers[i-1])
		}
		if slices.ContainsFunc(layer, func(row []float64) bool { return len(row) != columns }) {
			return fmt.Errorf("teacher: every row of layer %d must have %d numbers", i+1, columns)
		}
		if i == len(p.Layers)-1 && len(layer) != 1 {
			return errors.New("teacher: the last layer must have one row")
		}
	}
	return nil
}

func (p *point) teacherWeights() float64 {
	if p.data != nil {
		return 0
	}
	return float64(sgd.Network{Widths: slices.Concat([]int{p.inputs()}, p.TeacherHidden(), []int{1}), Bias: p.Bias}.Dim())
}

func atMost(what string, size, limit float64) error {
	if size > limit {
		return fmt.Errorf("%s is %.0f; the limit is %.0f", what, size, limit)
	}
	return nil
}

func (p *point) checkSizes() error {
	weights, inputs := float64(p.network.Dim()), float64(p.inputs())
	err := cmp.Or(
		atMost("the number of weights (see hidden)", weights, maxWeights),
		atMost("n × inputs", float64(p.N)*inputs, maxCells),
		atMost("points × inputs", float64(p.Points)*inputs, maxCells),
		atMost("the number of the teacher's weights (see copies)", p.teacherWeights(), maxWeights),
	)
	if p.Kind == "optimizers" || p.Kind == "assumptions" {
		err = cmp.Or(err, atMost("n × weights", float64(p.N)*weights, maxCells))
	}
	if p.Kind == "assumptions" {
		err = cmp.Or(err, atMost("the number of weights (see hidden)", weights, maxGramWeights))
	}
	return err
}

func (p *point) checkTraining() error {
	d := p.network.Dim()
	switch batched := p.Rule == "minibatch" || p.Rule == "sgld"; {
	case len(p.TBar) > 0 && p.TBar[len(p.TBar)-1] > p.Steps:
		return fmt.Errorf("tbar = %d is out of range: it must be at most steps = %d", p.TBar[len(p.TBar)-1], p.Steps)
	case batched && (p.M != math.Trunc(p.M) || p.M > maxBatch):
		return fmt.Errorf("m = %v is out of range: as the batch size of rule %s it must be a whole number up to %d", p.M, p.Rule, maxBatch)
	case p.Covariance == "diagonal" && len(p.G) != d:
		return fmt.Errorf("g must have %d numbers, one for each weight, not %d", d, len(p.G))
	case p.Covariance == "full" && len(p.G) != d*d:
		return fmt.Errorf("g must have %d×%d numbers, not %d", d, d, len(p.G))
	case len(p.G) > 0 && p.Covariance != "diagonal" && p.Covariance != "full":
		return errors.New(`g needs covariance = "diagonal" or "full"`)
	}
	return nil
}

func (p *point) checkKind() error {
	switch ofRisk := p.Claim == "gap" || p.Claim == "rate"; {
	case p.Claim != "" && ofRisk != (p.Kind == "risk"):
		return fmt.Errorf("claim %q does not go with kind %q", p.Claim, p.Kind)
	case p.Kind == "landscape" && (!p.isTeacherShaped() || p.Hidden[0] < 2):
		return errors.New("kind landscape needs hidden to be the teacher's, with two units or more in the first layer")
	case p.Kind == "drift" && p.Start == "minimum":
		return fmt.Errorf(`start = "minimum" %w to kind drift, which has no minima: it needs start = "random"`, settings.ErrForeignKey)
	case p.Gradient == "population" && (p.Kind == "optimizers" || p.Kind == "drift"):
		return fmt.Errorf(`kind %s needs gradient = "sample"`, p.Kind)
	}
	return nil
}

// check lets the library refuse what only it can judge, such as a G that is no covariance.
func (w *world[T]) check() error {
	if w.Steps == 0 {
		return nil // the kind trains nothing
	}
	if w.Kind == "wells" {
		return w.wellEnsemble().Validate()
	}
	e := w.training()
	// One blank example stands in for the population, whose rows may not be at hand.
	blank := sgd.Data[T]{X: kernels.NewMatrix[T](1, w.inputs()), Y: kernels.NewMatrix[T](1, w.targets())}
	e.Network, e.Population, e.N = w.network, blank, w.trainingRows()
	return e.Validate()
}

func checkTotal(points []*point) error {
	replicas, rows, limit := 0.0, 0.0, float64(maxHeldReplicas)
	for _, p := range points {
		replicas += float64(p.Replicas)
		rows += float64(len(p.TBar) * len(p.Delta))
	}
	if points[0].Kind == "stagnation" {
		limit = maxTotal
	}
	return cmp.Or(atMost("replicas, summed over the points,", replicas, limit), atMost("tbar × delta, summed over the points,", rows, maxTableRows))
}
