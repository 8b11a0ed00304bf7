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

// sides returns the shorter and the longer.
func sides[T kernels.Float](a asm.Matrix[T]) (n, m int) {
	return min(a.Rows, a.Cols), max(a.Rows, a.Cols)
}

// A magnitude is what one pass over a matrix tells.
type magnitude struct {
	// The matrix was divided by 2^exponent, which is 1 for all ordinary matrices.
	exponent int
	// total is the sum of the entries' squares, or of another power of their sizes. It is NaN
	// if an entry is, else +Inf if an entry is infinite.
	total float64
}

func (m magnitude) finite() bool { return m.total <= math.MaxFloat64 }

// trivial reports whether the total is itself every norm of the matrix.
func (m magnitude) trivial() bool { return m.total == 0 || !m.finite() }

// unscale takes a norm of the divided matrix to that of the matrix.
func (m magnitude) unscale(norm float64) float64 {
	if m.exponent == 0 {
		return norm
	}
	return math.Ldexp(norm, m.exponent)
}

// inRange reports whether a squared norm leaves arithmetic in T room to spare.
func inRange[T kernels.Float](squares float64) bool {
	if isFloat32[T]() {
		return squares >= 0x1p-60 && squares <= 0x1p60
	}
	return squares >= 0x1p-300 && squares <= 0x1p300
}

// fit makes a first pass over a, which returns a magnitude's total. If that is out of range
// for V, it repeats the pass on a copy whose largest entry is near 1. It returns the matrix of
// the last pass. So ordinary matrices are read only once, and no other code needs a scale.
func fit[V, T kernels.Float](
	w *workspace, a asm.Matrix[T], s *settings, pass func(asm.Matrix[T]) float64,
) (asm.Matrix[T], magnitude) {
	if a.Rows == 0 || a.Cols == 0 {
		return a, magnitude{}
	}
	if total := pass(a); inRange[V](total) || math.IsNaN(total) {
		return a, magnitude{total: total}
	}
	largest := wholeTotal(w, a, matvec.Largest, s)
	if largest == 0 || math.IsInf(largest, 1) {
		return a, magnitude{total: largest}
	}
	_, exponent := math.Frexp(largest)
	scaled := reshape(&buffersOf[T](w).scaled, a.Rows, a.Cols)
	// The whole factor may be beyond float64.
	matvec.Convert(s.path, scaled, math.Ldexp(1, -exponent/2), a)
	matvec.Convert(s.path, scaled, math.Ldexp(1, exponent/2-exponent), scaled)
	return scaled, magnitude{exponent: exponent, total: pass(scaled)}
}

// measure is [fit] with a pass that only sums the squares.
func measure[V, T kernels.Float](w *workspace, a asm.Matrix[T], s *settings) (asm.Matrix[T], magnitude) {
	return fit[V](w, a, s, func(a asm.Matrix[T]) float64 { return wholeTotal(w, a, 2, s) })
}

// tileRows is how many rows to take at a time so that they stay in the
// first-level cache, or near it. The kernels work on four at once.
func tileRows(cols int) int {
	const tileEntries = 2048
	return max(tileEntries/cols&^3, 4)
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
