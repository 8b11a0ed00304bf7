package suite

import (
	"fmt"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

func classifying(examples int, widths ...int) operand.Training {
	t := training(examples, widths...)
	t.Network.Loss, t.Network.Bias = sgd.CrossEntropy, true
	return t
}

// classifierCases trains each network by minibatches, and by Gaussian SGD on the full gradient.
func classifierCases() (cases []Case) {
	const replicas = 32
	heading := scoreboard.Heading{Title: "Classifiers / JAX", Unit: replicaSteps}
	for _, c := range []struct {
		operand.Training
		batch int
	}{
		{classifying(301, 5, 7, 3), 19}, {classifying(150, 4, 9, 2), 16}, {classifying(333, 11, 3, 3), 32},
		{classifying(569, 30, 5, 2), 45}, {classifying(401, 13, 11, 7), 25}, {classifying(777, 9, 21, 5), 51},
		{classifying(255, 7, 13, 6, 4), 32}, {classifying(501, 21, 17, 10), 37}, {classifying(199, 17, 29, 15, 9), 27},
		{classifying(451, 48, 40, 10), 32},
	} {
		// A call takes JAX about one turn.
		stepsOf := func(examples int) int { return max(10, 6_000_000/(examples*(c.Network.Dim()+200))) }
		batched := minibatchCase{c.Training, c.batch, replicas, stepsOf(c.batch), false}
		full := sgdCase{Training: c.Training, replicas: replicas, steps: stepsOf(c.Examples)}
		batchedName, fullName := fmt.Sprintf("%v/batch=%d", c.Training, c.batch), fmt.Sprint(c.Training, "/full")
		cases = append(cases, Case{"classifier/" + batchedName, func(s *session) error {
			t := batched.newTask()
			return s.compareWithJAX(heading, batchedName, t.task, t.entry(kernels.ActiveISA().String()))
		}}, Case{"classifier/" + fullName, func(s *session) error {
			t := full.newTask()
			return s.compareWithJAX(heading, fullName, t.task, t.entry(kernels.ActiveISA().String(), oneThread))
		}})
	}
	return cases
}
