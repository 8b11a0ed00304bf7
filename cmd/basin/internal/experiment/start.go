package experiment

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// givenStart writes the layers that the key weights gives, and draws those that it leaves empty.
func (w *problem[T]) givenStart(weights []T, s kernels.Stream) {
	sgd.RandomWeights(w.network, weights, s, serial)
	for d := range weights {
		weights[d] *= T(w.InitScale)
	}
	for l, layer := range sgd.Layers(w.network, weights) {
		for i, row := range w.Given[l] {
			copy(layer.Row(i), convert[T](row))
		}
	}
}

func (p *point) checkStart() error {
	widths := p.network.Widths
	switch {
	case p.Start == "minimum" && !slices.Contains(p.kind.Groups, "Minima"):
		return fmt.Errorf(`start = "minimum" %w to kind %s, which has no minima: it needs start = "random" or "given"`,
			settings.ErrForeignKey, p.Kind)
	case p.Start != "given":
		return nil
	case len(p.Given) != len(widths)-1:
		return fmt.Errorf(`start = "given" needs weights with the %d layers of the widths %v (see hidden), not %d`,
			len(widths)-1, widths, len(p.Given))
	}
	for l, layer := range p.Given {
		rows, columns := widths[l+1], widths[l]
		misfits := func(row []float64) bool { return len(row) != columns && (!p.Bias || len(row) != columns+1) }
		if len(layer) > 0 && (len(layer) != rows || slices.ContainsFunc(layer, misfits)) {
			return fmt.Errorf("weights: for the widths %v (see hidden), layer %d must have %d rows of %d numbers",
				widths, l+1, rows, columns)
		}
		isOutside := func(v float64) bool { return p.Box > 0 && math.Abs(v) > p.Box }
		if slices.ContainsFunc(slices.Concat(layer...), isOutside) {
			return fmt.Errorf("weights: layer %d reaches beyond box = %v: raise box, or set it to 0", l+1, p.Box)
		}
	}
	return nil
}

func (p *point) checkFrozen() error {
	layers := len(p.network.Widths) - 1
	switch {
	case len(p.Frozen) == 0:
	case slices.Max(p.Frozen) > layers:
		return fmt.Errorf("frozen = %d is out of range: the layers are 1 to %d", slices.Max(p.Frozen), layers)
	case len(p.Frozen) == layers:
		return errors.New("frozen names every layer, and leaves nothing to train")
	case p.hasMinima() && (p.Start == "random" || p.isOwn() || p.searches()):
		return fmt.Errorf(`frozen %w to minima that are found with every layer free, or from a random start: `+
			`in kind %s it needs the teacher's shape, minima = "fixed" and start = "minimum" or "given"`,
			settings.ErrForeignKey, p.Kind)
	}
	return nil
}
