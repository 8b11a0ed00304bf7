// Package tensorfile reads arrays from safetensors, .npy, .npz and IDX files,
// one at a time, and writes safetensors.
//
// No header is trusted: memory for a tensor's elements is taken only once their
// bytes are known to exist.
package tensorfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/source"
)

// Limits on what a file may declare.
const (
	// MaxElements is the most elements of a tensor that is loaded.
	MaxElements = 1<<31 - 1
	maxRank     = 64
)

// chunkSize is a multiple of every element size.
const chunkSize = 256 << 10

// Tensor is an array whose elements are still in the file. They can be read
// once, by Load or Values, during the call of Each that gave the tensor.
type Tensor struct {
	// Name is empty in the formats that hold a single array.
	Name  string
	Shape []int
	// Type is the element type in the words of safetensors, such as F32.
	Type string
	// Unreadable says why the elements cannot be read as real numbers, if so.
	Unreadable error

	element     element
	columnMajor bool
	data        io.Reader
	present     bool // whether data is known to hold every element
}

// Each calls visit on the file's tensors in the order in which they are stored.
func Each(f *source.File, visit func(*Tensor) error) error {
	switch f.Format {
	case source.Safetensors:
		return eachSafetensor(f, visit)
	case source.Zip:
		return eachZipMember(f, visit)
	case source.NPY:
		return visitSingle(&stream{r: f, size: f.Size}, readNPYHeader, visit)
	case source.IDX:
		return visitSingle(&stream{r: f, size: f.Size}, readIDXHeader, visit)
	default:
		return errors.New("this is not a safetensors, .npy, .npz or IDX file")
	}
}

// visitSingle visits the array of a format that is one header and then elements.
func visitSingle(s *stream, readHeader func(*stream) (*Tensor, error), visit func(*Tensor) error) error {
	t, err := readHeader(s)
	if err != nil {
		return err
	}
	if t.Unreadable != nil {
		return visit(t)
	}
	if err := s.visit(t, t.byteSize(), visit); err != nil {
		return err
	}
	return s.end()
}

// newTensor checks a declared shape. Afterwards no product of its dimensions overflows.
func newTensor(dims []uint64) (*Tensor, error) {
	if len(dims) > maxRank {
		return nil, fmt.Errorf("the header declares %d dimensions, over the limit of %d", len(dims), maxRank)
	}
	const maxProduct = math.MaxInt / 16
	t := &Tensor{Shape: make([]int, len(dims))}
	product := uint64(1)
	for i, d := range dims {
		if d > maxProduct/product {
			return nil, fmt.Errorf("the header declares the shape %v, over the limit of %d elements", dims, MaxElements)
		}
		product *= max(d, 1)
		t.Shape[i] = int(d)
	}
	return t, nil
}

func (t *Tensor) setElement(e element) {
	t.element, t.Type = e, e.String()
}

// Len is the number of elements.
func (t *Tensor) Len() int {
	n := 1
	for _, d := range t.Shape {
		n *= d
	}
	return n
}

// FitsFloat32 reports whether float32 holds every value of the element type exactly.
func (t *Tensor) FitsFloat32() bool {
	return t.element.size <= 2 || t.element.kind == ieee && t.element.size == 4
}

func (t *Tensor) byteSize() int64 { return int64(t.Len()) * int64(t.element.size) }

// prepare makes it safe to allocate for every element. Where the size of the
// content is unknown, that means reading the bytes first, a chunk at a time.
func (t *Tensor) prepare() error {
	switch {
	case t.Unreadable != nil:
		return t.Unreadable
	case t.Len() > MaxElements:
		return fmt.Errorf("the shape %v is over the limit of %d elements", t.Shape, MaxElements)
	case t.present:
		return nil
	}
	var chunks []io.Reader
	err := t.eachChunk(func(chunk []byte) {
		chunks = append(chunks, bytes.NewReader(slices.Clone(chunk)))
	})
	t.data, t.present = io.MultiReader(chunks...), true
	return err
}

func (t *Tensor) eachChunk(use func(chunk []byte)) error {
	buffer := make([]byte, min(t.byteSize(), chunkSize))
	for left := t.byteSize(); left > 0; left -= chunkSize {
		chunk := buffer[:min(left, chunkSize)]
		if _, err := io.ReadFull(t.data, chunk); err != nil {
			return cutShort(err)
		}
		use(chunk)
	}
	return nil
}

// Array holds a tensor's elements in row-major order and in their stored type,
// which for images is an eighth the size of float64.
type Array struct {
	element element
	raw     []byte
}

// Load reads the tensor's elements and leaves them in their stored type.
func (t *Tensor) Load() (*Array, error) {
	if err := t.prepare(); err != nil {
		return nil, err
	}
	a := &Array{element: t.element, raw: make([]byte, t.byteSize())}
	if !t.columnMajor {
		_, err := io.ReadFull(t.data, a.raw)
		return a, cutShort(err)
	}
	size, walk := t.element.size, newColumnMajorWalk(t.Shape)
	return a, t.eachChunk(func(chunk []byte) {
		for element := range slices.Chunk(chunk, size) {
			copy(a.raw[walk.next()*size:], element)
		}
	})
}

// Decode fills dst with the elements from number first on.
func (a *Array) Decode(dst []float64, first int) {
	decode(dst, a.raw[first*a.element.size:], a.element)
}

// Values reads the tensor's elements in row-major order.
func Values[T float32 | float64](t *Tensor) ([]T, error) {
	if err := t.prepare(); err != nil {
		return nil, err
	}
	values := make([]T, t.Len())
	if t.columnMajor {
		a, err := t.Load()
		if err != nil {
			return nil, err
		}
		decode(values, a.raw, a.element)
		return values, nil
	}
	rest := values
	return values, t.eachChunk(func(chunk []byte) {
		n := len(chunk) / t.element.size
		decode(rest[:n], chunk, t.element)
		rest = rest[n:]
	})
}

// columnMajorWalk gives the row-major position of each element, in column-major order.
type columnMajorWalk struct {
	shape, stride, index []int
	position             int
}

func newColumnMajorWalk(shape []int) *columnMajorWalk {
	w := &columnMajorWalk{shape: shape, stride: make([]int, len(shape)), index: make([]int, len(shape))}
	stride := 1
	for axis, length := range slices.Backward(shape) {
		w.stride[axis] = stride
		stride *= length
	}
	return w
}

func (w *columnMajorWalk) next() int {
	current := w.position
	for axis, length := range w.shape {
		w.index[axis]++
		w.position += w.stride[axis]
		if w.index[axis] < length {
			break
		}
		w.index[axis] = 0
		w.position -= length * w.stride[axis]
	}
	return current
}
