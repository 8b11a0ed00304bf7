package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// newPoint decodes a point and checks what no single key can show.
func newPoint(spec settings.Point, data *result.Data) (*point, error) {
	s, err := spec.Settings(data != nil)
	if err != nil {
		return nil, err
	}
	p := &point{Settings: s, kind: kinds[s.Kind], spec: spec, data: data}
	if p.kind == nil {
		return nil, errors.New("the settings have no kind")
	}
	if p.hasTest() {
		p.N = data.Rows
	}
	if p.Claim != "" && !slices.Contains(p.kind.Claims, p.Claim) {
		return nil, fmt.Errorf("claim %q does not go with kind %q", p.Claim, p.Kind)
	}
	if p.hasNetwork() {
		err = p.chooseNetwork()
	}
	if err == nil && p.kind.check != nil {
		err = p.kind.check(p)
	}
	if err == nil && p.trains() {
		err = cmp.Or(p.checkStart(), p.checkFrozen(), p.checkTraining(),
			p.CheckRecipe(p.trainingRows()), p.checkMeasurements())
	}
	return p, err
}

func (p *point) chooseNetwork() error {
	if err := cmp.Or(p.checkTeacher(), p.checkClasses()); err != nil {
		return err
	}
	n := &p.network
	n.Widths, n.Bias, n.Frozen = slices.Concat([]int{p.inputs()}, p.Hidden, []int{p.outputs()}), p.Bias, p.Frozen
	err := cmp.Or(n.Activation.UnmarshalText([]byte(p.Activation)), n.Loss.UnmarshalText([]byte(p.Loss)))
	return cmp.Or(err, p.checkMinima())
}

// checkMinima refuses, in the kinds that are about minima, the networks whose minima are no orbits of a few points.
func (p *point) checkMinima() error {
	const instead = `Use kind = "curves"`
	switch {
	case !slices.Contains(p.kind.Groups, "Minima"):
	case p.network.Activation == sgd.Linear && len(p.Hidden) > 0:
		return fmt.Errorf(`activation = "linear" %w to kind %s: any invertible mixing of a minimum's units is `+
			`another minimum, and basin has no distance to those. %s`, settings.ErrForeignKey, p.Kind, instead)
	case p.network.Loss == sgd.Hinge && p.data == nil:
		return fmt.Errorf(`loss = "hinge" %w to kind %s with a teacher, whose weights are no minimum of it. %s`,
			settings.ErrForeignKey, p.Kind, instead)
	}
	return nil
}

// needsSample is a check for the kinds that measure Rₙ as the risk that a replica descends on.
func (p *point) needsSample() error {
	if p.Gradient != "sample" {
		return fmt.Errorf(`kind %s needs gradient = "sample"`, p.Kind)
	}
	return nil
}

func (p *point) inputs() int {
	switch {
	case p.data != nil && p.Scaling == string(dataset.Unscaled):
		return p.data.Inputs - 1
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
		return errors.New(`copies needs activation = "relu": only a ReLU unit keeps its function when split`)
	}
	if p.Copies > 1 && len(p.Layers) == 1 {
		return errors.New("copies needs a teacher with a hidden layer")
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
	}
	return nil
}

func (p *point) teacherWeights() float64 {
	if p.data != nil {
		return 0
	}
	return float64(sgd.Network{Widths: p.teacherWidths(), Bias: p.Bias}.Dim())
}

func atMost(what string, size, limit float64) error {
	if size > limit {
		return fmt.Errorf("%s is %.0f; the limit is %.0f", what, size, limit)
	}
	return nil
}

func (p *point) checkTraining() error {
	const maxBatch = 1_000_000
	d := p.network.Dim()
	switch {
	case p.CountRows && p.data == nil:
		return fmt.Errorf("count_rows %w to a teacher, whose examples all differ: it needs --data",
			settings.ErrForeignKey)
	case p.IsOnline() && (p.Claim == "gap" || p.Claim == "depth"):
		return fmt.Errorf(`gradient = "online" %w to claim = %q: a replica has no examples of its own`,
			settings.ErrForeignKey, p.Claim)
	case len(p.TBar) > 0 && p.TBar[len(p.TBar)-1] > p.Steps:
		return fmt.Errorf("tbar = %d is out of range: it must be at most steps = %d", p.TBar[len(p.TBar)-1], p.Steps)
	case p.DrawsBatches() && (p.M != math.Trunc(p.M) || p.M > maxBatch):
		return fmt.Errorf("m = %v is out of range: as the batch size of rule %s it must be a whole number up to %d",
			p.M, p.Rule, maxBatch)
	case p.Covariance == "diagonal" && len(p.G) != d:
		return fmt.Errorf("g must have %d numbers, one for each weight, not %d", d, len(p.G))
	case p.Covariance == "full" && len(p.G) != d*d:
		return fmt.Errorf("g must have %d×%d numbers, not %d", d, d, len(p.G))
	case len(p.G) > 0 && p.Covariance != "diagonal" && p.Covariance != "full":
		return errors.New(`g needs covariance = "diagonal" or "full"`)
	}
	return nil
}

// check lets the library refuse what only it can judge, such as a G that is no covariance.
func (w *problem[T]) check() error {
	if !w.trains() {
		return nil
	}
	if !w.hasNetwork() {
		return w.wellEnsemble().Validate()
	}
	e := w.training()
	// One blank example stands in for the population, whose rows may not be at hand.
	blank := sgd.Data[T]{X: kernels.NewMatrix[T](1, w.inputs()), Y: kernels.NewMatrix[T](1, w.targets())}
	for j := range blank.Y.Data {
		blank.Y.Data[j] = 1 // a number, a class and a sign
	}
	e.Network, e.Population, e.N = w.network, blank, w.trainingRows()
	return e.Validate()
}
