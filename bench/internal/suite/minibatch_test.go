package suite

import (
	"slices"
	"testing"

	"github.com/basin/basin/sgd"
)

func TestMinibatchCheckCatchesOtherWork(t *testing.T) {
	for name, change := range map[string]func(*sgd.Ensemble[float32]){
		"right":           func(*sgd.Ensemble[float32]) {},
		"fewer steps":     func(e *sgd.Ensemble[float32]) { e.Steps -= 5 },
		"smaller batches": func(e *sgd.Ensemble[float32]) { e.Rule = sgd.Minibatch{Size: 6} },
		"momentum":        func(e *sgd.Ensemble[float32]) { e.Optimizer = sgd.Momentum{Beta: 0.5} },
	} {
		for _, c := range []minibatchCase{
			{training(33, 6, 5, 3, 1), 7, 20, 40, false}, {training(33, 6, 5, 3, 1), 7, 20, 40, true}, {classifying(33, 6, 5, 4, 3), 7, 20, 40, false},
		} {
			task := c.newTask()
			change(&task.ensemble)
			if _, err := task.entry("").Check(); (err == nil) != (name == "right") {
				t.Errorf("%s, %s: %v", name, c, err)
			}
		}
	}
	for _, rows := range [][]float32{{0, 1, 2}, {-1}, {50}} {
		if verifyUniformRows(slices.Repeat(rows, 100), 50) == nil {
			t.Errorf("rows %v pass for a draw from 50", rows)
		}
	}
}

func TestVariantChecksCatchTheFlagship(t *testing.T) {
	c := sgdCase{Training: training(33, 4, 2, 1), replicas: 128, steps: 10}
	matched := c.newMatchedTask()
	c.Network.Activation = sgd.Tanh
	for name, task := range map[string]*sgdTask{"matched": matched, "tanh": c.newTask()} {
		if _, err := task.entry("").Check(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	isotropic, relu := *matched, c.newTask()
	isotropic.covariance, relu.ensemble.Network.Activation = nil, sgd.ReLU
	for name, task := range map[string]*sgdTask{"isotropic noise": &isotropic, "ReLU": relu} {
		if _, err := task.entry("").Check(); err == nil {
			t.Errorf("%s passes", name)
		}
	}
}
