package kernels

import (
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/internal/option"
	"github.com/basin/basin/internal/scratch"
)

// Rotary sets y to x with rotary position embeddings. A row is a token, and holds its heads
// side by side. A head has 2·len(frequencies) columns, and its column j turns with column
// j+len(frequencies), as in transformers. Row i turns by (position+i)·frequencies[j] radians,
// which must be within ±2⁴⁰. position may be negative, and y may be x.
//
// The angles, their sines and their cosines are computed in float64, so far positions lose no
// accuracy in float32. With the frequencies negated, it is its own gradient.
func Rotary[T Float](y, x Matrix[T], frequencies []float64, position int, opts ...Option) {
	const c caller = "Rotary"
	checkMatrix(c, "y", &y, "x", &x)
	if x.empty() {
		return
	}
	half := len(frequencies)
	if half == 0 {
		c.fail("frequencies is empty")
	}
	if x.Cols%(2*half) != 0 {
		c.fail(fmt.Sprintf("x has %d columns, but %d frequencies need whole heads of %d", x.Cols, half, 2*half))
	}
	if layout.Of(y.Rows, y.Cols, y.Stride, y.Data).Overlaps(layout.Of(1, half, half, frequencies)) {
		c.fail("y overlaps frequencies")
	}
	first := float64(position)
	farthest := max(-first, first+float64(x.Rows-1))
	for j, frequency := range frequencies {
		if !(math.Abs(farthest*frequency) <= scalar.FarthestAngle) {
			c.fail(fmt.Sprintf("frequencies[%d] is %g, and at position %d turns beyond ±2^40", j, frequency, position))
		}
	}

	path, limit := option.Resolve(opts)
	if threads := threadsFor(limit, x.Rows*x.Cols); threads > 1 {
		y, x, frequencies := y, x, slices.Clone(frequencies)
		spread(threads, x.Rows, x.Cols, func(i, j int) {
			rotate(path, y.rows(i, j), x.rows(i, j), frequencies, first, i)
		})
		return
	}
	rotate(path, y.unchecked(), x.unchecked(), frequencies, first, 0)
}

// rotate takes the rows from top on of a call whose first row has that position.
func rotate[T Float](path asm.Path, y, x *asm.Matrix[T], frequencies []float64, position float64, top int) {
	const cached = 2048    // elements of the rows that are turned together
	var angles [64]float64 // of several rows, so that small heads fill the vectors
	half, height := len(frequencies), x.Rows
	isSmall := half < 8
	if isSmall {
		height = len(angles) / half
	} else if x.Rows*x.Cols > cached {
		height = max(1, cached/x.Cols)
	}
	table, loan := scratch.Borrow[T](2 * height * half)
	sin, cos := table[:height*half], table[height*half:]
	for first := 0; first < x.Rows; first += height {
		rows := min(height, x.Rows-first)
		for i := range rows {
			at := position + float64(top+first+i)
			if !isSmall {
				vecmath.SinCos(path, sin[i*half:], cos[i*half:], frequencies, at)
				continue
			}
			for j, frequency := range frequencies {
				angles[i*half+j] = at * frequency
			}
		}
		if isSmall {
			vecmath.SinCos(path, sin, cos, angles[:rows*half], 1)
		}
		vecmath.Rotate(path, y, x, first, rows, sin, cos, half)
	}
	loan.Return()
}
