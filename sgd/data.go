package sgd

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/mlp"
)

// Data has an example in each row. Y has a column for each of the network's
// outputs; under [CrossEntropy] it has one, the class, counted from 0. Under
// [Hinge] each value is 1 or -1.
type Data[T kernels.Float] struct{ X, Y kernels.Matrix[T] }

// A Population is what examples are drawn from: a [Data], a [Teacher], or the
// caller's own. Sample must depend on n and the stream alone, and is called
// concurrently.
type Population[T kernels.Float] interface {
	Sample(n int, s kernels.Stream, opts ...kernels.Option) Data[T]
}

// A builtInPopulation can be checked before a run, and stops sampling, with the
// examples unfinished, when a context ends.
type builtInPopulation[T kernels.Float] interface {
	suits(n Network) error
	sample(ctx context.Context, n int, s kernels.Stream, opts []kernels.Option) Data[T]
}

// builtIn is nil for the caller's own population, even one that embeds ours.
func builtIn[T kernels.Float](p Population[T]) builtInPopulation[T] {
	switch p.(type) {
	case Data[T], *Data[T], Teacher[T], *Teacher[T]:
		return p.(builtInPopulation[T])
	}
	return nil
}

// Sample copies n rows, drawn with replacement: row i is the one that the
// stream's integer number i names.
func (d Data[T]) Sample(n int, s kernels.Stream, opts ...kernels.Option) Data[T] {
	return d.sample(context.Background(), n, s, opts)
}

// valuesPerCheck is how many values are drawn or copied between looks at a context.
const valuesPerCheck = 1 << 20

func (d Data[T]) sample(ctx context.Context, n int, s kernels.Stream, opts []kernels.Option) Data[T] {
	must(d.checkRows())
	sample := mlp.NewExamples[T](n, d.X.Cols, d.Y.Cols)
	rows := make([]int, min(n, valuesPerCheck/(d.X.Cols+d.Y.Cols+1)+1))
	for i := 0; i < n && ctx.Err() == nil; i += len(rows) {
		rows = rows[:min(len(rows), n-i)]
		kernels.Integers(rows, d.X.Rows, s, uint64(i), opts...)
		sample.Slice(i, n).Gather(d.examples(), rows)
	}
	return Data[T](sample)
}

func (d Data[T]) examples() mlp.Examples[T] { return mlp.Examples[T](d) }

func checkInputs[T kernels.Float](n Network, name string, x kernels.Matrix[T]) error {
	if x.Cols != n.inputs() {
		return fmt.Errorf("sgd: %s has %d columns; the network has %d inputs", name, x.Cols, n.inputs())
	}
	return checkMatrix(name, x)
}

func (d Data[T]) checkRows() error {
	switch {
	case d.X.Rows < 1:
		return errors.New("sgd: the data has no examples")
	case d.X.Rows != d.Y.Rows:
		return fmt.Errorf("sgd: X has %d rows and Y has %d", d.X.Rows, d.Y.Rows)
	}
	if err := checkMatrix("X", d.X); err != nil {
		return err
	}
	return checkMatrix("Y", d.Y)
}

// suits checks the shapes against a valid network.
func (d Data[T]) suits(n Network) error {
	if err := d.checkRows(); err != nil {
		return err
	}
	if d.Y.Cols != n.targets() {
		return fmt.Errorf("sgd: Y has %d columns; this network and loss need %d", d.Y.Cols, n.targets())
	}
	return checkInputs(n, "X", d.X)
}

// check is suits, and reads every value too.
func (d Data[T]) check(n Network, path asm.Path) error {
	if err := d.suits(n); err != nil {
		return err
	}
	if err := checkEntries("X", d.X, path); err != nil {
		return err
	}
	if err := d.checkLabels(n); err != nil {
		return err
	}
	return checkEntries("Y", d.Y, path)
}

// checkLabels checks the targets of a loss that takes classes or signs.
func (d Data[T]) checkLabels(n Network) error {
	classes, signs := n.hasClasses(), n.hasSigns()
	if !classes && !signs {
		return nil
	}
	for i := range d.Y.Rows {
		for _, y := range d.Y.Row(i) {
			switch y := float64(y); {
			case signs && math.Abs(y) != 1:
				return fmt.Errorf("sgd: Y has %v in row %d; under the hinge a target is 1 or -1", y, i)
			case classes && (y < 0 || y >= float64(n.outputs()) || y != math.Trunc(y)):
				return fmt.Errorf("sgd: Y has %v in row %d; a class is a whole number from 0 to %d", y, i, n.outputs()-1)
			}
		}
	}
	return nil
}
