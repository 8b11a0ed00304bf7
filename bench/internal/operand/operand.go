// Package operand makes the inputs of benchmarks.
package operand

import (
	"fmt"
	"math/rand/v2"
	"unsafe"

	"github.com/basin/basin/kernels"
)

const cacheLine = 64

// Slice returns n zeros that start on a cache line, so that a timing does not
// depend on where the allocator happened to put them.
func Slice[T kernels.Float](n int) []T {
	s := make([]T, n+cacheLine)
	for uintptr(unsafe.Pointer(&s[0]))%cacheLine != 0 {
		s = s[1:]
	}
	return s[:n:n]
}

// Matrix returns a matrix of zeros that starts on a cache line.
func Matrix[T kernels.Float](rows, cols int) kernels.Matrix[T] {
	return kernels.Matrix[T]{Rows: rows, Cols: cols, Stride: cols, Data: Slice[T](rows * cols)}
}

// Random returns a matrix with entries uniform in (-1, 1).
func Random[T kernels.Float](rows, cols int, seed uint64) kernels.Matrix[T] {
	// These are the values of rand.Rand's Float64, without its indirect calls. A
	// benchmark draws its operands for every burst, which can take longer than the burst.
	m, source := Matrix[T](rows, cols), rand.NewPCG(seed, 0)
	for i := range m.Data {
		m.Data[i] = T(float64(int64(source.Uint64()&(1<<53-1)))/(1<<52) - 1)
	}
	return m
}

// Gaussian returns a matrix with standard normal entries.
func Gaussian[T kernels.Float](rows, cols int, seed uint64) kernels.Matrix[T] {
	m, random := Matrix[T](rows, cols), rand.New(rand.NewPCG(seed, 0))
	for i := range m.Data {
		m.Data[i] = T(random.NormFloat64())
	}
	return m
}

// Bytes returns the memory of s.
func Bytes[T kernels.Float](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*Size[T]())
}

// Size returns the bytes in a T.
func Size[T kernels.Float]() int { return int(unsafe.Sizeof(T(0))) }

// Precision returns "float32" or "float64".
func Precision[T kernels.Float]() string { return fmt.Sprintf("float%d", 8*Size[T]()) }

// Shape is the size of y = x·wᵀ: x is M×K and w is N×K.
type Shape struct{ M, N, K int }

// Cube returns the shape n×n×n.
func Cube(n int) Shape { return Shape{n, n, n} }

func (s Shape) String() string { return fmt.Sprintf("%dx%dx%d", s.M, s.N, s.K) }

// Flops counts the multiplications and additions of the product.
func (s Shape) Flops() float64 { return 2 * float64(s.M) * float64(s.N) * float64(s.K) }

// Layer holds the operands of a dense layer.
type Layer[T kernels.Float] struct {
	Shape
	X, W, Y kernels.Matrix[T]
	Bias    []T
}

// NewLayer returns a layer with random inputs, the same ones on every call.
func NewLayer[T kernels.Float](s Shape) Layer[T] {
	return Layer[T]{s, Random[T](s.M, s.K, 1), Random[T](s.N, s.K, 2), Matrix[T](s.M, s.N), Random[T](1, s.N, 3).Data}
}
