package sgd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/kernels"
)

// Data has an example in each row. Y has a column for each of the network's
// outputs; under [CrossEntropy] it has one, the class, counted from 0.
type Data[T kernels.Float] struct{ X, Y kernels.Matrix[T] }

// A Population is what examples are drawn from: a [Data], a [Teacher], or the
// caller's own. Sample must depend on n and the stream alone, and is called
// concurrently.
type Population[T kernels.Float] interface {
	Sample(n int, s kernels.Stream, opts ...kernels.Option) Data[T]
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
	sample := newData[T](n, d.X.Cols, d.Y.Cols)
	rows := make([]int, min(n, valuesPerCheck/(d.X.Cols+d.Y.Cols+1)+1))
	for i := 0; i < n && ctx.Err() == nil; i += len(rows) {
		rows = rows[:min(len(rows), n-i)]
		kernels.Integers(rows, d.X.Rows, s, uint64(i), opts...)
		sample.slice(i, n).gather(d, rows)
	}
	return sample
}

func newData[T kernels.Float](n, inputs, targets int) Data[T] {
	return Data[T]{kernels.NewMatrix[T](n, inputs), kernels.NewMatrix[T](n, targets)}
}

// gather copies some rows of src to the first rows of d.
func (d Data[T]) gather(src Data[T], rows []int) {
	for i, row := range rows {
		copy(d.X.Row(i), src.X.Row(row))
		copy(d.Y.Row(i), src.Y.Row(row))
	}
}

// slice is the examples from i to j-1.
func (d Data[T]) slice(i, j int) Data[T] {
	return Data[T]{d.X.Slice(i, j, 0, d.X.Cols), d.Y.Slice(i, j, 0, d.Y.Cols)}
}

func checkMatrix[T kernels.Float](name string, m kernels.Matrix[T]) error {
	if problem := layout.Problem(name, m.Rows, m.Cols, m.Stride, len(m.Data)); problem != "" {
		return errors.New("sgd: " + problem)
	}
	return nil
}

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
	if n.Loss != CrossEntropy {
		return checkEntries("Y", d.Y, path)
	}
	for i := range d.Y.Rows {
		if y := float64(d.Y.At(i, 0)); y < 0 || y >= float64(n.outputs()) || y != math.Trunc(y) {
			return fmt.Errorf("sgd: Y has %v in row %d; a class is a whole number from 0 to %d", y, i, n.outputs()-1)
		}
	}
	return nil
}

// checkEntries requires a matrix to be finite.
func checkEntries[T kernels.Float](name string, m kernels.Matrix[T], path asm.Path) error {
	if path != asm.Generic && m.Stride == m.Cols && allFinite(m.Data[:m.Rows*m.Cols], path) {
		return nil
	}
	for i := range m.Rows {
		if j := firstNotFinite(m.Row(i)); j >= 0 {
			return fmt.Errorf("sgd: %s has %v in row %d, column %d", name, m.At(i, j), i, j)
		}
	}
	return nil
}

// allFinite sums 0 times each value, which only NaN and ±Inf make anything but 0.
func allFinite[T kernels.Float](values []T, path asm.Path) bool {
	var buffer [256]T
	for piece := range slices.Chunk(values, len(buffer)) {
		sums := buffer[:len(piece)]
		vecmath.Map(path, vecmath.MulAdd, sums, piece, []T{0}, sums)
	}
	return firstNotFinite(buffer[:min(len(buffer), len(values))]) < 0
}

// firstNotFinite is an index of NaN or ±Inf, or -1.
func firstNotFinite[T kernels.Float](values []T) int {
	for i, x := range values {
		if x*0 != 0 {
			return i
		}
	}
	return -1
}

func checkFinite[T kernels.Float](name string, values []T) error {
	if i := firstNotFinite(values); i >= 0 {
		return fmt.Errorf("sgd: %s has %v at index %d", name, values[i], i)
	}
	return nil
}
