package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// The order of these kernels' sums is specified in asm/matvec/matvec.go.
func init() {
	const matrix = "a *T, rows, cols, stride int, "
	register(File{Package: "matvec", Name: "matvec", Kernels: []Kernel{
		{Name: "dots", Params: matrix + "x, t *T, alpha T", Body: dotsKernel},
		{Name: "axpys", Params: matrix + "t, y *T, alpha T", Body: axpysKernel},
		{Name: "gramStep", Params: matrix + "x, t, y *T", Body: gramStepKernel},
		{Name: "rowSquares", Params: matrix + "t *float64", Body: rowSquaresKernel},
	}})
}

// dotsKernel is t += alpha·A·x.
func dotsKernel(t Target) {
	pool := t.Vectors()
	alpha, spare := pool.Take(), pool.Take()
	t.Broadcast(alpha, Arg("alpha"))
	x := LoadArg("x")
	newRowLoop(t, t, &pool).eachGroup(func(g rowGroup) {
		g.addToT(g.dots(x), alpha, spare)
	})
}

// axpysKernel is y += alpha·Aᵀ·t.
func axpysKernel(t Target) {
	pool := t.Vectors()
	alpha := pool.Take()
	t.Broadcast(alpha, Arg("alpha"))
	y := LoadArg("y")
	newRowLoop(t, t, &pool).eachGroup(func(g rowGroup) {
		weights := g.broadcastT()
		for _, w := range weights {
			t.Mul(w, w, alpha)
		}
		g.eachColumn(g.axpys(y, weights))
	})
}

// gramStepKernel is t = A·x and y += Aᵀ·t. It uses each group of rows twice in
// succession, so only the first use goes beyond the cache.
func gramStepKernel(t Target) {
	pool := t.Vectors()
	x, y := LoadArg("x"), LoadArg("y")
	newRowLoop(t, t, &pool).eachGroup(func(g rowGroup) {
		g.storeT(g.dots(x))
		// Memory would idle during the second use. More than two rows would
		// push this group out of the cache.
		axpys, prefetch := g.axpys(y, g.broadcastT()), g.prefetchNextGroup(2, PREFETCHT0)
		g.eachColumn(func(j column) {
			axpys(j)
			prefetch(j)
		})
	})
}

// rowSquaresKernel adds each row's sum of squares to t, in float64.
func rowSquaresKernel(t Target) {
	pool := t.Vectors()
	wide := t.Of(Float64)
	newRowLoop(wide, t, &pool).eachGroup(func(g rowGroup) {
		// This is the first pass over a matrix, which is often far away.
		element, prefetch := g.pool.Take(), g.prefetchNextGroup(groupRows, PREFETCHT1)
		g.addToT(g.sumRows(func(sums []Vec, j column) {
			prefetch(j)
			for r, sum := range sums {
				j.mask.LoadWidened(element, g.entry(r, j))
				wide.AddProduct(sum, element, element)
			}
		}), nil, element)
	})
}

// dots returns the dot product of each row with x, packed as by sumRows.
func (g rowGroup) dots(x reg.Register) []Vec {
	factor, spare := g.pool.Take(), g.pool.Take()
	return g.sumRows(func(sums []Vec, j column) {
		j.mask.Load(factor, j.in(g.Target, x))
		for r, sum := range sums {
			g.AddProduct(sum, factor, j.mask.Operand(g.entry(r, j), spare))
		}
	})
}

// axpys adds a column of each row, times the row's weight, to y.
func (g rowGroup) axpys(y reg.Register, weights []Vec) func(j column) {
	sum, spare := g.pool.Take(), g.pool.Take()
	return func(j column) {
		j.mask.Load(sum, j.in(g.Target, y))
		for r, weight := range weights {
			g.AddProduct(sum, weight, j.mask.Operand(g.entry(r, j), spare))
		}
		j.mask.Store(j.in(g.Target, y), sum)
	}
}

// sumRows lets addTerms fill each row's partial sums and returns the rows'
// totals, packed in order into quads.
func (g rowGroup) sumRows(addTerms func(sums []Vec, j column)) []Vec {
	spare, partials := g.pool.Take(), g.pool.TakeRows(len(g.rows), g.vectorsPerLine())
	g.Zero(slices.Concat(partials...)...)
	g.eachColumn(func(j column) {
		var sums []Vec
		for _, row := range partials {
			sums = append(sums, row[j.part])
		}
		addTerms(sums, j)
	})
	var quads []Vec
	for _, row := range partials {
		quads = append(quads, g.FoldToQuad(row, spare))
	}
	return g.QuadTotals(quads)
}

// accessT is how the group's elements of t move to and from a quad.
func (g rowGroup) accessT() (load func(Vec, Mem), store func(Mem, Vec)) {
	if len(g.rows) == 1 {
		return g.LoadElement, g.StoreElement
	}
	quad := g.Narrowed(QuadBytes)
	return quad.Load, quad.Store
}

func (g rowGroup) storeT(packed []Vec) {
	_, store := g.accessT()
	for i, totals := range packed {
		store(g.t.Offset(i*QuadBytes), totals)
	}
}

// addToT adds packed totals to t, times alpha unless that is nil.
func (g rowGroup) addToT(packed []Vec, alpha, spare Vec) {
	quad := g.Narrowed(QuadBytes)
	load, store := g.accessT()
	sum := quad.View(spare)
	for i, totals := range packed {
		load(sum, g.t.Offset(i*QuadBytes))
		if alpha == nil {
			quad.Add(sum, sum, totals)
		} else {
			quad.AddProduct(sum, quad.View(alpha), totals)
		}
		store(g.t.Offset(i*QuadBytes), sum)
	}
}

// broadcastT returns the group's elements of t, each filling a vector.
func (g *rowGroup) broadcastT() []Vec {
	weights := g.pool.TakeN(len(g.rows))
	for r, w := range weights {
		g.Broadcast(w, g.t.Offset(r*g.Size))
	}
	return weights
}
