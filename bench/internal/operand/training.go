package operand

import (
	"fmt"
	"slices"
	"strings"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// NoiseScale is the m of every ensemble made here.
const NoiseScale = 256

// Training is a network with the examples of each step.
type Training struct {
	Network    sgd.Network
	Examples   int
	SharedData bool // one data set serves all replicas
}

// Widths returns the network's widths, as in 4-2-1.
func (t Training) Widths() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(t.Network.Widths), "[]"), " ", "-")
}

func (t Training) String() string {
	name := fmt.Sprintf("%s/n=%d", t.Widths(), t.Examples)
	if t.Network.Activation != sgd.ReLU {
		name += fmt.Sprint("/", t.Network.Activation)
	}
	if t.SharedData {
		name += fmt.Sprintf("/%v/shared", t.Network.Loss)
	} else if t.Network.Loss == sgd.Hinge {
		name += "/hinge"
	}
	return name
}

// Flops counts the operations in the products of one replica's step. Each layer
// has three, but the first passes no gradient down.
func (t Training) Flops() float64 {
	return 2 * float64(t.Examples) * float64(3*t.Network.Dim()-t.Network.Widths[0]*t.Network.Widths[1])
}

// drawn is a population whose samples were taken beforehand, outside the timing.
type drawn[T kernels.Float] map[kernels.Stream]sgd.Data[T]

func (d drawn[T]) Sample(_ int, s kernels.Stream, _ ...kernels.Option) sgd.Data[T] { return d[s] }

// NewEnsemble returns Gaussian SGD from a common start, and the data sets of its replicas.
func NewEnsemble[T kernels.Float](t Training, replicas, steps int) (sgd.Ensemble[T], []sgd.Data[T]) {
	const seed = 1
	randomWeights := func(id uint64) []T {
		w := make([]T, t.Network.Dim())
		sgd.RandomWeights(t.Network, w, kernels.Stream{Seed: seed + 1, ID: id})
		for i := range w {
			w[i] = min(max(w[i], -1), 1) // well inside the box
		}
		return w
	}
	teacher := sgd.Teacher[T]{Network: t.Network, Weights: randomWeights(0), Noise: 0.3}
	var sets []sgd.Data[T]
	population := drawn[T]{}
	for replica := range replicas {
		stream := sgd.Stream(seed, replica, sgd.ForData)
		if replica == 0 || !t.SharedData {
			data := teacher.Sample(t.Examples, stream)
			if t.Network.Loss == sgd.CrossEntropy {
				data.Y = likeliest(data.Y)
			}
			sets = append(sets, data)
		}
		population[stream] = sets[len(sets)-1]
	}
	return sgd.Ensemble[T]{
		Network: t.Network, Population: population, N: t.Examples, Start: randomWeights(1), Seed: seed,
		Rule: sgd.Gaussian{M: NoiseScale}, Steps: steps, Box: 2,
		Schedule: sgd.Schedule{Rate: 0.4 / float64(t.Network.Widths[0]), Hold: steps, Tau: 1},
	}, sets
}

// likeliest turns logits into classes.
func likeliest[T kernels.Float](logits kernels.Matrix[T]) kernels.Matrix[T] {
	classes := kernels.NewMatrix[T](logits.Rows, 1)
	for i := range classes.Data {
		row := logits.Row(i)
		classes.Data[i] = T(slices.Index(row, slices.Max(row)))
	}
	return classes
}
