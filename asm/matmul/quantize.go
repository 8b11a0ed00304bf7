package matmul

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
)

const (
	largestInt8 = 127
	// Below leastQuantized, a scale or its inverse would not be a normal number.
	leastQuantized = 0x1p-119
)

// A quantization is rows of floats on their way to integers. Strides count words.
type quantization struct {
	Rows, Cols int
	X          *float32
	XStride    int
	Words      *float32
	WordStride int
	// PerRow is what findLargest raises to each row's largest size, and what quantize
	// multiplies each row by.
	PerRow *float32
}

// Quantize sets the scale of each row of x to its largest size over 127, and rounds the row
// to multiples of that. A row that is all but 0 gets the scale 0, and one with a NaN or an
// infinity the scale NaN. The integers go to rows of words, stride apart, and are written in
// whole vectors unless the path is generic. x is not empty.
func (k Int8Kernel) Quantize(words []float32, stride int, scales []float32, x asm.Matrix[float32]) {
	const cached = 4096 // elements that stay in L1 between the two passes
	var buffer [32]float32
	height := min(max(cached/x.Cols, 1), len(buffer))
	for i := 0; i < x.Rows; i += height {
		perRow := buffer[:min(height, x.Rows-i)]
		clear(perRow)
		q := quantization{Rows: len(perRow), XStride: x.Stride, WordStride: stride, PerRow: &perRow[0]}
		for j := 0; j < x.Cols; j += asm.ElementsPerCall {
			q.X, q.Cols = &x.Data[i*x.Stride+j], min(asm.ElementsPerCall, x.Cols-j)
			k.findLargest(&q)
		}
		for r, largest := range perRow {
			scales[i+r], perRow[r] = scaleAndInverse(largest)
		}
		for j := 0; j < x.Cols; j += asm.ElementsPerCall {
			q.X, q.Cols = &x.Data[i*x.Stride+j], min(asm.ElementsPerCall, x.Cols-j)
			q.Words = &words[i*stride+j/4*k.WordsOfA()]
			k.quantize(&q)
		}
	}
}

func scaleAndInverse(largest float32) (scale, inverse float32) {
	switch {
	case largest < leastQuantized:
		return 0, 0
	case largest <= math.MaxFloat32:
		return largest / largestInt8, largestInt8 / largest
	}
	return float32(math.NaN()), 0
}

func (q *quantization) row(i int) []float32 {
	return unsafe.Slice(asm.Advance(q.X, i*q.XStride), q.Cols)
}

// findLargest compares sizes as integers, among which NaN is the largest.
func (k Int8Kernel) findLargest(q *quantization) {
	if k.Path != asm.Generic {
		findLargestSIMD(k.Path, q)
		return
	}
	for i := range q.Rows {
		largest := math.Float32bits(*asm.Advance(q.PerRow, i))
		for _, x := range q.row(i) {
			largest = max(largest, math.Float32bits(x)&^(1<<31))
		}
		*asm.Advance(q.PerRow, i) = math.Float32frombits(largest)
	}
}

func (k Int8Kernel) quantize(q *quantization) {
	switch {
	case k.Path == asm.Generic:
		quantizeGeneric(q)
	case k.Dot:
		quantizeDotSIMD(k.Path, q)
	default:
		quantizeSIMD(k.Path, q)
	}
}

func quantizeGeneric(q *quantization) {
	for i := range q.Rows {
		inverse := float64(*asm.Advance(q.PerRow, i))
		integers := unsafe.Slice((*int8)(unsafe.Pointer(asm.Advance(q.Words, i*q.WordStride))), q.Cols)
		for j, x := range q.row(i) {
			// The product is exact, so it is rounded once, as by the vector kernels' FMA.
			const rounder = 0x1.8p52
			integers[j] = int8(math.Float64bits(float64(x)*inverse + rounder))
		}
	}
}
