package experiment

import (
	"fmt"
	"sync"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// Table is a data file in one scaling, and the test file that goes with it, or nil.
type Table struct{ Data, Test *dataset.Population }

// dataFile is a user's population in one precision, with its target in each form that a loss takes.
type dataFile[T kernels.Float] struct {
	x, shuffledX, number, class, oneHot, signs func() kernels.Matrix[T]
}

func newDataFile[T kernels.Float](p *dataset.Population) dataFile[T] {
	matrix := func(values []float64) kernels.Matrix[T] {
		cols := len(values) / p.Rows
		return kernels.Matrix[T]{Rows: p.Rows, Cols: cols, Stride: cols, Data: convert[T](values)}
	}
	return dataFile[T]{
		x:         sync.OnceValue(func() kernels.Matrix[T] { return matrix(p.X) }),
		shuffledX: sync.OnceValue(func() kernels.Matrix[T] { return shuffled(matrix(p.X)) }),
		number:    sync.OnceValue(func() kernels.Matrix[T] { return matrix(p.Y) }),
		class:     sync.OnceValue(func() kernels.Matrix[T] { return matrix(p.Class) }),
		oneHot:    sync.OnceValue(func() kernels.Matrix[T] { return oneHot[T](p.Class, len(p.Classes)) }),
		signs:     sync.OnceValue(func() kernels.Matrix[T] { return signs[T](p.Class, len(p.Classes)) }),
	}
}

// shuffled puts the rows in one fixed random order, in place.
func shuffled[T kernels.Float](m kernels.Matrix[T]) kernels.Matrix[T] {
	draws := make([]float64, m.Rows)
	kernels.Uniform(draws, sgd.Stream(0, 0, forShuffle), 0, serial)
	for i, u := range draws {
		a, b := m.Row(i), m.Row(min(int(u*float64(i+1)), i))
		for j := range a {
			a[j], b[j] = b[j], a[j]
		}
	}
	return m
}

func oneHot[T, Class kernels.Float](class []Class, classes int) kernels.Matrix[T] {
	m := kernels.NewMatrix[T](len(class), classes)
	for i, c := range class {
		m.Set(i, int(c), 1)
	}
	return m
}

// signs has 1 in a row's column for its class, and -1 in the others. Two classes need only the second's column.
func signs[T kernels.Float](class []float64, classes int) kernels.Matrix[T] {
	m := oneHot[T](class, classes)
	if classes == 2 {
		m = kernels.MatrixOf(len(class), 1, convert[T](class))
	}
	for i, isOwn := range m.Data {
		m.Data[i] = isOwn + isOwn - 1
	}
	return m
}

// rows returns the file as a point trains on it.
func (f dataFile[T]) rows(p *point) sgd.Data[T] {
	y := f.number
	switch {
	case p.Loss == settings.CrossEntropy:
		y = f.class
	case p.Loss == settings.Hinge:
		y = f.signs
	case p.hasClasses():
		y = f.oneHot
	}
	if p.ShuffleLabels {
		return sgd.Data[T]{X: f.shuffledX(), Y: y()}
	}
	return sgd.Data[T]{X: f.x(), Y: y()}
}

func (p *point) hasClasses() bool {
	return p.data != nil && (p.data.OnlyClasses || p.Loss == settings.CrossEntropy || p.Loss == settings.Hinge)
}

// classifies reports whether the outputs can be read as classes.
func (p *point) classifies() bool {
	return p.hasClasses() || p.Loss == settings.Hinge || p.data != nil && p.data.Classes == 2
}

func (p *point) hasTest() bool { return p.data != nil && p.data.Test != "" }

// inUnitCube reports whether every input is sure to be from 0 to 1.
func (p *point) inUnitCube() bool {
	return p.Inputs != "gaussian" && p.Scaling == string(dataset.Range)
}

// outputs is the width of the network's last layer.
func (p *point) outputs() int {
	switch {
	case len(p.Layers) > 0:
		return len(p.Layers[len(p.Layers)-1])
	case p.hasClasses() && (p.Loss != settings.Hinge || p.data.Classes > 2):
		return p.data.Classes
	}
	return 1
}

// targets is how many numbers make an example's target.
func (p *point) targets() int {
	if p.Loss == settings.CrossEntropy {
		return 1
	}
	return p.outputs()
}

func (p *point) checkClasses() error {
	switch {
	case p.Loss == settings.CrossEntropy && p.data == nil:
		return fmt.Errorf("loss = %q %w to a teacher, whose labels are numbers: it needs --data with a target of classes", p.Loss, settings.ErrForeignKey)
	case p.ShuffleLabels && p.data == nil:
		return fmt.Errorf("shuffle_labels %w to a teacher: it needs --data", settings.ErrForeignKey)
	case p.Scaling != string(dataset.Range) && p.data == nil:
		return fmt.Errorf("scaling %w to a teacher: it needs --data", settings.ErrForeignKey)
	case p.hasTest() && !p.hasCurves():
		return fmt.Errorf(`--test %w to kind %s: it needs kind = "curves"`, settings.ErrForeignKey, p.Kind)
	case p.hasTest() && p.Gradient != "sample":
		return fmt.Errorf("gradient = %q %w with --test, since it would train on the test file",
			p.Gradient, settings.ErrForeignKey)
	case !p.hasClasses():
		return nil
	case p.data.Classes < 2:
		return fmt.Errorf("loss = %q needs classes, and the target %s has too many different values",
			p.Loss, p.data.Target)
	}
	return nil
}
