package stagnation

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
)

// A batch holds some quantities, a row each, for n points, a column each. The
// same arithmetic is done for every point, so rows are what is vectorised. As
// an operand of vecmath.Map, a batch of one column stands for that column repeated.
type batch[T kernels.Float] struct {
	data      []T
	stride, n int
}

// newBatch has room for the given number of columns.
func newBatch[T kernels.Float](rows, columns int) batch[T] {
	return batch[T]{asm.Aligned[T](rows * columns), columns, columns}
}

// column is a batch of the one point w.
func column[T kernels.Float](w []T) batch[T] { return batch[T]{w, 1, 1} }

func (b batch[T]) row(i int) []T { return b.data[i*b.stride:][:b.n] }

// rows is rows i to j-1 as one slice. The batch must be compact.
func (b batch[T]) rows(i, j int) []T { return b.data[i*b.n : j*b.n] }

// compact reuses the memory for n columns with no gaps between rows.
func (b batch[T]) compact(n int) batch[T] { return batch[T]{b.data, n, n} }

// columns is the view of n columns, starting at from.
func (b batch[T]) columns(from, n int) batch[T] { return batch[T]{b.data[from:], b.stride, n} }

// setColumn copies the first rows of column from of src.
func (b batch[T]) setColumn(to int, src batch[T], from, rows int) {
	if src.n == 1 {
		from = 0
	}
	for range rows {
		b.data[to] = src.data[from]
		to, from = to+b.stride, from+src.stride
	}
}

// widestBatch is an odd number of cache lines, so that a column falls into
// different sets of the cache.
const widestBatch = 240

// mostLanes is a multiple of every number of lanes.
const mostLanes = 16

// batchWidth is how many points of the given size to work on at once: enough to
// hide the cost of a call, few enough to stay in cache, and a multiple of
// mostLanes. Points far too large to run in lanes are taken fewer at a time.
func batchWidth(size int) int {
	const cachedElements, mostElements = 1 << 15, 1 << 20
	if size > mostElements/mostLanes {
		return max(mostElements/size, 1)
	}
	return min(max(cachedElements/size/mostLanes*mostLanes, mostLanes), widestBatch)
}
