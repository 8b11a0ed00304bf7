package kernels

import (
	"fmt"

	"github.com/basin/basin/internal/layout"
)

// These are the checks of kernels that can work in place: their output may be the very
// same slice or matrix as an input, and otherwise must not overlap it.

func checkVector[T Float](c caller, outName string, out []T, inName string, in []T) {
	if len(out) != len(in) {
		failLength(c, outName, len(out), len(in))
	}
	if len(out) > 0 && &out[0] != &in[0] && !layout.Apart(out, in) {
		c.fail(outName + " overlaps " + inName + " without being the same slice")
	}
}

func failLength(c caller, name string, length, needed int) {
	c.fail(fmt.Sprintf("%s has %d elements, but the other arguments need %d", name, length, needed))
}

// checkMatrix takes the shape from in.
func checkMatrix[T Float](c caller, outName string, out *Matrix[T], inName string, in *Matrix[T]) {
	m, n := in.Rows, in.Cols
	if out.is(m, n) && in.is(m, n) && (out.isSame(in) || layout.Apart(out.Data, in.Data)) {
		return
	}
	output, input := expect(outName, out, m, n), expect(inName, in, m, n)
	check(c, 0, output, input)
	if !in.empty() && !out.isSame(in) && output.footprint().Overlaps(input.footprint()) {
		c.fail(outName + " overlaps " + inName + " without being the same matrix")
	}
}

// isSame is for sound matrices of one shape that are not empty.
func (m *Matrix[T]) isSame(other *Matrix[T]) bool {
	return &m.Data[0] == &other.Data[0] && (m.Stride == other.Stride || m.Rows == 1)
}

func (m *Matrix[T]) empty() bool { return m.Rows == 0 || m.Cols == 0 }

// checkColumns is for a vector that may be nil, or have an element for each column of a
// sound matrix, which it must not overlap.
func checkColumns[T Float](c caller, matrixName string, m *Matrix[T], name string, v []T) {
	if v != nil && (len(v) != m.Cols || !layout.Apart(m.Data, v)) {
		check(c, 1, expect(matrixName, m, m.Rows, m.Cols), vector(c, name, v, m.Cols))
	}
}
