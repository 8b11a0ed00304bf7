package kernels

import (
	"fmt"

	"github.com/basin/basin/internal/layout"
)

// A caller is the exported function that a panic names.
type caller string

func (c caller) fail(problem string) { panic("kernels." + string(c) + ": " + problem) }

// An argument is a matrix or vector of a call, with the shape that the others
// need it to have.
//
// Each function first tries a test that is a few instructions, and passes the
// usual call: no empty matrix, and the output in a slice of its own. What fails
// it goes to [check], which is exact.
type argument[T Float] struct {
	name       string
	matrix     Matrix[T]
	rows, cols int
}

func expect[T Float](name string, m *Matrix[T], rows, cols int) argument[T] {
	return argument[T]{name, *m, rows, cols}
}

// vector is an argument that may be nil, or have n elements.
func vector[T Float](c caller, name string, v []T, n int) argument[T] {
	if v != nil && len(v) != n {
		failLength(c, name, len(v), n)
	}
	return argument[T]{name, Matrix[T]{Rows: 1, Cols: len(v), Data: v, Stride: len(v)}, 1, len(v)}
}

// blameTransposed panics if the other arguments agree, and need m to be rows×cols
// where it is cols×rows. Where a size is taken from m, [check] would blame another.
func blameTransposed[T Float](c caller, name string, m *Matrix[T], othersAgree bool, rows, cols int) {
	if othersAgree && rows != cols && m.Rows == cols && m.Cols == rows {
		c.fail(fmt.Sprintf("%s is %d×%d, but the other arguments need %d×%d: %[1]s looks transposed", name, m.Rows, m.Cols, rows, cols))
	}
}

// check panics at the first mistake, in this order: an argument alone, its
// shape, and an overlap with one of the outputs, which come first.
func check[T Float](c caller, outputs int, arguments ...argument[T]) {
	for _, a := range arguments {
		if problem := layout.Problem(a.name, a.matrix.Rows, a.matrix.Cols, a.matrix.Stride, len(a.matrix.Data)); problem != "" {
			c.fail(problem)
		}
	}
	for _, a := range arguments {
		if m := a.matrix; m.Rows != a.rows || m.Cols != a.cols {
			blameTransposed(c, a.name, &m, true, a.rows, a.cols)
			c.fail(fmt.Sprintf("%s is %d×%d, but the other arguments need %d×%d", a.name, m.Rows, m.Cols, a.rows, a.cols))
		}
	}
	for i, output := range arguments[:outputs] {
		for _, other := range arguments[i+1:] {
			if output.footprint().Overlaps(other.footprint()) {
				c.fail(output.name + " overlaps " + other.name)
			}
		}
	}
}

func (a *argument[T]) footprint() layout.Footprint {
	return layout.Of(a.matrix.Rows, a.matrix.Cols, a.matrix.Stride, a.matrix.Data)
}

// is reports whether m has the given shape, and is of the usual kind.
func (m *Matrix[T]) is(rows, cols int) bool {
	return m.Rows == rows && m.Cols == cols && layout.Fits(rows, cols, m.Stride, len(m.Data))
}
