package norms

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/parallel"
	"github.com/basin/basin/kernels"
)

// An operator multiplies vectors of V by AᵀA, where A is a matrix of T.
type operator[T, V kernels.Float] struct {
	*buffers[V]
	a     asm.Matrix[T]
	path  asm.Path
	bands bands
	// tileRows is how many rows are converted at a time, or 0 if the matrix
	// can be used as it is.
	tileRows int
	// backwards alternates, so that a product starts on the rows that the last left in the cache.
	backwards bool
}

func newOperator[T, V kernels.Float](b *buffers[V], a asm.Matrix[T], s *settings) operator[T, V] {
	g := operator[T, V]{buffers: b, a: a, path: s.path, bands: cutIntoBands(a, s)}
	b.x, b.y, b.spare = resize(b.x, a.Cols), resize(b.y, a.Cols), resize(b.spare, a.Cols)
	b.t = resize(b.t, a.Rows)
	b.bandSums = resize(b.bandSums, (g.bands.count-1)*lineStride[V](a.Cols))
	if isFloat32[T]() != isFloat32[V]() {
		g.tileRows = min(tileRows(a.Cols), a.Rows)
		b.tiles = resize(b.tiles, g.bands.threads*g.tileRows*lineStride[V](a.Cols))
	}
	return g
}

// apply sets t to A·x and y to Aᵀ·t. Each band sums its own rows, and then the
// bands are added in order.
func (g *operator[T, V]) apply(x []V) {
	if g.bands.threads == 1 {
		g.applyShare(0, x)
	} else {
		shared := *g // so that only threaded calls move an operator to the heap
		parallel.For(g.bands.threads, g.bands.threads, func(thread int) { shared.applyShare(thread, x) })
	}
	g.backwards = !g.backwards
	for band := 1; band < g.bands.count; band++ {
		addScaled(g.path, g.y, 1, g.bandSum(band))
	}
}

func (g *operator[T, V]) bandSum(band int) []V {
	if band == 0 {
		return g.y
	}
	return g.bandSums[(band-1)*lineStride[V](g.a.Cols):][:g.a.Cols]
}

func (g *operator[T, V]) applyShare(thread int, x []V) {
	own := (g.bands.count - thread + g.bands.threads - 1) / g.bands.threads
	for turn := range own {
		if g.backwards {
			turn = own - 1 - turn
		}
		band := thread + turn*g.bands.threads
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
func (g *operator[T, V]) rows(thread, i0, i1 int) asm.Matrix[V] {
	if g.tileRows == 0 {
		return sameType[V](g.a).RowRange(i0, i1)
	}
	source := g.a.RowRange(i0, min(i1, i0+g.tileRows))
	stride := lineStride[V](source.Cols)
	data := g.tiles[thread*g.tileRows*stride:]
	tile := asm.Matrix[V]{Rows: source.Rows, Cols: source.Cols, Data: data, Stride: stride}
	matvec.Convert(g.path, tile, 1, source)
	return tile
}

// longestSum is the most roundings that a term meets in apply.
func (g *operator[T, V]) longestSum() int {
	return matvec.DotRoundings[V](g.a.Cols) + min(g.bands.height, g.a.Rows) + g.bands.count
}

// setFromGramVector sets x to the right singular vector that goes with an eigenvector of the Gram
// matrix. That of a wide matrix is the left one, and stays in t.
func setFromGramVector[T, S kernels.Float](g *operator[T, float64], vector []S) {
	if isTall(g.a) {
		setScaled(g.path, g.x, 1, vector)
		return
	}
	setScaled(g.path, g.t, 1, vector)
	clear(g.x)
	for i := 0; i < g.a.Rows; {
		rows := g.rows(0, i, g.a.Rows)
		matvec.Axpys(g.path, g.x, 1, rows, g.t[i:])
		i += rows.Rows
	}
}

// rayleigh returns, after apply(x), θ = ‖A·x‖²/‖x‖² and the relative residual
// ‖AᵀA·x − θ·x‖/(θ·‖x‖). squares is ‖x‖².
func (g *operator[T, V]) rayleigh(x []V, squares float64) (theta, residual float64) {
	theta = sumSquares(g.path, g.t) / squares
	const cached = 2048
	total := 0.0
	for j := 0; j < len(x); j += cached {
		gap := g.spare[:min(cached, len(x)-j)] // over θ, which keeps its squares in V's range
		vecmath.Map(g.path, vecmath.MulAdd, gap, g.y[j:][:len(gap)], []V{V(-1 / theta)}, x[j:][:len(gap)])
		total += float64(vecmath.Dot(g.path, gap, gap))
	}
	return theta, math.Sqrt(total / squares)
}

// setRandom fills x with a unit vector that is as likely to point one way as any other.
func setRandom[V kernels.Float](p asm.Path, x []V, seed uint64) {
	kernels.Normal(x, kernels.Stream{Seed: seed}, 0, kernels.MaxISA(kernels.ISA(p)), kernels.Threads(1))
	normalize(p, x)
}

// normalize divides, where multiplying by an inverse would leave a vector of one
// element a rounding away from ±1.
func normalize[V kernels.Float](p asm.Path, x []V) {
	vecmath.Map(p, vecmath.Div, x, x, []V{V(math.Sqrt(sumSquares(p, x)))}, nil)
}
