package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The order of these kernels' sums is specified in asm/matvec.go.
func init() {
	const matrix = "a *T, rows, cols, stride int, "
	register("matvec",
		kernel{name: "dots", params: matrix + "x, t *T, alpha T", body: dotsKernel},
		kernel{name: "axpys", params: matrix + "t, y *T, alpha T", body: axpysKernel},
		kernel{name: "gramStep", params: matrix + "x, t, y *T", body: gramStepKernel},
		kernel{name: "rowSquares", params: matrix + "t *float64", body: rowSquaresKernel},
	)
}

// dotsKernel is t += alpha·A·x.
func dotsKernel(t target) {
	pool := t.vectors()
	alpha, spare := pool.take(), pool.take()
	t.broadcast(alpha, address(Param("alpha")))
	x := Load(Param("x"), GP64())
	newSweep(t, t, &pool).eachGroup(func(g rowGroup) {
		g.addToT(g.dots(x), alpha, spare)
	})
}

// axpysKernel is y += alpha·Aᵀ·t.
func axpysKernel(t target) {
	pool := t.vectors()
	alpha := pool.take()
	t.broadcast(alpha, address(Param("alpha")))
	y := Load(Param("y"), GP64())
	newSweep(t, t, &pool).eachGroup(func(g rowGroup) {
		weights := g.broadcastT()
		for _, w := range weights {
			t.mul(w, w, alpha)
		}
		g.eachColumn(g.axpys(y, weights))
	})
}

// gramStepKernel is t = A·x and y += Aᵀ·t. It uses each group of rows twice in
// succession, so only the first use goes beyond the cache.
func gramStepKernel(t target) {
	pool := t.vectors()
	x, y := Load(Param("x"), GP64()), Load(Param("y"), GP64())
	newSweep(t, t, &pool).eachGroup(func(g rowGroup) {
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
func rowSquaresKernel(t target) {
	pool := t.vectors()
	wide := target{t.isa, f64}
	newSweep(wide, t, &pool).eachGroup(func(g rowGroup) {
		// This is the first pass over a matrix, which is often far away.
		element, prefetch := g.pool.take(), g.prefetchNextGroup(groupRows, PREFETCHT1)
		g.addToT(g.sumRows(func(sums []vec, j column) {
			prefetch(j)
			for r, sum := range sums {
				j.span.loadWidened(element, g.entry(r, j))
				wide.addProduct(sum, element, element)
			}
		}), nil, element)
	})
}

// dots returns the dot product of each row with x, packed as by sumRows.
func (g rowGroup) dots(x reg.Register) []reg.Register {
	factor, spare := g.pool.take(), g.pool.take()
	return g.sumRows(func(sums []vec, j column) {
		j.span.load(factor, j.in(x))
		for r, sum := range sums {
			g.addProduct(sum, factor, j.span.operand(g.entry(r, j), spare))
		}
	})
}

// axpys adds a column of each row, times the row's weight, to y.
func (g rowGroup) axpys(y reg.Register, weights []vec) func(j column) {
	sum, spare := g.pool.take(), g.pool.take()
	return func(j column) {
		j.span.load(sum, j.in(y))
		for r, weight := range weights {
			g.addProduct(sum, weight, j.span.operand(g.entry(r, j), spare))
		}
		j.span.store(j.in(y), sum)
	}
}

// sumRows lets addTerms fill each row's partial sums and returns the rows'
// totals, packed in order into 128-bit registers.
func (g rowGroup) sumRows(addTerms func(sums []vec, j column)) []reg.Register {
	partials := make([][]vec, g.vectorsPerLine())
	for part := range partials {
		partials[part] = g.pool.takeN(len(g.rows))
		for _, sum := range partials[part] {
			g.zero(sum)
		}
	}
	g.eachColumn(func(j column) { addTerms(partials[j.part], j) })

	add, addPairs := byElement(g.target, VADDPS, VADDPD), byElement(g.target, VHADDPS, VHADDPD)
	upper := g.pool.take()
	var totals []reg.Register
	for r, sum := range partials[0] {
		if g.is512() {
			VEXTRACTF64X4(U8(1), sum, upper.AsY())
			add(upper.AsY(), sum.AsY(), sum.AsY())
		} else {
			g.add(sum, sum, partials[1][r])
		}
		VEXTRACTF128(U8(1), sum.AsY(), upper.AsX())
		add(upper.AsX(), sum.AsX(), sum.AsX())
		totals = append(totals, sum.AsX())
	}
	for width := xmmBytes / g.size; width > 1; width /= 2 {
		var merged []reg.Register
		for i := 0; i < len(totals); i += 2 {
			addPairs(totals[min(i+1, len(totals)-1)], totals[i], totals[i])
			merged = append(merged, totals[i])
		}
		totals = merged
	}
	return totals
}

// moveT moves one packed register to or from the group's elements of t.
func (g rowGroup) moveT(src, dst Op) {
	if len(g.rows) == 1 {
		byElement(g.target, VMOVSS, VMOVSD)(src, dst)
		return
	}
	VMOVUPS(src, dst)
}

func (g rowGroup) storeT(packed []reg.Register) {
	for i, totals := range packed {
		g.moveT(totals, g.t.Offset(i*xmmBytes))
	}
}

// addToT adds packed totals to t, times alpha unless that is nil.
func (g rowGroup) addToT(packed []reg.Register, alpha, spare vec) {
	sum := spare.AsX()
	for i, totals := range packed {
		g.moveT(g.t.Offset(i*xmmBytes), sum)
		if alpha == nil {
			byElement(g.target, VADDPS, VADDPD)(totals, sum, sum)
		} else {
			byElement(g.target, VFMADD231PS, VFMADD231PD)(totals, alpha.AsX(), sum)
		}
		g.moveT(sum, g.t.Offset(i*xmmBytes))
	}
}

// broadcastT returns the group's elements of t, each filling a vector.
func (g *rowGroup) broadcastT() []vec {
	weights := g.pool.takeN(len(g.rows))
	for r, w := range weights {
		g.broadcast(w, g.t.Offset(r*g.size))
	}
	return weights
}
