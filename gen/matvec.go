package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/basin/basin/asm"
	. "github.com/basin/basin/gen/simd"
)

// The order of these kernels' sums is specified in asm/matvec/matvec.go.
func init() {
	const matrix = "a *T, rows, cols, stride int, "
	register(File{Package: "matvec", Name: "matvec", Kernels: []Kernel{
		{Name: "dots", Params: matrix + "x, t *T, alpha T", Body: dotsKernel},
		{Name: "axpys", Params: matrix + "t, y *T, alpha T", Body: axpysKernel},
		{Name: "gramStep", Params: matrix + "x, t, y *T", Body: gramStepKernel},
		{Name: "subtractPair", Params: matrix + "t, w *T", Body: subtractPairKernel},
		{Name: "rowPowers", Params: matrix + "t *float64, power int", Body: forEachPower(rowPowersKernel)},
		{Name: "columnPowers", Params: matrix + "t *float64, power int", Body: forEachPower(columnPowersKernel)},
		{Name: "raiseRatios", Params: "x *float64, n int, inverse, exponent float64", Body: raiseRatiosKernel},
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
	}, 3, 2)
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
	}, 3, 2)
}

// gramStepKernel is t = A·x and y += Aᵀ·t. It uses each group of rows twice in
// succession, so only the first use goes beyond the cache.
func gramStepKernel(t Target) {
	pool := t.Vectors()
	x, y := LoadArg("x"), LoadArg("y")
	// y's ragged line stays in registers. A masked store is slow to reach the next load, which
	// would hold up every group of a narrow matrix.
	ragged := pool.TakeN(asm.LineBytes / t.VectorBytes)
	loop := newRowLoop(t, t, &pool)
	loop.eachRagged(loop.wholeCols, func(j column) { j.mask.Load(ragged[j.part], j.in(t, y)) })
	loop.eachGroup(func(g rowGroup) {
		g.storeT(g.dots(x))
		// Memory would idle during the second use. More than two rows would
		// push this group out of the cache.
		weights, prefetch := g.broadcastT(), g.prefetchNextGroup(2, PREFETCHT0)
		axpys, spare := g.axpys(y, weights), g.pool.Take()
		g.eachColumn(func(j column) {
			if j.mask.Whole() {
				axpys(j)
			} else {
				g.addRows(ragged[j.part], weights, j, spare)
			}
			prefetch(j)
		})
	})
	loop.eachRagged(loop.wholeCols, func(j column) { j.mask.Store(j.in(t, y), ragged[j.part]) })
}

// An elementPair is the same element of two vectors, u and w.
type elementPair struct{ u, w Vec }

// subtractPair takes row.u·column.w + row.w·column.u from entry. It clobbers the two products.
func subtractPair(t Target, entry Vec, row, column elementPair, products []Vec) {
	t.Mul(products[0], row.u, column.w)
	t.Mul(products[1], row.w, column.u)
	t.Add(products[0], products[0], products[1])
	t.Sub(entry, entry, products[0])
}

// subtractPairKernel is A -= t·wᵀ + w·tᵀ.
func subtractPairKernel(t Target) {
	pool := t.Vectors()
	us, ws := LoadArg("t"), LoadArg("w")
	newRowLoop(t, t, &pool).eachGroup(func(g rowGroup) {
		rowW := Word(g.t.Base)
		SUBQ(us, rowW)
		ADDQ(ws, rowW)
		var rows []elementPair
		for r, u := range g.broadcastT() {
			rows = append(rows, elementPair{u, g.pool.TakeBroadcast(Mem{Base: rowW, Disp: r * t.Size})})
		}
		entry, pair, products := g.pool.Take(), elementPair{g.pool.Take(), g.pool.Take()}, g.pool.TakeN(2)
		g.eachColumn(func(j column) {
			j.mask.Load(pair.u, j.in(t, us))
			j.mask.Load(pair.w, j.in(t, ws))
			for r, row := range rows {
				j.mask.Load(entry, g.entry(r, j))
				subtractPair(t, entry, row, pair, products)
				j.mask.Store(g.entry(r, j), entry)
			}
		})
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
		g.addRows(sum, weights, j, spare)
		j.mask.Store(j.in(g.Target, y), sum)
	}
}

func (g rowGroup) addRows(sum Vec, weights []Vec, j column, spare Vec) {
	for r, weight := range weights {
		g.AddProduct(sum, weight, j.mask.Operand(g.entry(r, j), spare))
	}
}

// sumRows lets addTerms fill each row's partial sums and returns the rows'
// totals: those of a whole group packed in order into quads, and others each in its own.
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
	if len(quads) == groupRows {
		return g.QuadTotals(quads)
	}
	for r := range quads {
		g.QuadTotals(quads[r : r+1])
	}
	return quads
}

// accessT is how the group's elements of t move to and from a quad, and how many bytes those are.
func (g rowGroup) accessT() (load func(Vec, Mem), store func(Mem, Vec), bytes int) {
	if len(g.rows) < groupRows {
		return g.LoadElement, g.StoreElement, g.Size
	}
	quad := g.Narrowed(QuadBytes)
	return quad.Load, quad.Store, QuadBytes
}

func (g rowGroup) storeT(packed []Vec) {
	_, store, bytes := g.accessT()
	for i, totals := range packed {
		store(g.t.Offset(i*bytes), totals)
	}
}

// addToT adds packed totals to t, times alpha unless that is nil.
func (g rowGroup) addToT(packed []Vec, alpha, spare Vec) {
	quad := g.Narrowed(QuadBytes)
	load, store, bytes := g.accessT()
	sum := quad.View(spare)
	for i, totals := range packed {
		load(sum, g.t.Offset(i*bytes))
		if alpha == nil {
			quad.Add(sum, sum, totals)
		} else {
			quad.AddProduct(sum, quad.View(alpha), totals)
		}
		store(g.t.Offset(i*bytes), sum)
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
