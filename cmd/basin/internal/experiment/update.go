package experiment

import (
	"fmt"

	"github.com/basin/basin/cmd/basin/internal/settings"
)

// decays reports whether the learning rate falls before the run ends.
func (p *point) decays() bool { return p.Hold < p.Steps && (p.Gamma > 0 || p.Decay == "cosine") }

// hasPlainNoise reports whether a step is the gradient's plus N(0, η²c/m) in each weight.
func (p *point) hasPlainNoise() bool {
	return p.Rule == "gaussian" && p.Covariance == "isotropic" && p.Variance > 0 && p.Tail == 0 && p.Method == "sgd" &&
		len(p.Frozen) == 0
}

// trainingRows is how many examples a replica trains on.
func (p *point) trainingRows() int {
	switch {
	case p.IsOnline():
		return 0
	case p.Gradient == "population" && p.data != nil:
		return p.data.Rows
	}
	return p.N
}

// checkLabelNoise refuses to take a step's noise from examples of a teacher's R, whose labels have none
// unless they are signs.
func (p *point) checkLabelNoise() error {
	if p.data != nil || p.Gradient != "population" || p.LabelNoise == 0 || p.Loss == settings.Hinge {
		return nil
	}
	setting := fmt.Sprintf("rule = %q", p.Rule)
	if p.Rule == "gaussian" {
		if p.Covariance != "matched" {
			return nil
		}
		setting = `covariance = "matched"`
	}
	return fmt.Errorf(`%s with gradient = "population" would lose the label noise, since R is averaged over it. `+
		`For batches of fresh examples with their noise, use gradient = "online"`, setting)
}
