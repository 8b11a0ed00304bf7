package experiment

import (
	"errors"
	"fmt"

	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/sgd"
)

func (p *point) schedule() sgd.Schedule {
	if p.Decay == "cosine" {
		return sgd.Schedule{Rate: p.Eta, Warmup: p.Warmup, Hold: p.Hold, Tau: float64(p.Steps - p.Hold), Cosine: true}
	}
	return sgd.Schedule{Rate: p.Eta, Warmup: p.Warmup, Hold: p.Hold, Tau: p.Tau, Gamma: p.Gamma}
}

// decays reports whether the learning rate falls before the run ends.
func (p *point) decays() bool { return p.Hold < p.Steps && (p.Gamma > 0 || p.Decay == "cosine") }

func (p *point) inverseTemperature(rate float64) float64 {
	if p.Cooling {
		return p.Beta / rate
	}
	return p.Beta
}

func (p *point) reshuffles() bool { return p.Sampling == "reshuffle" && p.Rule != "gaussian" }

func (p *point) updateRule() sgd.Rule {
	switch p.Rule {
	case "minibatch":
		return sgd.Minibatch{Size: int(p.M), Reshuffle: p.reshuffles()}
	case "sgld":
		return sgd.SGLD{Size: int(p.M), Reshuffle: p.reshuffles(), Beta: p.inverseTemperature}
	}
	rule := sgd.Gaussian{M: p.M, Covariance: sgd.Isotropic(p.Variance), Tail: p.Tail}
	switch p.Covariance {
	case "diagonal":
		rule.Covariance = sgd.Diagonal(p.G)
	case "full":
		d := p.network.Dim()
		rule.Covariance = sgd.Full{Rows: d, Cols: d, Stride: d, Data: p.G}
	case "matched":
		rule.Covariance = sgd.Matched{Ridge: p.Ridge}
	}
	return rule
}

func (p *point) optimizer() sgd.Optimizer {
	switch p.Method {
	case "momentum", "nesterov":
		return sgd.Momentum{Beta: p.Momentum, Nesterov: p.Method == "nesterov"}
	case "adam":
		return sgd.Adam{Beta1: p.Beta1, Beta2: p.Beta2, Epsilon: p.AdamEpsilon}
	}
	return nil
}

// hasPlainNoise reports whether a step is the gradient's plus N(0, η²c/m) in each weight.
func (p *point) hasPlainNoise() bool {
	return p.Rule == "gaussian" && p.Covariance == "isotropic" && p.Variance > 0 && p.Tail == 0 && p.Method == "sgd"
}

// trainingRows is how many examples a replica trains on.
func (p *point) trainingRows() int {
	if p.Gradient == "population" && p.data != nil {
		return p.data.Rows
	}
	return p.N
}

// checkUpdate refuses, in the keys' own words, the combinations that mean nothing.
func (p *point) checkUpdate() error {
	switch {
	case p.Method != "sgd" && p.Rule == "sgld":
		return fmt.Errorf(`optimizer = %q %w to rule = "sgld", whose noise is sized for plain steps`, p.Method, settings.ErrForeignKey)
	case p.Method == "nesterov" && p.Momentum == 0:
		return errors.New(`optimizer = "nesterov" needs a momentum above 0`)
	case p.Tail != 0 && p.Rule == "gaussian" && p.Covariance == "matched":
		return fmt.Errorf(`tail %w to covariance = "matched", whose noise is the examples' own`, settings.ErrForeignKey)
	case p.reshuffles() && p.M > float64(p.trainingRows()):
		return fmt.Errorf(`sampling = "reshuffle" needs m = %v to be at most the n = %d examples`, p.M, p.trainingRows())
	case p.CountRows && p.data == nil:
		return fmt.Errorf("count_rows %w to a teacher, whose examples all differ: it needs --data", settings.ErrForeignKey)
	case p.Warmup > p.Steps:
		return fmt.Errorf("warmup = %d is out of range: it must be at most steps = %d", p.Warmup, p.Steps)
	case p.Decay == "cosine" && p.Hold >= p.Steps:
		return fmt.Errorf(`decay = "cosine" needs hold = %d to be under steps = %d`, p.Hold, p.Steps)
	}
	return nil
}

// checkLabelNoise refuses to take a step's noise from examples of a teacher's R, whose labels have none.
func (p *point) checkLabelNoise() error {
	if p.data != nil || p.Gradient != "population" || p.LabelNoise == 0 {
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
		`basin has no "online" gradients, with fresh examples at every step: for much the same, use gradient = "sample" and a large n`, setting)
}
