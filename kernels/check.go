package kernels

import (
	"fmt"
	"math/bits"
	"unsafe"
)

// A caller is the exported function that a panic names. Its checks run in one
// order: each argument alone, then their shapes, then overlap.
type caller string

func (c caller) fail(problem string) { panic("kernels." + string(c) + ": " + problem) }

// A footprint is the memory of a checked matrix, in bytes.
type footprint struct{ start, end, row, stride uintptr }

// checkMatrix panics unless m describes memory that its slice has.
func checkMatrix[T Float](c caller, name string, m *Matrix[T]) footprint {
	if m.Rows <= 0 || m.Cols <= 0 || m.Stride < m.Cols {
		c.checkEmpty(name, m.Rows, m.Cols, m.Stride)
		return footprint{}
	}
	overflow, lastRow := bits.Mul(uint(m.Rows-1), uint(m.Stride))
	if overflow != 0 || m.Cols > len(m.Data) || lastRow > uint(len(m.Data)-m.Cols) {
		c.fail(fmt.Sprintf("%s.Data has %d elements, too few for %d×%d with stride %d", name, len(m.Data), m.Rows, m.Cols, m.Stride))
	}
	size := unsafe.Sizeof(m.Data[0])
	start, row := uintptr(unsafe.Pointer(&m.Data[0])), uintptr(m.Cols)*size
	return footprint{start, start + uintptr(lastRow)*size + row, row, uintptr(m.Stride) * size}
}

func (c caller) checkEmpty(name string, rows, cols, stride int) {
	if rows < 0 || cols < 0 {
		c.fail(fmt.Sprintf("%s has the negative size %d×%d", name, rows, cols))
	}
	if stride < cols {
		c.fail(fmt.Sprintf("%s.Stride is %d, below its %d columns", name, stride, cols))
	}
}

func (c caller) failShape(name string, rows, cols, wantRows, wantCols int) {
	c.fail(fmt.Sprintf("%s is %d×%d, but the other arguments need %d×%d", name, rows, cols, wantRows, wantCols))
}

func checkShape[T Float](c caller, name string, m *Matrix[T], rows, cols int) {
	if m.Rows != rows || m.Cols != cols {
		c.failShape(name, m.Rows, m.Cols, rows, cols)
	}
}

// checkVector accepts nil, or n elements.
func checkVector[T Float](c caller, name string, v []T, n int) footprint {
	if v != nil && len(v) != n {
		c.fail(fmt.Sprintf("%s has %d elements, but the other arguments need %d", name, len(v), n))
	}
	start, bytes := uintptr(unsafe.Pointer(unsafe.SliceData(v))), uintptr(len(v))*unsafe.Sizeof(v[0])
	return footprint{start, start + bytes, bytes, bytes}
}

// checkApart panics if an output and another argument share an element.
func (c caller) checkApart(outputName string, output footprint, name string, other footprint) {
	if output.start < other.end && other.start < output.end {
		c.checkInterleaved(outputName, output, name, other)
	}
}

// checkInterleaved looks at each row of a, since column blocks of one parent
// span the same addresses without meeting.
func (c caller) checkInterleaved(aName string, a footprint, bName string, b footprint) {
	if b.row == 0 {
		return
	}
	for start := a.start; start < a.end; start += a.stride {
		next := b.start // the first row of b that ends after start
		if start >= b.start+b.row {
			next += ((start-b.start-b.row)/b.stride + 1) * b.stride
		}
		if next < b.end && next < start+a.row {
			c.fail(aName + " overlaps " + bName)
		}
	}
}
