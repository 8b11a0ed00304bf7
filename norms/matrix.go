package norms

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/internal/parallel"
	"github.com/basin/basin/kernels"
)

// checked returns the argument called name, or panics if it is malformed.
func checked[T kernels.Float](name string, a kernels.Matrix[T]) asm.Matrix[T] {
	if problem := layout.Problem(name, a.Rows, a.Cols, a.Stride, len(a.Data)); problem != "" {
		panic("norms: " + problem)
	}
	return asm.Matrix[T](a)
}

// A magnitude is what one pass over a matrix tells.
type magnitude struct {
	// scale is a power of two that brings the matrix to where fourth powers of
	// its norm neither overflow nor underflow. It is 1 for all ordinary matrices.
	scale float64
	// squares is the sum of the scaled entries' squares. It is NaN if an entry
	// is, else +Inf if an entry is infinite.
	squares float64
}

func (m magnitude) finite() bool { return m.squares <= math.MaxFloat64 }

// inRange reports whether a squared norm leaves arithmetic in T room to spare.
func inRange[T kernels.Float](squares float64) bool {
	if isFloat32[T]() {
		return squares >= 0x1p-60 && squares <= 0x1p60
	}
	return squares >= 0x1p-300 && squares <= 0x1p300
}

// measure finds a's magnitude. If that is finite and not zero, it leaves each
// scaled row's sum of squares in w.rowSquares.
func measure[T kernels.Float](w *workspace, a asm.Matrix[T], s *settings) magnitude {
	return measureAndRound(w, a, asm.Matrix[float32]{}, s)
}

// measureAndRound is measure that, in the same pass over memory, copies a to
// rounded, unless that is empty.
func measureAndRound[T kernels.Float](w *workspace, a asm.Matrix[T], rounded asm.Matrix[float32], s *settings) magnitude {
	if a.Rows == 0 || a.Cols == 0 {
		return magnitude{scale: 1}
	}
	w.rowSquares = resize(w.rowSquares, a.Rows)
	clear(w.rowSquares)
	firstPass[T]{a, rounded, w.rowSquares, s.path}.run(cutIntoBands(a, s))
	if squares := sum(w.rowSquares); inRange[float64](squares) {
		return magnitude{scale: 1, squares: squares}
	}

	largest := largestEntry(a)
	if largest == 0 || !(largest <= math.MaxFloat64) {
		return magnitude{scale: 1, squares: largest}
	}
	scale := inversePowerOfTwo(largest)
	w.exact.y = resize(w.exact.y, a.Cols)
	for i := range a.Rows {
		setScaled(s.path, w.exact.y, scale, rowOf(a, i))
		w.rowSquares[i] = sumSquares(s.path, w.exact.y)
	}
	return magnitude{scale: scale, squares: sum(w.rowSquares)}
}

// A firstPass adds up the squares of a's rows, and may make a rounded copy.
type firstPass[T kernels.Float] struct {
	a          asm.Matrix[T]
	rounded    asm.Matrix[float32]
	rowSquares []float64
	path       asm.Path
}

func (p firstPass[T]) run(b bands) {
	if b.threads == 1 {
		p.runRows(0, p.a.Rows)
		return
	}
	shared := p // so that only threaded calls move a pass to the heap
	parallel.For(b.threads, b.count, func(band int) { shared.runRows(b.rows(band)) })
}

func (p *firstPass[T]) runRows(i0, i1 int) {
	if p.rounded.Rows == 0 {
		matvec.RowSquares(p.path, p.rowSquares[i0:], p.a.RowRange(i0, i1))
		return
	}
	for i, height := i0, tileRows(p.a.Cols); i < i1; i += height {
		end := min(i+height, i1)
		matvec.RowSquares(p.path, p.rowSquares[i:], p.a.RowRange(i, end))
		matvec.Convert(p.path, p.rounded.RowRange(i, end), 1, p.a.RowRange(i, end))
	}
}

// tileRows is how many rows to take at a time so that they stay in the
// first-level cache, or near it. The kernels work on four at once.
func tileRows(cols int) int {
	const tileEntries = 2048
	return max(tileEntries/cols&^3, 4)
}

// largestEntry is the largest absolute value, or NaN if there is one.
func largestEntry[T kernels.Float](a asm.Matrix[T]) float64 {
	// Without their signs, floats are ordered as their bits are, NaNs last.
	var largest uint64
	for i := range a.Rows {
		for _, x := range rowOf(a, i) {
			largest = max(largest, math.Float64bits(math.Abs(float64(x))))
		}
	}
	return math.Float64frombits(largest)
}

// inversePowerOfTwo is a power of two near 1/x that, like its inverse, is a
// normal number.
func inversePowerOfTwo(x float64) float64 {
	_, exponent := math.Frexp(x)
	return math.Ldexp(1, -min(max(exponent, -1000), 1000))
}

// bands divide a matrix's rows among threads. Sums over rows follow them, so
// they depend on the number of rows alone.
type bands struct {
	count, height, totalRows int
	threads                  int
}

const (
	minBandRows = 128
	maxBands    = 32
	// minThreadEntries is enough work to repay waking a thread.
	minThreadEntries = 1 << 20
)

func cutIntoBands[T kernels.Float](a asm.Matrix[T], s *settings) bands {
	height := minBandRows * ((a.Rows-1)/(minBandRows*maxBands) + 1)
	count := (a.Rows-1)/height + 1
	threads := parallel.Threads(s.threads, min(count, a.Rows*a.Cols/minThreadEntries))
	return bands{count: count, height: height, totalRows: a.Rows, threads: threads}
}

func (b bands) rows(band int) (i0, i1 int) {
	return band * b.height, min((band+1)*b.height, b.totalRows)
}
