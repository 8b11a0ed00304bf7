// Package layout checks where row-major matrices lie in memory.
package layout

import (
	"fmt"
	"unsafe"

	"github.com/basin/basin/asm"
)

// Fits reports whether a slice of the given length holds a matrix of the usual
// kind: sound, not empty, and with sizes below 2³¹. It is generic only so that it
// is inlined into generic code that another module instantiates.
func Fits[I ~int](rows, cols, stride, length I) bool {
	return uint((rows-1)|(cols-1)|(stride-cols)|stride) < 1<<31 && uint64(rows-1)*uint64(stride)+uint64(cols) <= uint64(length)
}

// Problem says what is wrong with the matrix called name, or is "".
func Problem(name string, rows, cols, stride, length int) string {
	switch {
	case rows < 0 || cols < 0:
		return fmt.Sprintf("%s has the negative size %d×%d", name, rows, cols)
	case stride < cols:
		return fmt.Sprintf("%s.Stride is %d, below its %d columns", name, stride, cols)
	case rows > 0 && cols > 0 && (cols > length || rows-1 > (length-cols)/stride):
		return fmt.Sprintf("%s.Data has %d elements, too few for %d×%d with stride %d", name, length, rows, cols, stride)
	}
	return ""
}

// Apart reports whether two slices lie one wholly before the other. It is small
// enough to be inlined.
func Apart[T asm.Float](a, b []T) bool {
	size := unsafe.Sizeof(a[0])
	distance := uintptr(unsafe.Pointer(unsafe.SliceData(b))) - uintptr(unsafe.Pointer(unsafe.SliceData(a)))
	return distance >= uintptr(len(a))*size && -distance >= uintptr(len(b))*size
}

// A Footprint is the memory of a matrix, in bytes.
type Footprint struct{ start, end, row, stride uintptr }

// Of is the footprint of a matrix that has no [Problem].
func Of[T asm.Float](rows, cols, stride int, data []T) Footprint {
	if rows == 0 || cols == 0 {
		return Footprint{}
	}
	if cols == stride { // one long row is quicker to compare
		rows, cols, stride = 1, rows*cols, rows*cols
	}
	size, start := unsafe.Sizeof(data[0]), uintptr(unsafe.Pointer(&data[0]))
	return Footprint{start, start + uintptr((rows-1)*stride+cols)*size, uintptr(cols) * size, uintptr(stride) * size}
}

// Overlaps reports whether two matrices share an element. Column blocks of one
// parent span the same addresses without doing so.
func (a Footprint) Overlaps(b Footprint) bool {
	if a.start >= b.end || b.start >= a.end {
		return false
	}
	// The loop is over the rows of a. One is enough if b has only one, or if the strides
	// agree: then each row of the later matrix lies as its first does.
	if b.start+b.row == b.end || a.stride == b.stride && a.start < b.start {
		a, b = b, a
	}
	if a.stride == b.stride && a.start >= b.start {
		a.end = a.start + a.row
	}
	for start := a.start; start < a.end; start += a.stride {
		next := b.start // the first row of b that ends after start
		if start >= b.start+b.row {
			next += ((start-b.start-b.row)/b.stride + 1) * b.stride
		}
		if next < b.end && next < start+a.row {
			return true
		}
	}
	return false
}
