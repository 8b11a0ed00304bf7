package settings

import (
	"errors"
	"fmt"
	"maps"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// The recipe of training is the groups Schedule, Noise, Update and Optimizer, with the box and the
// seed. This file is the one place that checks it and puts it in the library's terms, for run and train.

// Recipe checks some keys of the recipe, each of which must have an effect, and gives the others their defaults.
func Recipe(given Values) (Settings, error) {
	values := Values{}
	for _, k := range allKeys {
		values[k.name] = k.absentValue()
	}
	maps.Copy(values, given)
	s := values.Decode()
	if err := given.check(); err != nil {
		return s, err
	}
	for _, c := range conditional {
		if given[c.key] != nil && !c.isRead(s) {
			return s, fmt.Errorf("%s = %s needs %s", c.key, given[c.key], c.needs)
		}
	}
	return s, nil
}

// CheckRecipe refuses the combinations that mean nothing for a replica with so many examples.
func (s Settings) CheckRecipe(examples int) error {
	switch {
	case s.Method != "sgd" && s.Rule == "sgld":
		return fmt.Errorf(`optimizer = %q %w to rule = "sgld", whose noise is sized for plain steps`,
			s.Method, ErrForeignKey)
	case s.Method == "nesterov" && s.Momentum == 0:
		return errors.New(`optimizer = "nesterov" needs a momentum above 0, and not momentum = 0`)
	case s.Tail != 0 && s.Rule == "gaussian" && s.Covariance == "matched":
		return fmt.Errorf(`tail %w to covariance = "matched", whose noise is the examples' own`, ErrForeignKey)
	case s.IsOnline() && !s.DrawsBatches():
		return fmt.Errorf(`gradient = "online" %w to rule = %q: it needs "minibatch" or "sgld"`, ErrForeignKey, s.Rule)
	case s.IsOnline() && (s.Reshuffles() || s.CountRows):
		return fmt.Errorf(`gradient = "online" %w with sampling = "reshuffle" or count_rows, `+
			`since a replica then has no examples of its own`, ErrForeignKey)
	case s.Reshuffles() && s.M > float64(examples):
		return fmt.Errorf(`sampling = "reshuffle" needs m = %v to be at most the %d examples`, s.M, examples)
	case s.Warmup > s.Steps:
		return fmt.Errorf("warmup = %d is out of range: it must be at most steps = %d", s.Warmup, s.Steps)
	case s.Decay == "cosine" && s.Hold >= s.Steps:
		return fmt.Errorf(`decay = "cosine" needs hold = %d to be under steps = %d`, s.Hold, s.Steps)
	}
	return nil
}

// DivergenceLimit is the size of weight that counts as divergence. A runaway network may never
// reach Inf: under the bounded loss it has no gradient, and its units may all die in the explosion.
const DivergenceLimit = 1e6

// Ensemble returns one of so many weights that lacks only its objective and its start.
func Ensemble[T kernels.Float](s Settings, weights int) sgd.Ensemble[T] {
	return sgd.Ensemble[T]{
		Rule: s.rule(weights), Optimizer: s.optimizer(), WeightDecay: s.WeightDecay, Schedule: s.Rates(),
		Steps: s.Steps, Box: s.Box, Limit: DivergenceLimit, Seed: uint64(s.Seed), CountRows: s.CountRows,
		Online: s.IsOnline(),
	}
}

// Rates returns the learning rate's schedule.
func (s Schedule) Rates() sgd.Schedule {
	if s.Decay == "cosine" {
		return sgd.Schedule{Rate: s.Eta, Warmup: s.Warmup, Hold: s.Hold, Tau: float64(s.Steps - s.Hold), Cosine: true}
	}
	return sgd.Schedule{Rate: s.Eta, Warmup: s.Warmup, Hold: s.Hold, Tau: s.Tau, Gamma: s.Gamma}
}

// InverseTemperature is SGLD's β at a learning rate.
func (u Update) InverseTemperature(rate float64) float64 {
	if u.Cooling {
		return u.Beta / rate
	}
	return u.Beta
}

// DrawsBatches reports whether a step takes m examples, and not all of them.
func (u Update) DrawsBatches() bool { return u.Rule == "minibatch" || u.Rule == "sgld" }

// IsOnline reports whether every batch is of fresh examples.
func (u Update) IsOnline() bool { return u.Gradient == "online" }

// Reshuffles reports whether the batches go through the examples in epochs.
func (u Update) Reshuffles() bool { return u.DrawsBatches() && u.Sampling == "reshuffle" }

// HasMomentum reports whether the optimizer keeps a velocity.
func (o Optimizer) HasMomentum() bool { return o.Method == "momentum" || o.Method == "nesterov" }

func (s Settings) rule(weights int) sgd.Rule {
	switch s.Rule {
	case "minibatch":
		return sgd.Minibatch{Size: int(s.M), Reshuffle: s.Reshuffles()}
	case "sgld":
		return sgd.SGLD{Size: int(s.M), Reshuffle: s.Reshuffles(), Beta: s.InverseTemperature}
	}
	rule := sgd.Gaussian{M: s.M, Covariance: sgd.Isotropic(s.Variance), Tail: s.Tail}
	switch s.Covariance {
	case "diagonal":
		rule.Covariance = sgd.Diagonal(s.G)
	case "full":
		rule.Covariance = sgd.Full{Rows: weights, Cols: weights, Stride: weights, Data: s.G}
	case "matched":
		rule.Covariance = sgd.Matched{Ridge: s.Ridge}
	}
	return rule
}

func (o Optimizer) optimizer() sgd.Optimizer {
	switch {
	case o.HasMomentum():
		return sgd.Momentum{Beta: o.Momentum, Nesterov: o.Method == "nesterov"}
	case o.Method == "adam":
		return sgd.Adam{Beta1: o.Beta1, Beta2: o.Beta2, Epsilon: o.AdamEpsilon}
	}
	return nil
}

// TrainingNumbers estimates how many numbers it takes to train some replicas together, besides their examples.
func (s Settings) TrainingNumbers(network sgd.Network, replicas int) float64 {
	copies := 4.0 // the start, the weights, their gradient and the outcome
	if s.HasMomentum() {
		copies++
	} else if s.Method == "adam" {
		copies += 2
	}
	rows, units := 1024.0, 0.0 // a risk is evaluated in blocks
	if s.DrawsBatches() {
		rows = max(rows, s.M)
	}
	for _, width := range network.Widths {
		units += float64(width)
	}
	return float64(replicas)*copies*float64(network.Dim()) + 2*units*rows
}
