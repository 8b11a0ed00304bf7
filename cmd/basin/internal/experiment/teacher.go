package experiment

import (
	"math"
	"slices"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// newTeacher builds the teacher that a point's settings describe. If the student has biases, so has the teacher, all 0.
func newTeacher[T kernels.Float](p *point) sgd.Teacher[T] {
	layers := p.Layers
	if len(layers) == 0 {
		pair := sgd.Pair[float64](p.Pairs, p.LabelNoise)
		for _, m := range sgd.Layers(pair.Network, pair.Weights) {
			layers = append(layers, rowsOf(m))
		}
	}
	teacher := sgd.Teacher[T]{Network: p.network, Noise: p.LabelNoise, GaussianInputs: p.Inputs == "gaussian"}
	teacher.Network.Widths, teacher.Network.Frozen = p.teacherWidths(), nil
	teacher.Weights = make([]T, teacher.Network.Dim())
	for l, m := range withoutBiases(teacher.Network, teacher.Weights) {
		// A unit's copies each get 1/√copies of its weights, in and out.
		// That keeps the function and both spectral norms.
		factor := 1.0
		if l < 2 {
			factor /= math.Sqrt(float64(p.Copies))
		}
		if l == len(layers)-1 {
			factor *= p.Scale
		}
		rows, columns := len(layers[l]), len(layers[l][0])
		for i := range m.Rows {
			for j := range m.Cols {
				m.Set(i, j, T(factor*layers[l][i%rows][j%columns]))
			}
		}
	}
	return teacher
}

func (p *point) teacherWidths() []int {
	return slices.Concat([]int{p.inputs()}, p.TeacherHidden(), []int{p.outputs()})
}

func rowsOf(m kernels.Matrix[float64]) [][]float64 {
	rows := make([][]float64, m.Rows)
	for i := range rows {
		rows[i] = m.Row(i)
	}
	return rows
}
