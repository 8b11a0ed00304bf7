package tensorfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"

	"github.com/basin/basin/internal/tensor"
	"github.com/basin/basin/kernels"
)

// Element is a type whose values can be written. They are stored as that type.
type Element interface {
	float32 | float64 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | bool
}

// An Array is a tensor to be written. It refers to its elements, and does not copy them.
type Array struct {
	name  string
	shape []int
	// kind is NumPy's letter for the elements: f, i, u or b.
	kind byte
	size int // of an element, in bytes
	// writeTo writes the elements, of which there must be n.
	writeTo func(w io.Writer, n int64) error
}

// FromMatrix is the array of m's elements, with the shape Rows × Cols.
func FromMatrix[T kernels.Float](name string, m kernels.Matrix[T]) Array {
	return FromFunc(name, []int{m.Rows, m.Cols}, func(write func([]T) error) error {
		if m.Rows == 0 || m.Cols == 0 {
			return nil
		}
		if m.Stride < m.Cols || len(m.Data) < m.Cols || (len(m.Data)-m.Cols)/m.Stride < m.Rows-1 {
			return fmt.Errorf("%d elements with stride %d do not hold %d×%d", len(m.Data), m.Stride, m.Rows, m.Cols)
		}
		if m.Stride == m.Cols {
			return write(m.Data[:m.Rows*m.Cols])
		}
		for i := range m.Rows {
			if err := write(m.Row(i)); err != nil {
				return err
			}
		}
		return nil
	})
}

// FromSlice is the array of the given shape whose elements, in row-major order,
// are values. A vector has the shape {len(values)}, and a scalar an empty one.
func FromSlice[T Element](name string, shape []int, values []T) Array {
	return FromFunc(name, shape, func(write func([]T) error) error { return write(values) })
}

// FromFunc is an array that need never be in memory whole. When its turn comes to
// be written, fill passes its elements to write, in row-major order and in pieces
// of any length. write keeps no piece, and is not for concurrent use.
//
// Writing fails if fill does, or gives more or fewer elements than the shape has.
func FromFunc[T Element](name string, shape []int, fill func(write func([]T) error) error) Array {
	element := reflect.TypeFor[T]()
	a := Array{name: name, shape: slices.Clone(shape), kind: element.Name()[0], size: int(element.Size())}
	a.writeTo = func(w io.Writer, n int64) error {
		if fill == nil {
			return errors.New("its fill function is nil")
		}
		var (
			given  int64
			failed error // kept, in case fill drops it
		)
		err := fill(func(values []T) error {
			if given += int64(len(values)); given > n && failed == nil {
				failed = fmt.Errorf("it has %d elements or more, and its shape %v has %d", given, a.shape, n)
			}
			if failed == nil {
				failed = writeElements(w, values)
			}
			return failed
		})
		switch {
		case failed != nil:
			return failed
		case err == nil && given < n:
			return fmt.Errorf("it has %d elements, and its shape %v has %d", given, a.shape, n)
		}
		return err
	}
	return a
}

func writeElements[T Element](w io.Writer, values []T) error {
	if !tensor.LittleEndianHost {
		return binary.Write(w, binary.LittleEndian, values)
	}
	_, err := w.Write(tensor.Bytes(values))
	return err
}

// count multiplies dimensions. It fails if one is negative, or their bytes might overflow.
func count(shape []int) (n int64, ok bool) {
	n, bound := int64(1), int64(math.MaxInt64/16)
	for _, d := range shape {
		if d < 0 || int64(d) > bound {
			return 0, false
		}
		n, bound = n*int64(d), bound/int64(max(d, 1))
	}
	return n, true
}

func (a Array) check() error {
	if a.writeTo == nil {
		return errors.New("it was not made by FromMatrix, FromSlice or FromFunc")
	}
	if _, ok := count(a.shape); !ok || len(a.shape) > tensor.MaxRank {
		return fmt.Errorf("the shape %v is negative or too large", a.shape)
	}
	return nil
}

// elements is for an array that has passed check.
func (a Array) elements() int64 {
	n, _ := count(a.shape)
	return n
}

func (a Array) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("tensorfile: array %q: %w", a.name, err)
}
