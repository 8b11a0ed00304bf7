package tensor

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// Limits on what a file may declare.
const (
	// maxElements is the most elements of a tensor that is loaded.
	maxElements = 1<<31 - 1
	// MaxRank is the most dimensions of a tensor.
	MaxRank = 64
	// maxBytes32 is the most memory for one tensor where addresses have 32 bits.
	maxBytes32 = 1 << 30
)

// chunkSize is a multiple of every element size.
const chunkSize = 256 << 10

// Tensor is an array whose elements are still in the file, until Load or Values reads them.
type Tensor struct {
	// Name is empty if List found the array alone in its file.
	Name  string
	Shape []int
	// Type is the element type in the words of safetensors, such as F32.
	Type string
	// TiedTo names the tensor whose elements this one shares, if only the metadata has this name.
	TiedTo string
	// Unreadable says why the elements cannot be read as real numbers, if so.
	Unreadable error

	element     element
	columnMajor bool
	// withData lends a reader of the elements' bytes.
	withData func(use func(io.Reader) error) error
	present  bool // whether those bytes are known to exist
}

// newTensor checks a declared shape. Afterwards no product of its dimensions overflows an int64.
func newTensor(dims []uint64) (*Tensor, error) {
	if len(dims) > MaxRank {
		return nil, fmt.Errorf("the header declares %d dimensions, over the limit of %d", len(dims), MaxRank)
	}
	const maxProduct = math.MaxInt64 / 16
	t := &Tensor{Shape: make([]int, len(dims))}
	product := uint64(1)
	for i, d := range dims {
		if d > maxProduct/product || d > math.MaxInt {
			return nil, fmt.Errorf("the header declares the shape %v, over the limit of %d elements", dims, maxElements)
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
func (t *Tensor) Len() int64 {
	n := int64(1)
	for _, d := range t.Shape {
		n *= int64(d)
	}
	return n
}

// IsFloat reports whether the elements are floating-point numbers.
func (t *Tensor) IsFloat() bool { return t.element.isFloat() }

// ElementSize is the bytes that the file has for each element.
func (t *Tensor) ElementSize() int { return t.element.size }

// FitsFloat32 reports whether float32 holds every value of the element type exactly.
func (t *Tensor) FitsFloat32() bool {
	return t.element.size <= 2 || t.element.kind == ieee && t.element.size == 4
}

func (t *Tensor) byteSize() int64 { return t.Len() * int64(t.element.size) }

// CheckLoad says why the tensor cannot be loaded at the given bytes for each element, if so.
func (t *Tensor) CheckLoad(bytesEach int) error { return t.checkLoad(bytesEach, bits.UintSize) }

func (t *Tensor) checkLoad(bytesEach, addressBits int) error {
	need := t.Len() * int64(max(bytesEach, t.element.size))
	switch {
	case t.Unreadable != nil:
		return t.Unreadable
	case t.Len() > maxElements:
		return fmt.Errorf("the shape %v is over the limit of %d elements", t.Shape, maxElements)
	case addressBits == 32 && need > maxBytes32:
		return fmt.Errorf("the shape %v takes %d MiB, over the limit of %d MiB in a 32-bit program: use a 64-bit build",
			t.Shape, need>>20, maxBytes32>>20)
	}
	return nil
}

// read calls allocate once the elements' bytes are known to exist, and then
// passes them to use. Where the size of the content is unknown, it must hold
// them all first. allocate may return memory that can take the bytes as they are.
func (t *Tensor) read(bytesEach int, allocate func() []byte, use func(chunk []byte)) (err error) {
	defer func() {
		if err != nil && t.Name != "" {
			err = fmt.Errorf("tensor %.80q: %w", t.Name, err)
		}
	}()
	if err := t.CheckLoad(bytesEach); err != nil {
		return err
	}
	if t.present {
		direct := allocate()
		if direct == nil {
			return t.eachChunk(use)
		}
		return t.withData(func(data io.Reader) error {
			_, err := io.ReadFull(data, direct)
			return cutShort(err)
		})
	}
	var chunks [][]byte
	if err := t.eachChunk(func(chunk []byte) { chunks = append(chunks, bytes.Clone(chunk)) }); err != nil {
		return err
	}
	allocate()
	for _, chunk := range chunks {
		use(chunk)
	}
	return nil
}

func (t *Tensor) eachChunk(use func(chunk []byte)) error {
	return t.withData(func(data io.Reader) error {
		buffer := make([]byte, min(t.byteSize(), chunkSize))
		for left := t.byteSize(); left > 0; left -= chunkSize {
			chunk := buffer[:min(left, chunkSize)]
			if _, err := io.ReadFull(data, chunk); err != nil {
				return cutShort(err)
			}
			use(chunk)
		}
		return nil
	})
}

// Array holds a tensor's elements in row-major order and in their stored type,
// which for images is an eighth the size of float64.
type Array struct {
	element element
	raw     []byte
}

// Load reads the tensor's elements and leaves them in their stored type.
func (t *Tensor) Load() (*Array, error) {
	a := &Array{element: t.element}
	size, walk := t.element.size, t.newWalk(0)
	filled := 0
	allocate := func() []byte {
		a.raw = make([]byte, t.byteSize())
		return nil
	}
	return a, t.read(size, allocate, func(chunk []byte) {
		if walk == nil {
			filled += copy(a.raw[filled:], chunk)
			return
		}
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
func Values[T float32 | float64](t *Tensor) ([]T, error) { return ValuesAlong[T](t, 0) }

// ValuesAlong is Values for the tensor with the given axis moved to the front.
func ValuesAlong[T float32 | float64](t *Tensor, axis int) ([]T, error) {
	var values, rest []T
	walk := t.newWalk(axis)
	allocate := func() []byte {
		values = make([]T, t.Len())
		rest = values
		if walk == nil && isNative[T](t.element) {
			return Bytes(values)
		}
		return nil
	}
	err := t.read(int(unsafe.Sizeof(T(0))), allocate, func(chunk []byte) {
		if walk == nil {
			n := len(chunk) / t.element.size
			decode(rest[:n], chunk, t.element)
			rest = rest[n:]
			return
		}
		for element := range slices.Chunk(chunk, t.element.size) {
			decode(values[walk.next():][:1], element, t.element)
		}
	})
	if err != nil {
		return nil, err
	}
	return values, nil
}

// Stream lends use a function that fills a slice with the next elements, in
// row-major order. Only a column-major tensor is ever in memory whole.
func (t *Tensor) Stream(use func(next func(dst []float64) error) error) error {
	if t.Unreadable != nil || t.newWalk(0) != nil {
		a, err := t.Load()
		if err != nil {
			return err
		}
		first := 0
		return use(func(dst []float64) error {
			a.Decode(dst, first)
			first += len(dst)
			return nil
		})
	}
	return t.withData(func(data io.Reader) error {
		buffered := bufio.NewReader(data)
		var raw []byte
		return use(func(dst []float64) error {
			raw = slices.Grow(raw[:0], len(dst)*t.element.size)[:len(dst)*t.element.size]
			_, err := io.ReadFull(buffered, raw)
			decode(dst, raw, t.element)
			return cutShort(err)
		})
	})
}

// walk gives the place in memory of each element, in the order of the file.
type walk struct {
	// These go by axis, from the one that varies fastest in the file.
	shape, stride, index []int
	position             int
}

// newWalk lays the elements out in row-major order, with the given axis moved to
// the front. It is nil if the file has that order.
func (t *Tensor) newWalk(front int) *walk {
	if len(t.Shape) < 2 || front == 0 && !t.columnMajor {
		return nil
	}
	w := &walk{shape: slices.Clone(t.Shape), stride: make([]int, len(t.Shape)), index: make([]int, len(t.Shape))}
	stride := 1
	for axis, length := range slices.Backward(t.Shape) {
		if axis != front {
			w.stride[axis] = stride
			stride *= length
		}
	}
	w.stride[front] = stride
	if !t.columnMajor {
		slices.Reverse(w.shape)
		slices.Reverse(w.stride)
	}
	return w
}

func (w *walk) next() int {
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
