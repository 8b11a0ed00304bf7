package matmul

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/asm/vecmath"
)

// Int8Terms is the length of a run: the terms of a row that share a scale, and are summed as
// integers. They fill a chain of words.
const Int8Terms = 4 * Chain

const (
	largestInt8 = 127
	// Below leastQuantized, a scale or its inverse would not be a normal number.
	leastQuantized = 0x1p-119
)

// An Int8Run is a run of a row of A as integers. Most fit a byte, and outliers take up to 12 bits.
//
// A kernel that multiplies bytes has each integer as low + 256·high, four bytes to a word. Few
// words of high are not 0: highs counts them, and places lists them.
// The other kernels take low and high as one array of int16s. On x86, each four of those are in
// the order 0, 2, 1, 3.
type Int8Run struct {
	low, high [Chain]uint32
	places    [Chain]uint8
	highs     int

	scale, inverse float32
	// start undoes the offset of x86's weights: it is -128 times the sum of the integers.
	start int32
	_     [asm.LineBytes - 12 - unsafe.Sizeof(0)]byte
}

// Int8RunBytes is the size of an Int8Run: an odd number of cache lines, which spreads
// runs over the cache's sets.
const Int8RunBytes = 37 * asm.LineBytes

var _ [Int8RunBytes]byte = [unsafe.Sizeof(Int8Run{})]byte{}

func (r *Int8Run) int16s() *[Int8Terms]int16 { return (*[Int8Terms]int16)(unsafe.Pointer(r)) }

// Quantize sets a run for each row of x, which has from 1 to [Int8Terms] columns.
// docs/formats.md defines the scales.
func (k Int8Kernel) Quantize(runs []Int8Run, x asm.Matrix[float32]) {
	const cached = 4096 // elements that stay in L1 between the two passes
	var largest, squares [16]float32
	height := min(cached/x.Cols, len(largest))
	for top := 0; top < x.Rows; top += height {
		rows := x.RowRange(top, min(top+height, x.Rows))
		runs := runs[top:][:rows.Rows]
		vecmath.Sizes(k.Path, largest[:], squares[:], &rows)
		for i := range runs {
			runs[i].scale, runs[i].inverse = scaleAndInverse(limitOf(largest[i], squares[i], x.Cols))
		}
		k.quantize(runs, &rows)
	}
}

// limitOf is the size that becomes 127. It follows a run's root mean square, so that an outlier
// does not coarsen the rest. Were it lower, the integers beyond a byte would be too many to be cheap.
func limitOf(largest, squares float32, n int) float32 {
	switch {
	case math.IsNaN(float64(squares)):
		return squares
	case largest < leastQuantized:
		return 0
	case squares > math.MaxFloat32:
		squares = 0
	}
	// A sixteenth of the largest is the less unless the squares have overflowed or underflowed.
	typical := float32(math.Sqrt(float64(squares / float32(n))))
	return scalar.AtMost(largest, scalar.AtLeast(2.5*typical, scalar.AtLeast(leastQuantized, largest/16)))
}

func scaleAndInverse(limit float32) (scale, inverse float32) {
	switch {
	case limit < leastQuantized:
		return 0, 0
	case limit <= math.MaxFloat32:
		return limit / largestInt8, largestInt8 / limit
	}
	return float32(math.NaN()), 0
}

func (k Int8Kernel) quantize(runs []Int8Run, x *asm.Matrix[float32]) {
	switch {
	case k.Path == asm.Generic:
		for i := range runs {
			integers := runs[i].int16s()[:(x.Cols+3)&^3]
			clear(integers[x.Cols:])
			for j, term := range x.Data[i*x.Stride:][:x.Cols] {
				integers[j] = nearest(term, runs[i].inverse)
			}
		}
		return
	case k.Dot:
		quantizeDotSIMD(k.Path, &runs[0], &x.Data[0], x.Rows, x.Cols, x.Stride)
	default:
		quantizeSIMD(k.Path, &runs[0], &x.Data[0], x.Rows, x.Cols, x.Stride)
	}
	if k.Path == asm.NEON { // which cannot compress a vector
		for i := range runs {
			runs[i].listHighs((x.Cols + 3) / 4)
		}
	}
}

func (r *Int8Run) listHighs(words int) {
	n := 0
	for place, word := range r.high[:words] {
		r.places[n] = uint8(place)
		if word != 0 {
			n++
		}
	}
	r.highs = n
}

// nearest rounds the exact product once, as the vector kernels' FMA does.
func nearest(x, inverse float32) int16 {
	const rounder = 0x1.8p52
	return int16(math.Float64bits(float64(x)*float64(inverse) + rounder))
}

// QuantizeWeights rounds a run of weights to multiples of the scale that it returns: their
// largest size over 127. It sets a word for each four, with the first in its lowest byte.
func QuantizeWeights(words []uint32, weights []float32) (scale float32) {
	var largest uint32 // as an integer, NaN is the largest size of all
	for _, w := range weights {
		largest = max(largest, math.Float32bits(w)&^(1<<31))
	}
	scale, inverse := scaleAndInverse(math.Float32frombits(largest))
	for i := range (len(weights) + 3) / 4 {
		words[i] = weightOffsets()
	}
	for k, w := range weights {
		words[k/4] ^= uint32(uint8(nearest(w, inverse))) << (k % 4 * 8)
	}
	return scale
}
