package norms

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/internal/parallel"
	"github.com/basin/basin/kernels"
)

// A gram multiplies vectors of V by AᵀA, where A is scale times a matrix of T.
type gram[T, V kernels.Float] struct {
	*buffers[V]
	a     asm.Matrix[T]
	scale float64
	path  asm.Path
	bands bands
	// tileRows is how many rows are converted at a time, or 0 if the matrix
	// can be used as it is.
	tileRows int
}

func newGram[T, V kernels.Float](b *buffers[V], a asm.Matrix[T], scale float64, s *settings) gram[T, V] {
	g := gram[T, V]{buffers: b, a: a, scale: scale, path: s.path, bands: cutIntoBands(a, s)}
	b.x, b.y, b.spare = resize(b.x, a.Cols), resize(b.y, a.Cols), resize(b.spare, a.Cols)
	b.t = resize(b.t, a.Rows)
	b.bandSums = resize(b.bandSums, (g.bands.count-1)*lineStride[V](a.Cols))
	if scale != 1 || isFloat32[T]() != isFloat32[V]() {
		g.tileRows = min(tileRows(a.Cols), a.Rows)
		b.tiles = resize(b.tiles, g.bands.threads*g.tileRows*lineStride[V](a.Cols))
	}
	return g
}

// apply sets t to A·x and y to Aᵀ·t. Each band sums its own rows, and then the
// bands are added in order.
func (g *gram[T, V]) apply(x []V) {
	if g.bands.threads == 1 {
		g.applyShare(0, x)
	} else {
		shared := *g // so that only threaded calls move a gram to the heap
		parallel.For(g.bands.threads, g.bands.threads, func(thread int) { shared.applyShare(thread, x) })
	}
	for band := 1; band < g.bands.count; band++ {
		addScaled(g.path, g.y, 1, g.bandSum(band))
	}
}

func (g *gram[T, V]) bandSum(band int) []V {
	if band == 0 {
		return g.y
	}
	return g.bandSums[(band-1)*lineStride[V](g.a.Cols):][:g.a.Cols]
}

func (g *gram[T, V]) applyShare(thread int, x []V) {
	for band := thread; band < g.bands.count; band += g.bands.threads {
		y := g.bandSum(band)
		clear(y)
		for i, end := g.bands.rows(band); i < end; {
			rows := g.rows(thread, i, end)
			matvec.GramStep(g.path, y, g.t[i:], rows, x)
			i += rows.Rows
		}
	}
}

// rows returns rows of A from i0: all up to i1, or a tile's worth.
func (g *gram[T, V]) rows(thread, i0, i1 int) asm.Matrix[V] {
	if g.tileRows == 0 {
		return sameType[V](g.a).RowRange(i0, i1)
	}
	source := g.a.RowRange(i0, min(i1, i0+g.tileRows))
	stride := lineStride[V](source.Cols)
	tile := asm.Matrix[V]{Rows: source.Rows, Cols: source.Cols, Data: g.tiles[thread*g.tileRows*stride:], Stride: stride}
	matvec.Convert(g.path, tile, g.scale, source)
	return tile
}

// rayleigh returns, after apply(g.x), θ = ‖A·x‖²/‖x‖² and the relative residual
// ‖AᵀA·x − θ·x‖/(θ·‖x‖).
func (g *gram[T, V]) rayleigh() (theta, residual float64) {
	length := sumSquares(g.path, g.x)
	theta = sumSquares(g.path, g.t) / length
	copy(g.spare, g.y)
	addScaled(g.path, g.spare, V(-theta), g.x)
	return theta, math.Sqrt(sumSquares(g.path, g.spare)/length) / theta
}

// setStart fills x with the unit vector that every cold start uses. Its entries
// have pseudo-random signs and sizes within a factor of two, so that it is far
// from orthogonal to each axis, and only by chance near orthogonal to any other
// direction.
func setStart[V kernels.Float](p asm.Path, x []V) {
	const signAndFraction, one = 1<<63 | 1<<52 - 1, 0x3ff << 52
	for i := range x {
		x[i] = V(math.Float64frombits(splitMix64(uint64(i))&signAndFraction | one))
	}
	normalize(p, x)
}

// splitMix64 is output i of the SplitMix64 generator seeded with 0.
func splitMix64(i uint64) uint64 {
	z := (i + 1) * 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// normalize divides, where multiplying by an inverse would leave a vector of one
// element a rounding away from ±1.
func normalize[V kernels.Float](p asm.Path, x []V) {
	length := V(math.Sqrt(sumSquares(p, x)))
	for i := range x {
		x[i] /= length
	}
}
