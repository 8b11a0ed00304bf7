package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/basin/basin/asm"
	. "github.com/basin/basin/gen/simd"
)

// A bandReader walks along a run's chains. Its addresses are all in registers: on AMD, loading
// one takes the place of loading a vector.
type bandReader struct {
	weightBand
	at      []reg.Register // each chain's next term, in the band's first row
	apart   []reg.Register // from there to each group
	w       rowWalker
	xStride reg.Register
}

func (b weightBand) newReader() bandReader {
	w, stride := matrixArg(b.Target, "w")
	skipRows(w, stride, b.firsts[0])
	x, xStride := matrixArg(b.Target, "x")
	SUBQ(w, x)
	MOVQ(x, b.toX)
	r := bandReader{weightBand: b, apart: []reg.Register{nil}, w: walkRows(b.Target, nil, stride, 4), xStride: xStride}
	for _, first := range b.firsts[1:] {
		rows := Word(first)
		SUBQ(b.firsts[0], rows)
		IMULQ(stride, rows)
		r.apart = append(r.apart, rows)
	}
	for chain := range b.chains {
		term := Word(b.start)
		if b.chains > 1 { // a chain that is absent or short reads a whole one that exists
			bound := ZeroWord()
			ADDQ(U32(chain*b.chain), term)
			CMOVQLT(bound, term)
			MOVQ(b.terms(), bound)
			SUBQ(U32(b.chain), bound)
			CapAt(term, bound)
		}
		LEAQ(b.Index(w, term), term)
		r.at = append(r.at, term)
	}
	return r
}

// lanesOf addresses the lanes of a vector, four from each base. The first of four must be asked for first.
func (r bandReader) lanesOf(vector int) func(lane int) Mem {
	var fours []rowWalker
	return func(lane int) Mem {
		if lane%4 == 0 {
			cell, four := (vector*r.Lanes()+lane)/r.cell, r.w
			first := Mem{Base: r.at[cell%r.chains], Index: r.apart[cell/r.chains], Scale: 1}
			if lane%r.cell > 0 {
				first = fours[len(fours)-1].row(4)
			}
			four.bases = []reg.Register{GP64()}
			LEAQ(first, four.bases[0])
			fours = append(fours, four)
		}
		return fours[lane/4].row(lane % 4)
	}
}

// addTerms extends the chains by left terms, and uses left up.
func (r bandReader) addTerms(left reg.Register) {
	columns := stripColumns(r.Target)
	InSteps(left, columns, func() {
		r.addStrip(r.AllLanes(), nil, r.pool)
		for _, at := range r.at {
			ADDQ(U8(columns*r.Size), at)
		}
	})
	IfNonzero(left, func() {
		r.addStrip(r.FirstLanes(left, reg.K1, &r.pool), left, r.pool)
		for _, at := range r.at {
			LEAQ(r.Index(at, left), at)
		}
	})
}

// addStrip adds count terms, or all of a strip's if that is nil. Vectors that meet the same elements of x
// are transposed together, as far as there are registers, and share the loads of those.
func (r bandReader) addStrip(terms Mask, count reg.Register, pool Pool) {
	kinds, add := r.chains, r.addBroadcasts
	if r.inQuads() {
		x := pool.TakeN(2)
		kinds, add = 1, func(batch []int, columns [][]Vec, count reg.Register, free Vec) {
			r.addByQuads(batch, columns, count, strip{r.Target, x, free}, terms)
		}
	}
	width := stripColumns(r.Target)
	for kind := range kinds {
		var alike []int
		for v := kind; v < len(r.sums[0]); v += kinds {
			alike = append(alike, v)
		}
		for batch := range slices.Chunk(alike, min(2, (pool.Left()-1)/width)) {
			pool := pool
			columns, free := make([][]Vec, len(batch)), pool.Take()
			for i, v := range batch {
				s := strip{r.Target, pool.TakeN(width), free}
				s.loadAll(terms, r.lanesOf(v))
				columns[i], free = s.transpose()
				if count == nil {
					r.prefetch(width * r.VectorBytes)
				}
			}
			add(batch, columns, count, free)
		}
	}
}

// prefetch goes straight through the next band, since the CPU cannot follow the order in which that is read.
func (r bandReader) prefetch(bytes int) {
	IfNonzero(r.ahead, func() {
		for line := 0; line < bytes; line += asm.LineBytes {
			PREFETCHT0(Mem{Base: r.ahead, Disp: line})
		}
		ADDQ(U32(bytes), r.ahead)
	})
}

func (r bandReader) addBroadcasts(batch []int, columns [][]Vec, count reg.Register, element Vec) {
	first := Word(r.toX)
	ADDQ(r.at[batch[0]%r.chains], first)
	x := walkRows(r.Target, first, r.xStride, len(r.sums))
	UpTo(count, len(columns[0]), func(k int) {
		for i, sums := range r.sums {
			at := x.row(i).Offset(k * r.Size)
			if len(batch) == 1 {
				r.AddScalarProduct(sums[batch[0]], columns[0][k], at, element)
				continue
			}
			r.Broadcast(element, at)
			for j, v := range batch {
				r.AddProduct(sums[v], columns[j][k], element)
			}
		}
	})
}

// addByQuads loads each chain's elements of x into that chain's quad, and spreads one at a time over it.
func (r bandReader) addByQuads(batch []int, columns [][]Vec, count reg.Register, x strip, terms Mask) {
	toRow := Word(r.toX)
	for _, sums := range r.sums {
		for i := range x.v {
			x.loadLow(i, terms, Mem{Base: r.at[2*i], Index: toRow, Scale: 1})
			x.loadHigh(i, terms, Mem{Base: r.at[2*i+1], Index: toRow, Scale: 1})
		}
		quads, element := []Vec{x.spare, x.v[1]}, x.v[0]
		evenQuads(quads[0], x.v[0], x.v[1])
		oddQuads(quads[1], x.v[0], x.v[1])
		UpTo(count, len(columns[0]), func(k int) {
			VPERMILPS(U8(k%4*0x55), quads[k/4], element)
			for j, v := range batch {
				r.AddProduct(sums[v], columns[j][k], element)
			}
		})
		ADDQ(r.xStride, toRow)
	}
}
